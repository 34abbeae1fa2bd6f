"""The first screen, the story and the site, as a newcomer meets them."""

import gzip
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from pypdf import PdfReader

from benchmarks.harness import settle
from tests.browser.conftest import choose, click, drawn, text, upload
from tests.conftest import PHOTOS
from tta_core.cli import main
from tta_core.ui.examples import EXAMPLES

pytestmark = pytest.mark.browser
SCREENS = [(1280, 720), (1440, 900), (390, 844), (320, 640)]
# Each line of visible text that is cut by its box, off the screen, or over another.
FAULTS = """(fitsOneScreen) => {
    const root = document.querySelector(".slide:not([inert])")?.closest("dialog[open]")
        ? document.querySelector(".slide:not([inert])") : document.querySelector(".tta");
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const [lines, faults] = [[], []];
    while (walker.nextNode()) {
        const [node, range] = [walker.currentNode, new Range()];
        const [parent, words] = [node.parentElement, node.data.replaceAll("\\u200b", "").trim()];
        if (!words || !parent.checkVisibility({ visibilityProperty: true }) || parent.closest("select")) continue;
        range.selectNodeContents(node);
        const frame = parent.closest(".js-plotly-plot, .card, .slide") ?? root;
        const bounds = frame.getClientRects().length ? frame.getBoundingClientRect() : root.getBoundingClientRect();
        for (const box of range.getClientRects()) {
            const inset = box.height * 0.2;
            const line = { words, owner: parent.closest("text") ?? node, left: box.left + 0.5, right: box.right - 0.5 };
            lines.push(Object.assign(line, { top: box.top + inset, bottom: box.bottom - inset }));
            const beyond = [bounds.left - line.left, line.right - bounds.right, bounds.top - line.top];
            if (Math.max(...beyond, line.bottom - bounds.bottom) > 1)
                faults.push(`clipped: ${words}`);
            if (line.left < 0 || line.right > innerWidth || (fitsOneScreen && line.bottom > innerHeight))
                faults.push(`off the screen: ${words}`);
        }
    }
    for (const [place, one] of lines.entries()) for (const other of lines.slice(0, place)) {
        const overlaps = one.left < other.right && other.left < one.right
            && one.top < other.bottom && other.top < one.bottom;
        if (overlaps && one.owner !== other.owner) faults.push(`“${one.words}” over “${other.words}”`);
    }
    return faults;
}"""


def turned(page, key):
    page.keyboard.press(key)
    page.wait_for_function("!TTA.page.player.drawing")


@pytest.mark.parametrize(("width", "height"), SCREENS)
def test_no_text_is_clipped_overlapped_or_off_the_screen(visit, tiny_server, width, height):
    page, faults = visit(tiny_server.url, viewport={"width": width, "height": height}), {}

    def check(where, fits):
        for theme in ("dark", "light"):
            page.evaluate("(theme) => TTA.page.player.setTheme(theme)", theme)
            settle(page)
            if found := page.evaluate(FAULTS, fits):
                faults[where] = found

    for tab in ("tnt", "compare", "playground", "mta"):
        choose(page, "tab", tab)
        check(tab, width > 1000)
    for name in ("cardoon", "cat", "llama"):
        click(page, f"[data-example={name}]")
        check(name, width > 1000)
    click(page, "[data-learn]")
    page.wait_for_selector(".slide .main-svg")
    for slide in range(1, 11):
        check(f"slide {slide}", True)
        turned(page, "ArrowRight")
    assert faults == {}


def test_the_check_for_text_finds_each_kind_of_fault(page):
    page.add_style_tag(
        content=".tta h1 { translate: -99px } .tta .headline { translate: 0 22px } .tta .map h2 { translate: 0 -40px }"
    )
    found = " ".join(page.evaluate(FAULTS, True))
    assert all(kind in found for kind in ("off the screen: TTA", "” over “", "clipped: MTA"))


def test_the_first_screen_is_calm_and_says_what_happened(visit, tiny_server):
    page = visit(tiny_server.url, viewport={"width": 1280, "height": 720})
    assert text(page, ".headline").replace("\xa0", " ") == (
        "CLIP says ram ✗. After comparing 64 crops, MTA says llama ✓."
    )
    controls = page.locator(".tta :is(button, input, select, textarea, a, summary):not([data-example]):visible")
    assert 10 < controls.count() <= 20
    assert page.evaluate("document.documentElement.scrollHeight") <= 720
    assert all(name in text(page, "[data-figure=map]") for name in ("llama", "ram", "trust"))
    choose(page, "tab", "tnt")
    assert page.locator("[data-figure=loss] .draglayer .nsewdrag").bounding_box()["height"] > 90


def test_it_plays_once_by_itself_unless_motion_is_reduced(visit, tiny_server, page):
    assert not page.evaluate("TTA.page.player.playback.timer")
    moving = visit(tiny_server.url, reduced_motion="no-preference")
    assert moving.evaluate("TTA.page.player.playback.timer")
    moving.reload()
    settle(moving)
    assert not moving.evaluate("TTA.page.player.playback.timer")


def test_on_a_phone_the_parts_share_a_screen_and_a_slider_stays_by_the_map(visit, tiny_server):
    page = visit(tiny_server.url, viewport={"width": 390, "height": 844}, has_touch=True)

    def span(selector):
        box = page.locator(f"{selector}:visible").first.bounding_box()
        return box["y"], box["y"] + box["height"]

    for part in ("[data-figure=evidence]", "[data-figure=map]", "[data-go=play]", "[data-figure=classes]"):
        assert 0 <= span(part)[0] < span(part)[1] <= 844
    choose(page, "more", "settings")
    assert 0 <= span("[data-figure=map]")[0] < span("[data-figure=map]")[1] <= span(".more")[0]
    assert span("[name=mta_lambda_entropy] + input")[1] <= 844


def test_the_story_is_turned_tried_and_told_on_a_visitors_photo_without_changing_it(page, tmp_path):
    upload(page, PHOTOS / "coffee.png")
    asked, answer = page.evaluate("TTA.page.state.asked"), page.locator(".headline b").first.text_content()
    click(page, "[data-learn]")
    page.wait_for_selector(".slide .main-svg")
    turned(page, "ArrowRight")
    assert text(page, ".slide:not([inert]) h2") == f"For this one it says {answer}."
    page.mouse.move(600, 400)
    page.mouse.wheel(0, 600)
    page.wait_for_selector("[data-place]:text('3 of 10')")
    page.reload()
    page.wait_for_selector("[data-place]:text('3 of 10')")
    turned(page, "ArrowLeft")
    turned(page, "ArrowLeft")
    for _ in range(10):
        slide = page.locator(".slide:not([inert])")
        before = slide.locator(".pictures").inner_html()
        if slide.locator("input").count():
            slide.locator("input").fill("0" if slide.locator("input").input_value() != "0" else "1")
        else:
            slide.locator("[aria-pressed=false]").click()
        assert slide.locator(".pictures").inner_html() != before
        if "ordinary photos" in slide.text_content():
            with page.expect_download(timeout=120_000) as download:
                page.click("[data-deck]")
            download.value.save_as(tmp_path / "story.pdf")
        click(page, "[data-turn='1']")
    assert (page.locator(".learn").is_hidden(), page.evaluate("TTA.page.state.asked")) == (True, asked)
    pages = PdfReader(tmp_path / "story.pdf").pages
    assert (len(pages), round(pages[0].mediabox.width / pages[0].mediabox.height, 2)) == (10, 1.78)
    assert "MeanShift looks for a crowd" in pages[4].extract_text()


def test_a_site_needs_no_server_and_no_other_host(visit, tmp_path):
    site, runs = tmp_path / "site", [str(shutil.copy(EXAMPLES["llama"].path, tmp_path / "<b>a&b.ttarun"))]
    (site / "data").mkdir(parents=True)
    assert main(["site", str(site), *runs]) == 1  # it is somebody's folder
    (site / "data").rmdir()
    assert main(["site", str(site), *runs]) == 0
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address, urls = f"http://127.0.0.1:{server.server_port}/site/", []
        page = visit("about:blank", lambda page: page.on("request", lambda request: urls.append(request.url)))
        page.goto(address)
        page.wait_for_selector("[data-figure=map] .point")
        files = [url.removeprefix(address) or "index.html" for url in urls if not url.startswith("data:")]
        assert sum(len(gzip.compress((site / name).read_bytes())) for name in files) < 3_000_000
        assert text(page, "[data-title]") == "<b>a&b"
        path = drawn(page, "map", "lead-path")["x"]
        page.click("[data-set=more][value=settings]")
        assert "need the full app" in text(page, ".drawer")
        page.locator("[data-stored-stops]").last.fill("2")
        page.wait_for_selector("output:text('1.6')")
        page.wait_for_function("!TTA.player.drawing")
        assert drawn(page, "map", "lead-path")["x"] != path
        for tab, figure in ("tnt", "loss"), ("playground", "plane"), ("compare", "compare"):
            page.click(f"[data-set=tab][value={tab}]")
            page.wait_for_selector(f"[data-figure={figure}] .scatterlayer .point")
        page.click("[data-learn]")
        page.wait_for_selector(".slide .main-svg")
        assert [url for url in urls if not url.startswith((address, "data:"))] == []
        server.shutdown()
