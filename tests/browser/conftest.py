from contextlib import ExitStack

import pytest

from benchmarks.harness import chromium, serving, settle


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def tiny_server(tiny_name):
    with serving("--model", tiny_name) as server:
        yield server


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
    return page.evaluate("(key) => TTA.page.player.state[key]", key)


def click(page, selector):
    page.locator(f"{selector}:visible").first.click()
    settle(page)


def choose(page, key, value):
    click(page, f"[data-set={key}][value={value}]")


def type_in(page, name, value):
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    page.fill(f"[name={name}]", str(value))
    if name == "classes":
        page.click("[data-use-classes]")
    else:
        page.press(f"[name={name}]", "Tab")
    settle(page)


def upload(page, path, kind="photo"):
    with page.expect_response("**/tta/*?name=*"):
        page.set_input_files(f"[data-file={kind}]", path)
    page.wait_for_timeout(50)
    settle(page)


def text(page, selector):
    return page.locator(f"{selector}:visible").first.text_content()


def point_at(page, panel, x, y):
    """Moves the mouse to a place on a figure, in data units."""
    left, top = page.evaluate(
        """([panel, x, y]) => {
            const figure = document.querySelector(`[data-figure=${panel}]`);
            const { xaxis, yaxis } = figure._fullLayout;
            const box = figure.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
        }""",
        [panel, x, y],
    )
    page.mouse.move(left, top)
    page.wait_for_timeout(150)  # Plotly throttles hovering
    settle(page)
    return left, top
