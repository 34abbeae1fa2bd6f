"""The Results dialog's figures, and a stream's photos."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import serving, settle
from tests.test_stored_embeddings import small_folder
from tta_core import Method, StreamStep, evaluate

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
