from xml.etree import ElementTree

import pytest

from benchmarks.harness import settle
from tests.browser.conftest import click, drawn, point_at, text
from tta_core import explore, save_figure

pytestmark = pytest.mark.browser
NAMES = ["</script><b>x</b>", "${1+1}", "=1+1", "50% a_b", "猫"]


@pytest.fixture(scope="module")
def awkward(tiny, photo):
    return explore(photo, methods=["mta", "tnt"], classes=NAMES, template="</p><i>{}", model=tiny, views=8)


def test_the_standalone_page_plays_from_disk_with_no_request(visit, awkward, tmp_path):
    save_figure(awkward, tmp_path / "run.html", step=0)
    url, requests = (tmp_path / "run.html").as_uri(), []
    page = visit(url, lambda page: page.on("request", lambda request: requests.append(request.url)), offline=True)
    page.wait_for_selector("[data-figure=map] .point")
    assert len(drawn(page, "map", "lead-path")["x"]) == 1
    assert all(name.replace("_", " ") in text(page, "[data-figure=classes]") for name in NAMES)
    assert "</p><i>{}" in text(page, "[data-when='more=settings']")
    page.click("[data-set=more][value=maths]")
    page.click("[data-go=play]:visible")
    page.wait_for_selector("math [data-text=pull]:visible")
    page.click("[data-set=more][value=views]")
    page.hover(".thumbnails [data-view='5']")
    page.wait_for_selector(".inspector strong:has-text('View 5')", state="attached")
    page.click("[data-set=more][value=charts]")
    page.click("[data-set=chart][value=grid]")
    page.wait_for_selector("[data-figure=grid] .point")
    page.click("[data-set=tab][value=tnt]")
    page.wait_for_selector("[data-figure=noise] image")
    assert [each for each in requests if not each.startswith("data:")] == [url]


def test_a_run_shows_as_the_player_in_a_notebook(visit, awkward):
    page = visit("about:blank")
    page.context.set_offline(True)
    page.set_content(f'<div style="width:800px">{awkward._repr_html_()}</div>')
    frame = page.frame_locator("iframe").frame_locator("iframe")
    frame.locator("[data-transport=step] input").fill("0")
    frame.locator(".step-label:has-text('Start'):visible").wait_for()
    assert frame.locator("[data-figure=map] .point").count() > 8
    assert frame.locator("html").evaluate("(it) => it.scrollWidth <= innerWidth && it.scrollHeight <= innerHeight")


def test_an_export_has_the_step_zoom_and_callouts_on_screen(visit, tiny_server, tmp_path):
    page = visit(tiny_server.url + "?step=10&view=12", color_scheme="dark")
    click(page, "[data-pin]")
    assert page.locator("[data-figure=map] image").count() == 1
    left, top = point_at(page, "map", -0.5, 0.2)
    page.mouse.down()
    page.mouse.move(left + 250, top + 200, steps=4)
    page.mouse.up()
    settle(page)
    zoom = page.evaluate("document.querySelector('[data-figure=map]').layout.xaxis.range")

    page.click("[data-export]")
    page.select_option("[name=panel]", "map")
    page.wait_for_selector("[data-figure-caption]:has-text('MTA at step 10 of'):has-text('. The views on')")
    with page.expect_request("**/tta/export*") as request, page.expect_download() as download:
        page.click("[data-format=svg]")
    assert request.value.post_data_json["view"]["zooms"]["map"][0] == zoom
    assert download.value.suggested_filename == "map.svg"
    svg = ElementTree.parse(download.value.path()).getroot()
    assert len(svg.findall(".//{*}image")) == 1
    assert "rgb(255, 255, 255)" in svg.find("{*}rect").get("style")
    shown = page.evaluate("document.querySelector('.preview > div').layout.xaxis.range")
    assert shown[1] - shown[0] < 0.8

    page.keyboard.press("Escape")
    click(page, "[data-set=chart][value=affinity]")
    page.click("[data-export]")
    with page.expect_download() as download:
        page.click("[data-format=html]")
    download.value.save_as(tmp_path / "run.html")
    offline = visit((tmp_path / "run.html").as_uri())
    offline.wait_for_selector("[data-figure=affinity] image")
    assert offline.evaluate("TTA.player.view") == page.evaluate("TTA.page.state.view")
    assert offline.evaluate("document.querySelector('[data-figure=map]').layout.xaxis.range") == pytest.approx(
        zoom, abs=0.05
    )


def test_use_via_api_lists_the_endpoints(page):
    click(page, "[data-api]")
    for name in ("/classify", "/run"):
        page.locator(".api-docs").get_by_text(name, exact=True).first.wait_for()
    assert "handle_file('photo.jpg')" in page.locator(".api-docs").inner_text()
