"""Touch, keys, and the dialogs."""

import json
import random

import pytest
from playwright.sync_api import expect

from benchmarks.harness import serving, settle
from tests.browser.conftest import choose, click, drawn, enter, place_of, point_at, state, text, upload
from tests.conftest import PHOTOS
from tests.test_evaluation import labelled_folder
from tta_core import evaluate
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.report import report as report_of

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("width", [390, 1280])
def test_a_tap_on_a_dot_a_row_or_a_cell(visit, tiny_server, width):
    page = visit(
        tiny_server.url + "?more=charts&chart=affinity",
        viewport={"width": width, "height": 844},
        has_touch=True,
        is_mobile=True,
    )

    def tap(panel, x, y):
        page.locator(f"[data-figure={panel}]").evaluate("(figure) => figure.scrollIntoView()")
        page.touchscreen.tap(*place_of(page, panel, x, y))
        page.wait_for_timeout(400)
        settle(page)

    views = drawn(page, "map", "views")
    tap("map", views["x"][-1], views["y"][-1])
    assert state(page, "view") == views["customdata"][-1]
    assert page.locator(".tooltip").is_hidden()
    tap("affinity", 10, 20)
    assert state(page, "view") == drawn(page, "affinity", 0)["meta"]["view_of_row"][20]
    choose(page, "chart", "grid")
    tap("grid", 0, 2)
    assert [page.input_value(f"[name=mta_lambda_{name}]") for name in ("affinity", "entropy")] == ["1", "0.01"]


def test_keys_and_pasting_work_after_a_slider_and_an_example(visit, tiny_server):
    page = visit(tiny_server.url, reduced_motion="no-preference")
    page.click("[data-example=cat]")
    page.wait_for_selector("[data-title]:text('Trust collapses')")  # the first example plays too
    expect(page.locator(".map [data-go=play]")).to_have_attribute("aria-label", "Pause")
    page.wait_for_function("TTA.page.player.frame.step > 0")
    page.keyboard.press("Space")
    expect(page.locator(".map [data-go=play]")).to_have_attribute("aria-label", "Play")
    assert state(page, "step") > 0

    choose(page, "more", "settings")
    slider = page.locator("[name=mta_lambda_affinity] + input")
    slider.click()
    settle(page)
    affinity = page.input_value("[name=mta_lambda_affinity]")
    page.mouse.click(*point_at(page, "map", 0, 0))
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    assert (page.input_value("[name=mta_lambda_affinity]"), state(page, "step") > 0) == (affinity, True)

    slider.focus()
    slider.evaluate(
        """(slider, bytes) => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.jpg"));
            slider.dispatchEvent(new ClipboardEvent("paste", { bubbles: true, clipboardData }));
        }""",
        list((PHOTOS / "rocket.jpg").read_bytes()),
    )
    expect(page.locator("[data-title]")).to_have_text("pasted.jpg", timeout=60_000)


def test_a_tooltip_goes_after_a_drag(page):
    views = drawn(page, "map", "views")
    left, _ = point_at(page, "map", views["x"][0], views["y"][0])
    assert page.locator(".tooltip").is_visible()
    page.mouse.down()
    page.mouse.move(left + 90, 5, steps=4)
    page.mouse.up()
    expect(page.locator(".tooltip")).to_be_hidden()


def test_a_slider_let_go_where_it_was_picked_up_still_runs(page, gate):
    enter(page, "views", 8)
    settle(page)
    slider = page.locator("[name=views] + input")
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    with gate():
        for stops in ([0, 2], [2, 0, 2]):
            for number, stop in enumerate(stops):
                page.mouse.move(box["x"] + 8 + stop * (box["width"] - 16) / 6, box["y"] + box["height"] / 2, steps=3)
                page.mouse.down() if number == 0 else page.wait_for_timeout(300)
            page.mouse.up()
    settle(page)
    assert (page.input_value("[name=views]"), len(drawn(page, "map", "views")["x"])) == ("32", 32)


def test_an_edited_list_says_that_it_is_not_applied(page):
    choose(page, "more", "settings")
    page.click("[data-fold=classes] summary")
    page.fill("[name=classes]", "cat, dog")
    assert text(page, "[data-own-classes]") == "This list is not applied yet."
    click(page, "[data-use-classes]")
    assert text(page, "[data-own-classes]") == "2 classes: “cat”, “dog”"


def test_the_export_dialog_shows_no_other_photo_and_fails_in_sight(page):
    page.click("[data-export]")
    expect(page.locator(".preview > div")).to_be_visible()
    page.keyboard.press("Escape")
    click(page, "[data-example=cat]")
    held = []
    page.route("**/tta/preview", lambda route: None)
    page.route("**/tta/export*", lambda route: held.append(route))
    page.click("[data-export]")
    assert page.locator(".preview > div").is_hidden()
    page.click("[data-format=pdf]")
    page.keyboard.press("Escape")
    while not held:
        page.wait_for_timeout(20)
    held[0].fulfill(status=400, json={"error": "No browser."})
    expect(page.locator("[data-row=error]")).to_contain_text("mta-overview.pdf was not made. No browser.")


def test_results_agree_with_their_table_open_on_their_method_and_leak_nothing(visit, tiny_name, tmp_path):
    options = {"model": tiny_name, "views": 8, "seeds": 3, "corruption": "noise", "severity": 5}
    evaluate(labelled_folder(tmp_path / "photos"), tmp_path / "out", methods=["zero", "tnt"], **options)
    records, generator = list(ResultsFolder.open(tmp_path / "out").records()), random.Random(0)
    for answer in (answer for record in records for answer in record.get("methods", {}).values()):
        generator.shuffle(answer["top"])  # so that a photo can be fixed on one seed and broken on another
    (tmp_path / "out/results.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    report = report_of(ResultsFolder.open(tmp_path / "out"))
    with serving("--results", str(tmp_path / "out")) as server:
        page = visit(server.url)
        assert "8 views; Gaussian noise at severity 5" in text(page, ".results .note")
        for name, label, tab in ("tnt", "TNT", "tnt"), ("zero", "ZERO", "compare"):
            page.select_option(".results select", label)
            counts = [page.locator(f"[data-gallery={kind}] button").count() for kind in ("fixed", "broke")]
            assert counts == [report["results"][name][kind] for kind in ("fixed", "broke")]
            page.locator("[data-gallery] button").first.click()
            page.wait_for_function("(tab) => TTA.page.state.view.tab === tab", arg=tab)
            settle(page)
            page.click("[data-results]")
        page.keyboard.press("Escape")
        upload(page, PHOTOS / "coffee.png")
        assert (page.input_value("[name=corruption]"), text(page, "[data-class-count]")) == ("none", "ImageNet, 1,000")


@pytest.mark.parametrize("size", [(1280, 720), (390, 844)])
def test_an_error_leaves_the_headline_and_the_tabs_in_sight(visit, tiny_server, tmp_path, size):
    page = visit(tiny_server.url, viewport={"width": size[0], "height": size[1]})
    (tmp_path / "notes.jpg").write_text("no picture")
    upload(page, tmp_path / "notes.jpg")
    expect(page.locator("[data-row=error]")).to_contain_text("not an image")
    for _ in ("with a drawer", "without"):
        page.locator("[data-set=more][value=settings]").dispatch_event("click")
        page.evaluate("scrollTo(0, 0)")
        notice, headline = (page.locator(each).bounding_box() for each in (".status", "[data-headline]"))
        assert notice["y"] >= headline["y"] + headline["height"]
