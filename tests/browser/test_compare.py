import shutil

import pytest
import torch

from benchmarks.harness import browser_path, serving, settle
from tests.browser.conftest import choose, click, drawn, point_at, state, text, type_in, upload
from tests.conftest import CLASSES, PHOTOS
from tta_core import evaluate
from tta_core.evaluation.folder import ResultsFolder
from tta_core.inputs.prompt_file import Prompt, pack_prompt
from tta_core.ui.examples import EXAMPLES

pytestmark = pytest.mark.browser


@pytest.fixture
def own(page):
    """A page on an uploaded photo with a short class list."""
    upload(page, PHOTOS / "chelsea.png")
    type_in(page, "classes", ",".join(CLASSES))
    return page


def test_quick_methods_appear_at_once_and_costly_ones_on_request(own):
    booked = []
    own.on("request", lambda request: request.url.endswith("/start") and booked.append(request))
    choose(own, "tab", "compare")
    assert all(
        label in text(own, "[data-figure=compare]")
        for label in ("Zero-shot", "Mean", "MeanShift", "Threshold", "ZERO", "MTA")
    )
    assert booked == []
    click(own, "[data-method=tpt]")
    type_in(own, "true_class", "red fox")
    type_in(own, "seeds", 2)
    shown = text(own, "[data-figure=compare]")
    assert ("TPT" in shown, shown.count("true class"), shown.count("/2 seeds")) == (True, 7, 7)
    assert own.locator("[data-method=tpt]").is_hidden()
    point_at(own, "compare", 0.6, 1.5)
    assert own.locator(".tooltip").is_visible()
    own.click("[data-export]")
    with own.expect_download() as download:
        own.click("[data-format=csv]")
    assert len(download.value.path().read_text().splitlines()) == 8


def test_comparing_uses_the_papers_settings_and_leaves_the_visitors_run_alone(own):
    choose(own, "tab", "tnt")
    choose(own, "tab", "compare")
    click(own, "[data-method=tnt]")
    booked = []
    own.on("request", lambda request: request.url.endswith("/start") and booked.append(request))
    choose(own, "tab", "tnt")
    assert (len(drawn(own, "loss", 0)["y"]), booked) == (11, [])


def test_a_download_is_announced_first(visit, tmp_path):
    with serving(env={"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}) as server:
        page = visit(server.url + "?tab=compare")
        assert text(page, "[data-method=rlcf]") == "Run RLCF (downloads 1,710 MB)"
        assert page.locator("[name=model] option").all_text_contents()[-1] == "RN50 (downloads 410 MB)"
        click(page, "[data-method=rlcf]")
        assert "Could not download" in text(page, ".status")


def test_the_ensemble_shows_its_votes(own):
    own.select_option("[name=ensemble]", "on")
    settle(own)
    choose(own, "more", "charts")
    assert state(own, "chart") == "template-votes"
    assert "of 80" in text(own, "[data-figure=template-votes]")
    choose(own, "more", "settings")
    own.select_option("[name=ensemble]", "off")
    settle(own)
    choose(own, "more", "charts")
    assert own.locator("[data-figure=climb]:not(.empty) .point").first.is_visible()


def test_a_coop_prompt_and_extra_images_join_the_run(own, tmp_path):
    before = drawn(own, "classes", "now")
    (tmp_path / "prompt").write_bytes(pack_prompt(Prompt(torch.full((4, 32), 0.01))))
    upload(own, tmp_path / "prompt", "coop")
    assert drawn(own, "classes", "now") != before
    click(own, "[data-detach=coop]")
    assert drawn(own, "classes", "now") == before
    upload(own, [PHOTOS / "coffee.png", PHOTOS / "rocket.jpg"], "extras")
    choose(own, "more", "views")
    own.wait_for_function("document.querySelectorAll('.thumbnails > div').length === 66")
    views = drawn(own, "map", "views")
    assert {
        view for view, width in zip(views["customdata"], views["marker"]["line"]["width"], strict=True) if width > 1
    } == {64, 65}
    assert "Outlined dots were added" in text(own, ".map h2")


def test_a_webcam_photo_is_uploaded(browser, tiny_server):
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with browser.browser_type.launch(executable_path=browser_path(), args=flags) as with_camera:
        page = with_camera.new_page()
        page.goto(tiny_server.url)
        settle(page)
        page.click("[data-camera]")
        page.click("[data-shutter]")
        page.wait_for_selector("[data-title]:text('camera.jpg')")
        assert page.evaluate("document.querySelector('video').srcObject.active") is False


@pytest.mark.real
def test_a_result_opens_in_the_explorer_with_the_same_views(visit, tmp_path):
    example = EXAMPLES["photographer"]
    (tmp_path / "photos/photographer").mkdir(parents=True)
    shutil.copy(PHOTOS / example.photo, tmp_path / "photos/photographer")
    evaluate(tmp_path / "photos", tmp_path / "out", classes=example.classes, views=32, **example.settings)
    (record,) = ResultsFolder.open(tmp_path / "out").records()
    with serving("--results", str(tmp_path / "out")) as server:
        page = visit(server.url)
        assert "+100.0" in text(page, ".results tr:has-text('MTA')")
        assert text(page, "[data-gallery=broke]") == "None."
        page.click("[data-gallery=fixed] button:has-text('astronomer → photographer')")
        page.wait_for_selector(f"[data-title]:text('{example.photo}')", timeout=120_000)
        settle(page)
        assert max(drawn(page, "classes", "now")["x"]) == pytest.approx(
            record["methods"]["mta"]["confidence"], abs=2e-4
        )
        assert [page.request.get(f"{server.url}tta/results/{number}.jpg").status for number in (0, 999)] == [200, 404]
