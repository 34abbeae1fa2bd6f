"""The map while its views arrive."""

import pytest

from benchmarks.harness import settle
from tests.browser.conftest import click, saved_run, text, type_in, upload
from tests.conftest import PHOTOS

DOTS = """new Set([...document.querySelectorAll("[data-figure=map] .point")]
    .map((dot) => dot.__data__.data).filter(Number.isInteger)).size"""


def grow(page):
    page.set_input_files("[data-file=photo]", PHOTOS / "coffee.png")
    page.wait_for_function(f"TTA.page.state.shown.about.arrived === {DOTS}")
    return page.evaluate(DOTS)


@pytest.mark.parametrize("reloads", [False, True])
def test_a_visitor_can_stop_a_growing_map_and_keep_it(page, gate, tmp_path, reloads):
    with gate(views=24):
        count = grow(page)
        if reloads:
            page.reload()
            page.wait_for_function("window.TTA?.page.state.shown?.about.arrived && window.Plotly")
            count = page.evaluate("TTA.page.state.shown.about.arrived")
        page.get_by_text(f"After {count} of 64 views").wait_for()
        page.get_by_role("button", name="Stop here").click()
        settle(page)
        assert page.evaluate(DOTS) == count
        assert "of 64" not in text(page, "[data-headline]")
        assert page.locator("[data-row=mark]").is_hidden()
        click(page, "[data-export]")
        assert len(saved_run(page, tmp_path / "kept.ttarun").views) == count
        page.keyboard.press("Escape")
    upload(page, PHOTOS / "chelsea.png")
    assert page.evaluate(DOTS) == 64


def test_the_dots_glide_to_the_finished_map_and_fewer_views_need_no_model(visit, tiny_server, gate):
    page = visit(tiny_server.url, reduced_motion="no-preference")
    with gate(views=24):
        assert grow(page) < 64
        page.evaluate("""() => {
            const { animate } = Element.prototype;
            window.slides = 0;
            Element.prototype.animate = function (frames, timing) {
                slides += Boolean(frames.translate);
                return animate.call(this, frames, timing);
            };
        }""")
    settle(page)
    assert page.evaluate(DOTS) == 64
    assert page.evaluate("slides") >= 8
    with gate():
        for views in (20, 64):
            type_in(page, "views", views)
            assert page.evaluate(DOTS) == views
