"""The Results dialog: its figures, a stream's photos, and the teaser of those that are ticked."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import serving, settle
from tests.test_stored_embeddings import small_folder
from tta_core import Method, Step, StreamStep, evaluate

pytestmark = pytest.mark.browser


class Echo(Method):
    """Always names the class that CLIP likes least, and blames the first photo."""

    def stream(self, images):
        for image in images:
            yield StreamStep(logits=-image.logits(image.views[0]), sway={0: -1.5})


def test_the_figures_and_what_swayed_a_photo(visit, tiny_name, tmp_path):
    photos = small_folder(tmp_path / "photos")
    evaluate(photos, tmp_path / "out", methods=["mean", Echo], model=tiny_name, vary={"views": [1, 8]})
    with serving("--results", str(tmp_path / "out")) as server:
        page = visit(server.url)
        titles = ["against views", "along the stream", "against time", "Reliability of Echo (N = 8)", "Gains of Echo"]
        expect(page.locator(".results figure:has(.main-svg) h3")).to_contain_text(titles)
        page.select_option(".results select", "echo-views-1")
        page.click("[data-gallery] button")
        expect(page.locator("[data-sway] button")).to_be_hidden()  # the page needs eight views
        page.select_option(".results select", "echo-views-8")
        page.click("[data-gallery] button")
        expect(page.locator("[data-sway] .tiles b")).to_have_text(["This photo", "−1.50"])
        page.wait_for_function("[...document.querySelectorAll('[data-sway] img')].every((each) => each.naturalWidth)")
        violations = Axe().run(page, context=".results").response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
        page.click("[data-sway] button")
        page.wait_for_selector("[data-title]:text('.png')")
        settle(page)
        assert "Echo" not in page.inner_text(".compare")


class Contrary(Method):
    """Names the class that CLIP likes least, and so changes every answer."""

    def solve(self, embeddings):
        yield Step(logits=-embeddings.logits(embeddings.views[0]))


def test_ticked_photos_make_a_teaser_of_the_rows_answers(visit, tiny_name, tmp_path):
    evaluate(small_folder(tmp_path / "photos"), tmp_path / "out", methods=[Contrary], model=tiny_name, views=8)
    with serving("--results", str(tmp_path / "out"), "--method", f"{__file__}:Contrary") as server:
        page = visit(server.url, viewport={"width": 390, "height": 800}, has_touch=True)
        boxes = page.locator(".tickable input")
        for place in (1, 0):
            boxes.nth(place).tap()
        expect(page.locator("[data-ticked]")).to_contain_text("2 ticked")
        page.tap("[data-teaser]")
        expect(page.locator("[data-figure-caption]")).to_contain_text("Row 2:", timeout=120_000)
        answers = re.findall(r"predicts “(.*?)”", page.inner_text("[data-figure-caption]"))
        tiles = [page.locator(".tickable button").nth(place).inner_text() for place in (1, 0)]
        assert all(" → ".join(answers[2 * row : 2 * row + 2]) in tile for row, tile in enumerate(tiles)), answers
        with page.expect_download() as download:
            page.tap("[data-format=pdf]")
        assert download.value.suggested_filename == "teaser.pdf"
        page.tap(".export [data-close]")
        expect(page.locator(".tickable input:checked")).to_have_count(2)
