"""Each tool by mouse, finger and keyboard. A gesture is a list of places in a figure's own units."""

import numpy as np
import pytest

from benchmarks.harness import settle
from tests.browser.conftest import choose, click, drawn, place_of, saved_run, text, upload
from tests.conftest import PHOTOS

pytestmark = pytest.mark.browser
KEY_PIXELS = 8


def by_mouse(page, panel, pixels):
    page.mouse.move(*pixels[0])
    page.mouse.down()
    for pixel in pixels[1:]:
        page.mouse.move(*pixel, steps=3)
    page.mouse.up()


def by_finger(page, panel, pixels):
    session = page.context.new_cdp_session(page)
    for kind, (x, y) in zip(["touchStart", *["touchMove"] * len(pixels)], pixels, strict=False):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def by_keys(page, panel, pixels):
    surface = page.locator(f"[data-figure={panel}] .surface")
    surface.focus()
    page.keyboard.press("Escape")
    box, cross = surface.bounding_box(), surface.locator("circle")
    for place, target in enumerate(pixels):
        now = box["x"] + float(cross.get_attribute("cx")), box["y"] + float(cross.get_attribute("cy"))
        for gap, keys in zip(np.subtract(target, now), (("Right", "Left"), ("Down", "Up")), strict=True):
            long, short = divmod(round(abs(gap) / KEY_PIXELS), 4)
            key = f"Arrow{keys[0] if gap > 0 else keys[1]}"
            for each in [f"Shift+{key}"] * long + [key] * short:
                page.keyboard.press(each)
        if place == 0:
            page.keyboard.press("Space" if len(pixels) > 1 else "Enter")
    if len(pixels) > 1:
        page.keyboard.press("Space")


@pytest.fixture(params=[by_mouse, by_finger, by_keys])
def hand(request, visit, tiny_server):
    page = visit(tiny_server.url + "?more=hands", has_touch=request.param is by_finger)

    def act(panel, *places):
        request.param(page, panel, [place_of(page, panel, *place) for place in places])
        settle(page)

    return page, act


def asked(page, name):
    return page.evaluate("(name) => TTA.page.state.shown.question.settings[name]", name)


def places_of_views(page):
    views = drawn(page, "map", "views")
    return np.array([views["x"], views["y"]]).T[np.argsort(views["customdata"])]


def loneliest(places):
    gaps = np.sort(np.linalg.norm(places[:, None] - places, axis=-1), axis=1)[:, 1]
    return 1 + int(gaps[1:].argmax())


def test_views_are_left_out_and_the_start_moves(hand):
    page, act = hand
    places, path = places_of_views(page), drawn(page, "map", "lead-path")["x"]
    view = loneliest(places)
    click(page, "[data-tool=leave]")
    act("map", places[view])
    assert asked(page, "left_out") == str(view)
    assert f"view {view} left out" in text(page, ".caption")
    ghost = drawn(page, "map", "ghost-path")["x"]  # solved on this machine, which may settle a step sooner or later
    gaps = abs(np.subtract.outer(ghost, path))
    assert max(gaps.min(0).max(), gaps.min(1).max(), gaps[-1, -1]) < 2e-3
    act("map", places[view])
    assert asked(page, "left_out") == ""

    side = 1 if places[0, 0] < 0 else -1  # away from the original
    act("map", (side * 0.3, 0.4), (side * 0.53, 0.4), (side * 0.53, -0.4), (side * 0.3, -0.4))
    left_out = set(map(int, asked(page, "left_out").split(",")))
    assert (
        set(np.flatnonzero(side * places[:, 0] > 0.33)) <= left_out <= set(np.flatnonzero(side * places[:, 0] > 0.27))
    )
    assert (places_of_views(page) == places).all()
    click(page, "[data-undo-edit]")

    click(page, "[data-tool=start]")
    act("map", places[0], places[5], places[view])
    assert (asked(page, "start"), drawn(page, "map", "lead-path")["x"][0]) == (str(view), places[view, 0])
    click(page, "[data-undo-edit]")
    assert (asked(page, "start"), asked(page, "left_out"), drawn(page, "map", "ghost-path")["x"]) == ("0", "", [])


def test_a_crop_is_drawn_and_the_photo_painted_and_written_on(hand):
    page, act = hand
    upload(page, PHOTOS / "coffee.png")  # 600 × 400
    click(page, "[data-tool=crop]")
    act("evidence", (120, 80), (420, 320))
    assert list(map(float, asked(page, "drawn_crops").split(","))) == pytest.approx([0.2, 0.2, 0.5, 0.6], abs=0.04)
    assert len(places_of_views(page)) == 65
    click(page, "[data-tool=paint]")
    act("evidence", (100, 100), (200, 100))
    click(page, "[data-tool=word]")
    act("evidence", (300, 300))
    assert "1 crop drawn by hand and part of the photo painted over and “iPod” written" in text(page, ".caption")
    assert drawn(page, "map", "ghost-path")["x"]
    click(page, "[data-clear-edits]")
    assert (len(places_of_views(page)), drawn(page, "map", "ghost-path")["x"]) == (64, [])


def test_the_playgrounds_points_and_classes_move_come_and_go(hand):
    page, act = hand
    choose(page, "tab", "playground")

    def at(uid):
        trace = drawn(page, "plane", uid)
        return np.array([trace["x"], trace["y"]]).T

    count, tip = len(at("views")), at("lead-point")
    act("plane", at("views")[0], (-0.2, -0.1), (-0.3, -0.15))
    act("plane", at("classes")[1], (-0.2, 0.2))
    np.testing.assert_allclose([at("lead-path")[0], at("classes")[1]], [(-0.3, -0.15), (-0.2, 0.2)], atol=0.012)
    assert np.abs(at("lead-point") - tip).max() > 0.005
    assert text(page, ".caption") == "These points and settings are your own."
    click(page, "[data-plane-tool=add]")
    act("plane", (0.3, -0.2))
    assert len(at("views")) == count + 1
    click(page, "[data-plane-tool=delete]")
    act("plane", (0.3, -0.2))
    assert len(at("views")) == count
    for _ in range(4):
        click(page, ".scenes [data-undo-edit]")
    assert (at("lead-point") == tip).all()


def test_edits_outlast_a_link_a_reload_and_a_run_file_but_not_a_new_photo(visit, tiny_server, tmp_path):
    page = visit(tiny_server.url + "?more=hands&left_out=3,7&start=9&colour=outcome")
    assert "reached from it as the start" in text(page, ".map h2")
    assert visit(tiny_server.url).locator("[data-text=inputs_note]").text_content() == ""
    page.reload()
    settle(page)
    click(page, "[data-export]")
    run = saved_run(page, tmp_path / "run.ttarun")
    assert (run.recipe.edits.left_out_views, run.embeddings.start) == ([3, 7], 9)
    page.wait_for_selector("[data-figure-caption]:has-text('with views 3, 7 left out, the start on view 9')")
    page.keyboard.press("Escape")
    upload(page, PHOTOS / "coffee.png")
    assert (asked(page, "left_out"), asked(page, "start")) == ("", "0")
    page.fill("[data-add-class] input", "<b>mug</b> tree")
    page.keyboard.press("Enter")
    settle(page)
    assert "<b>mug</b> tree" in text(page, "[data-figure=classes]")
    upload(page, tmp_path / "run.ttarun")
    assert asked(page, "left_out") == "3,7"


def test_a_cancelled_stroke_keeps_the_result_and_can_be_undone(page, gate):
    upload(page, PHOTOS / "coffee.png")
    choose(page, "more", "hands")
    click(page, "[data-tool=paint]")
    with gate():
        by_mouse(page, "evidence", [place_of(page, "evidence", *place) for place in ((100, 100), (200, 100))])
        page.click("[data-act=cancel]")
    settle(page)
    assert "made with the earlier edits" in text(page, "[data-row=mark]")
    click(page, "[data-undo-edit]")
    assert page.locator(".status").is_hidden()


def test_the_evidence_follows_the_step_the_selection_and_the_class(page):
    def picture():
        return page.locator("[data-figure=evidence] image").nth(1).get_attribute("href")

    seen = [picture()]
    assert text(page, "[data-figure=evidence]").split("■ ")[1:] == ["llama", "ram (adult male sheep)"]
    page.keyboard.press("Home")
    settle(page)
    seen.append(picture())
    for panel, place in ("map", places_of_views(page)[loneliest(places_of_views(page))]), ("classes", (0.5, 2.4)):
        page.mouse.move(*place_of(page, panel, *place))
        page.wait_for_timeout(200)
        page.mouse.down()
        page.mouse.up()
        settle(page)
        seen.append(picture())
        assert "Where view" in text(page, ".pictured figcaption")
    assert len(set(seen)) == 4
    assert "ram" not in text(page, "[data-figure=evidence]")
    choose(page, "more", "hands")
    page.select_option("[data-rival]", label="ram (adult male sheep)")
    settle(page)
    assert picture() == seen[2]


def test_the_playground_exports_and_opens_again(visit, tiny_server, tmp_path):
    page = visit(tiny_server.url + "?tab=playground&playground_scene=collapse")
    click(page, "[data-export]")
    page.wait_for_selector("[data-figure-caption]:has-text('Points in a plane')")
    saved_run(page, tmp_path / "run.ttarun")
    with page.expect_download() as download:
        page.click("[data-format=html]")
    download.value.save_as(tmp_path / "run.html")
    offline, other = visit((tmp_path / "run.html").as_uri()), visit(tiny_server.url)
    offline.wait_for_selector("[data-figure=plane] .point")
    upload(other, tmp_path / "run.ttarun")
    assert [len(drawn(each, "plane", "views")["x"]) for each in (offline, other)] == [12, 12]
