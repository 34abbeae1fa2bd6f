import shutil
import sys
from contextlib import ExitStack, contextmanager

import pytest

from benchmarks.harness import chromium, serving, settle
from tests.conftest import ROOT
from tta_core import load_run

GATED_APP = [sys.executable, str(ROOT / "tests/gated_app.py")]


@pytest.fixture(scope="package")
def browser():
    """The headless shell does a fifth less work. Without the flag, V8 would parse Plotly twice on every page."""
    with chromium(
        "--js-flags=--no-enable-lazy-source-positions", path=shutil.which("chromium-headless-shell")
    ) as browser:
        yield browser


@pytest.fixture(scope="package")
def gate_file(tmp_path_factory):
    return tmp_path_factory.mktemp("gate") / "closed"


@pytest.fixture(scope="package")
def tiny_server(tiny_name, gate_file):
    with serving("--model", tiny_name, command=GATED_APP, env={"GATE": str(gate_file)}) as server:
        yield server


@pytest.fixture
def gate(gate_file):
    """Inside it, the tiny server's model stands still, once it has encoded some `views`."""

    @contextmanager
    def closed(views=0):
        gate_file.write_text(str(views))
        try:
            yield
        finally:
            gate_file.unlink()

    return closed


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test if a script throws."""
    errors = []
    with ExitStack() as contexts:

        def open_page(url, before=lambda page: None, **options):
            options = {"viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce"} | options
            page = contexts.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(error.stack))
            before(page)
            page.goto(url)
            if url.startswith("http"):
                settle(page)
            return page

        yield open_page
    assert errors == []


@pytest.fixture
def page(visit, tiny_server):
    return visit(tiny_server.url)


def drawn(page, panel, uid):
    """A trace as Plotly drew it."""
    return page.evaluate(
        """([panel, uid]) => document.querySelector(`[data-figure=${panel}]`).data
            .find((trace, place) => (trace.uid ?? place) === uid)""",
        [panel, uid],
    )


def state(page, key):
    return page.evaluate("(key) => TTA.page.player.frame[key]", key)


def reveal(page, selector):
    """Opens the drawer that holds it, if any does."""
    drawer = page.locator(selector).first.evaluate("(it) => it.closest('.drawer > *')?.dataset.when.split('=')[1]")
    if drawer == "settings":
        page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    if drawer and state(page, "more") != drawer:
        page.locator(f"[data-set=more][value={drawer}]").click()
        page.wait_for_function("!TTA.page.player.drawing")


def click(page, selector):
    reveal(page, selector)
    page.locator(f"{selector}:visible").first.click()
    settle(page)


def choose(page, key, value):
    click(page, f"[data-set={key}][value={value}]")


def enter(page, name, value):
    reveal(page, f"[name={name}]")
    page.fill(f"[name={name}]", str(value))
    if name == "classes":
        page.click("[data-use-classes]")
    else:
        page.press(f"[name={name}]", "Tab")


def type_in(page, name, value):
    enter(page, name, value)
    settle(page)


def upload(page, path, kind="photo"):
    with page.expect_response("**/tta/files/**"):
        page.set_input_files(f"[data-file={kind}]", path)
    settle(page)


def saved_run(page, path):
    """From the export dialog, which is open."""
    with page.expect_download(timeout=240_000) as download:
        page.click("[data-format=ttarun]")
    download.value.save_as(path)
    return load_run(path)


def text(page, selector):
    """Of the one in sight, or else of the one in a drawer."""
    shown = page.locator(f"{selector}:visible")
    in_drawer = page.locator(".drawer").locator(selector)
    return (in_drawer if in_drawer.count() and not shown.count() else shown).first.text_content()


def place_of(page, panel, x, y):
    """Where on the screen a place on a figure is, given in data units."""
    return page.evaluate(
        """([panel, x, y]) => {
            const figure = document.querySelector(`[data-figure=${panel}]`);
            const { xaxis, yaxis } = figure._fullLayout;
            const box = figure.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
        }""",
        [panel, x, y],
    )


def point_at(page, panel, x, y):
    left, top = place_of(page, panel, x, y)
    page.mouse.move(left, top)
    page.wait_for_timeout(150)  # Plotly throttles hovering
    settle(page)
    return left, top
