"""Keep for comparison, and the export dialog's style."""

from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.conftest import type_in, upload
from tests.browser.proxy import proxying
from tests.browser.test_keeping_work import forget_on_the_server, with_own_work
from tests.conftest import PHOTOS

pytestmark = pytest.mark.browser
PATIENCE = {"timeout": 120_000}  # UMAP may have to compile


def keep(page):
    page.click("[data-export]")
    page.click(".export [data-keep]")
    page.keyboard.press("Escape")


def caption(page):
    return page.locator("[data-figure-caption]")


def downloaded(page, kind):
    with page.expect_download(**PATIENCE) as download:
        page.click(f"[data-format={kind}]")
    return download.value.path().read_text()


def test_a_kept_result_joins_the_map_and_outlasts_a_reload(visit, tiny_server):
    page = visit(tiny_server.url)
    keep(page)
    type_in(page, "mta_lambda_affinity", 0.5)
    page.reload()
    settle(page)
    page.click("[data-export]")
    expect(caption(page)).to_contain_text("Both runs' views on one UMAP", **PATIENCE)
    assert all(words in downloaded(page, "txt") for words in ("Filled, λ = 4:", "Hollow, λ = 0.5:"))
    expect(page.locator("[data-format=ttarun]")).to_be_hidden()
    violations = Axe().run(page, context=".export").response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []

    other = visit(tiny_server.url)
    other.click("[data-export]")
    expect(other.locator("[data-kept] li")).to_have_count(0)

    page.uncheck("[data-kept] input")
    expect(caption(page)).to_contain_text("the solid line is the path of MTA")
    page.click("[data-kept] li button")
    expect(page.locator("[data-kept] li")).to_have_count(0)


def test_kept_photos_are_made_again_through_a_cancel_and_an_outage(visit, tiny_server, gate):
    with proxying(tiny_server.url) as proxy:
        page = with_own_work(visit(proxy.url))
        keep(page)
        upload(page, PHOTOS / "rocket.jpg")
        forget_on_the_server(page)
        note = page.locator(".export [role=status]")
        with gate():
            page.click("[data-export]")
            expect(note).to_contain_text("1 of 2")
            page.click(".export [data-stop]")
        expect(note).to_have_text("Cancelled.")
        with gate():
            page.click("[data-format=txt]")
            expect(note).to_contain_text("of 2")
            proxy.is_cut = True
        page.wait_for_timeout(1500)
        with page.expect_download(**PATIENCE) as download:
            proxy.is_cut = False
        assert download.value.suggested_filename == "teaser.txt"
        assert all(words in download.value.path().read_text() for words in ("Row 1:", "Row 2:", "8 classes"))
        expect(caption(page)).to_contain_text("Row 2:")


def test_the_style_reaches_the_file_and_a_wrong_one_is_named(page):
    page.click("[data-export]")
    page.select_option("[name=panel]", "map")
    page.click(".export summary")
    page.fill("[data-style=width]", "wide")
    page.press("[data-style=width]", "Tab")
    expect(page.locator(".export [role=status]")).to_contain_text("such as 8.3cm")
    for name, value in {"width": "4in", "title": "<b>Mine</b>", "class_names": "ram = sheep"}.items():
        page.fill(f"[data-style={name}]", value)
    page.select_option("[data-style=font]", "serif")
    page.uncheck("[data-key=marks]")
    svg = ElementTree.fromstring(downloaded(page, "svg"))
    words = "".join(svg.itertext())
    assert svg.get("width") == "4in"
    assert [each in words for each in ("<b>Mine</b>", "sheep", "MeanShift")] == [True, True, False]
    assert "Times" in svg.find(".//{*}text").get("style")
