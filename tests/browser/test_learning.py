import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from benchmarks.harness import settle
from tests.browser.conftest import choose, click, drawn, point_at, state, text, type_in
from tta_core.figures.live import resolve
from tta_core.panels.registry import PANELS
from tta_core.player import CHARTS
from tta_core.player.scene import focus_of
from tta_core.ui.examples import EXAMPLES

pytestmark = pytest.mark.browser
RUN = EXAMPLES["astronaut"].run
PHONE = {"viewport": {"width": 390, "height": 800}}


@pytest.fixture
def page(visit, tiny_server):
    return visit(tiny_server.url + "?example=astronaut")


def assert_lit_everywhere(page, view):
    box, views = RUN.views[view], drawn(page, "map", "views")
    assert drawn(page, "map", "selected")["x"] == [views["x"][views["customdata"].index(view)]]
    outline = page.evaluate("document.querySelector('[data-figure=evidence]').layout.shapes.at(-1)")
    assert (outline["x0"], outline["y1"]) == (box.left, box.top + box.height)
    if state(page, "more") == "views":
        assert page.get_attribute(".thumbnails [aria-selected=true]", "data-view") == str(view)
    else:
        row = page.evaluate("document.querySelector('[data-figure=affinity]').layout.shapes[0].y0 + 0.5")
        assert drawn(page, "affinity", 0)["meta"]["view_of_row"][int(row)] == view
    assert re.match(rf"View {view}\b", page.text_content(".inspector strong"))
    assert page.text_content(".inspector .class-line span") == RUN.class_names[RUN.view_probabilities[view].argmax()]


def test_pointing_at_a_view_anywhere_lights_it_everywhere(page):
    choose(page, "more", "views")
    page.hover(".thumbnails [data-view='7']")
    settle(page)
    assert_lit_everywhere(page, 7)

    views = drawn(page, "map", "views")
    point_at(page, "map", views["x"][-1], views["y"][-1])
    assert_lit_everywhere(page, views["customdata"][-1])
    assert page.locator(".tooltip img").is_visible()

    choose(page, "chart", "affinity")
    point_at(page, "affinity", 10, 40)
    assert_lit_everywhere(page, drawn(page, "affinity", 0)["meta"]["view_of_row"][40])

    corner = max(range(64), key=lambda index: RUN.views[index].left + RUN.views[index].top)
    box = RUN.views[corner]
    page.mouse.click(*point_at(page, "evidence", box.left + box.width / 2, box.top + box.height / 2))
    page.mouse.move(700, 5)
    settle(page)
    assert_lit_everywhere(page, corner)


def test_the_numbers_in_an_equation_are_the_traces(visit, tiny_server):
    trace = RUN.trace("mta")

    def close_to(value):
        return pytest.approx(value.item(), rel=6e-3, abs=5e-5)

    def shown(page, key):
        return float(text(page, f"math [data-text={key}]").replace("−", "-"))

    page = visit(tiny_server.url + "?example=astronaut&more=maths&step=13&view=9")
    assert shown(page, "y") == close_to(trace.inlierness[13, 9])
    assert shown(page, "kernel") == close_to(trace.kernel[12, 9])
    assert shown(page, "agreement") == close_to(trace.affinity[9] @ trace.inlierness[12])
    assert (shown(page, "lambda"), shown(page, "lambda_y")) == (4, 0.2)
    page.locator("[data-transport=step] input").fill("17")
    settle(page)
    assert shown(page, "pull") == close_to(trace.mode_weights[17, 9])
    assert shown(page, "kernel") == close_to(trace.kernel[16, 9])
    choose(page, "tab", "tnt")
    for key in ("loss", "entropy", "consistency"):
        assert shown(page, key) == close_to(getattr(RUN.trace("tnt"), key)[-1])


@pytest.mark.parametrize("width", [360, 1280])
def test_a_long_equation_fits_its_card(visit, tiny_server, width):
    query = "?more=maths&step=1&view=9&mta_lambda_affinity=16&mta_lambda_entropy=0.01"
    page = visit(tiny_server.url + query, viewport={"width": width, "height": 720})
    card, result = (page.locator(each).bounding_box() for each in (".equation:visible", "[data-fit] .result"))
    assert result["x"] + result["width"] <= card["x"] + card["width"]


def test_the_browser_picks_the_same_frame_as_python(visit, tiny_server):
    page = visit(tiny_server.url + "?example=astronaut&step=23&view=5&colour=inlierness&projection=pca")
    theirs = page.evaluate("TTA.page.player.scene.resolve(TTA.page.player.scene.figures.map, TTA.page.player.frame)")
    assert theirs == json.loads(
        json.dumps(resolve(PANELS["map"].figure(focus_of(RUN, "mta")), page.evaluate("TTA.page.player.frame")))
    )


def test_playback_needs_no_request_and_the_page_no_outside_host(visit, tiny_server):
    requests = []
    page = visit(
        tiny_server.url + "?step=5",
        lambda page: page.on("request", lambda request: requests.append(request.url)),
        reduced_motion="no-preference",
    )
    assert [url for url in requests if not url.startswith((tiny_server.url, "data:"))] == []
    heat = page.locator("[data-figure=evidence] image").nth(1).get_attribute("href")
    requests.clear()
    page.click("[data-go=play]:visible")
    page.wait_for_function("TTA.page.player.frame.step === TTA.page.player.playback.end")
    settle(page)
    assert page.locator("[data-figure=evidence] image").nth(1).get_attribute("href") != heat
    assert page.locator("[data-go=play]:visible").get_attribute("aria-label") == "Play"
    assert [url for url in requests if url.startswith("http")] == []


def test_the_keyboard_moves_through_steps_and_views(page):
    for key, step in [("Home", 0), ("ArrowRight", 5), ("ArrowRight", 10), ("ArrowLeft", 5), ("End", 50)]:
        page.keyboard.press(key)
        assert state(page, "step") == step
    choose(page, "more", "views")
    page.focus("[data-every-update]")
    page.keyboard.press("Space")
    page.keyboard.press("ArrowLeft")
    assert state(page, "step") == 49
    page.keyboard.press("End")
    page.focus("[data-thumbnails]")
    page.keyboard.press("ArrowDown")
    assert state(page, "view") == RUN.trace("mta").inlierness[-1].argsort(descending=True)[1]
    page.keyboard.press("Space")
    page.wait_for_function("TTA.page.player.frame.step === 2")
    choose(page, "more", "settings")
    page.focus("[name=mta_lambda_affinity] + input")
    page.keyboard.press("ArrowRight")
    assert page.input_value("[name=mta_lambda_affinity]") == "6"


def test_clicking_a_grid_cell_loads_it(page):
    choose(page, "chart", "grid")
    page.mouse.click(*point_at(page, "grid", 0, 2))
    settle(page)
    assert [page.input_value(f"[name=mta_lambda_{name}]") for name in ("affinity", "entropy")] == ["1", "0.01"]
    assert "collapses" in text(page, "[data-caption]")


def test_a_link_reopens_the_same_settings_and_step(page, visit):
    click(page, "[data-example=tower]")
    type_in(page, "mta_lambda_entropy", 0.4)
    choose(page, "projection", "pca")
    click(page, "[data-go=back]")
    click(page, ".thumbnails [data-view='3']")
    click(page, "[data-pin]")
    left, top = point_at(page, "map", -0.4, 0.2)
    page.mouse.down()
    page.mouse.move(left + 200, top + 150, steps=4)
    page.mouse.up()
    click(page, "[data-copy-link]")
    other = visit(page.url)
    assert "example=tower" in page.url
    assert other.evaluate("TTA.page.player.frame") == page.evaluate("TTA.page.player.frame")
    assert drawn(other, "map", "lead-path") == drawn(page, "map", "lead-path")
    assert other.locator("[data-figure=map] image").count() == 1
    theirs, ours = (
        each.evaluate("document.querySelector('[data-figure=map]').layout.xaxis.range") for each in (other, page)
    )
    assert theirs == pytest.approx(ours, abs=1e-4)


def test_the_vote_changes_without_a_job(visit, tiny_server):
    page = visit(tiny_server.url + "?example=tower&tab=tnt")
    booked, before = [], text(page, "[data-figure=votes]")
    page.on("request", lambda request: request.url.endswith("/start") and booked.append(request))
    type_in(page, "tnt_voting_views", 40)
    assert text(page, "[data-figure=votes]") != before
    assert booked == []


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark"}, PHONE], ids=["light", "dark", "phone"])
def test_every_panel_draws_and_axe_finds_nothing_serious(visit, tiny_server, options):
    page = visit(tiny_server.url + "?more=charts", **options)
    assert state(page, "theme") == options.get("color_scheme", "light")
    if not options:
        assert page.evaluate("document.documentElement.scrollHeight") <= 900
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    for tab, key in (("mta", "chart"), ("tnt", "tnt_chart"), ("compare", "")):
        page.evaluate("(tab) => TTA.page.player.choose('tab', tab)", tab)
        for chart in CHARTS.get(key, {"compare": ""}).keys() - {"template-votes"}:
            page.evaluate("([key, chart]) => key && TTA.page.player.choose(key, chart)", [key, chart])
            settle(page)
            assert page.locator(f"[data-figure={chart}]:not(.empty) .main-svg").first.is_visible()
        assert_accessible(page)
    choose(page, "tab", "mta")
    for selector in ("[value=settings]", "[value=hands]", "[data-tool=crop]", "[value=playground]", "[data-learn]"):
        click(page, selector)
        if selector == "[data-learn]":
            page.wait_for_selector(".slide .main-svg")
        if not options:
            assert_accessible(page)


def assert_accessible(page):
    violations = Axe().run(page, context=".tta").response["violations"]
    assert [(x["id"], x["nodes"][0]["html"]) for x in violations if x["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
