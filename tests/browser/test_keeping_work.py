"""Whatever happens to the connection, the page or the server, the visitor's work is still there."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from playwright.sync_api import expect

from benchmarks.harness import serving, settle
from tests.browser.conftest import choose, click, drawn, enter, saved_run, text, type_in, upload
from tests.browser.proxy import proxying
from tests.conftest import CLASSES, PHOTOS
from tta_core import explore_embeddings, save_run
from tta_core.inputs.prompt_file import Prompt, pack_prompt

pytestmark = pytest.mark.browser


def with_own_work(page):
    upload(page, PHOTOS / "coffee.png")
    type_in(page, "classes", ", ".join(CLASSES))
    type_in(page, "mta_lambda_affinity", 2)
    return page


def assert_own_work(page, views=64):
    settle(page)
    assert (text(page, "[data-title]"), text(page, "[data-class-count]")) == ("coffee.png", "8")
    assert [page.input_value(f"[name={name}]") for name in ("classes", "mta_lambda_affinity")] == [
        ", ".join(CLASSES),
        "2",
    ]
    assert len(drawn(page, "map", "views")["x"]) == views
    assert page.locator("[data-row]:not([data-row=news]):visible").count() == 0


def forget_on_the_server(page):
    """As when its time is up, or others' uploads displace it."""
    secrets = "[TTA.page.files.tab, ...TTA.page.files.inMemory.keys()]"
    page.evaluate(f"TTA.page.server.post('forget', {{ body: JSON.stringify({secrets}) }})")


def test_a_cut_connection_a_reload_and_a_restart_during_a_run(visit, tiny_server, tiny_name, gate):
    with proxying(tiny_server.url) as proxy:
        page = with_own_work(visit(proxy.url))
        loads = []
        page.on("load", loads.append)
        with gate():
            enter(page, "views", 66)
            expect(page.locator("[data-row=job]")).to_contain_text("Encoding views")
            proxy.is_cut = True
            page.click("[data-set=more][value=charts]")
            expect(page.locator("[data-row=offline]")).to_contain_text("cannot be reached")
            expect(page.locator("[data-act=cancel]")).to_be_visible()
        page.wait_for_timeout(3000)
        proxy.is_cut = False
        assert_own_work(page, 66)
        assert loads == []

        with gate():
            enter(page, "views", 68)
            expect(page.locator("[data-row=job]")).to_contain_text("Encoding views")
            job = page.evaluate("TTA.page.state.job.id")
            page.reload()
            expect(page.locator("[data-row=job]")).to_contain_text("Encoding views")
            assert page.evaluate("TTA.page.state.job.id") == job
        assert_own_work(page, 68)

        with serving("--model", tiny_name) as restarted, gate():
            enter(page, "views", 70)
            expect(page.locator("[data-row=job]")).to_contain_text("Encoding views")
            proxy.target = restarted.url
            assert_own_work(page, 70)
            page.reload()
            assert_own_work(page, 70)


def test_an_example_leaves_the_photo_beside_it_and_back_returns(page):
    with_own_work(page)
    for go_back in (page.go_back, lambda: page.click("[data-own]")):
        click(page, "[data-example=cat]")
        assert text(page, "[data-title]") == "Trust collapses"
        go_back()
        expect(page.locator("[data-title]")).to_have_text("coffee.png")
        assert_own_work(page)


def test_a_forgotten_run_is_saved_all_the_same(page, tmp_path):
    (tmp_path / "prompt").write_bytes(pack_prompt(Prompt(torch.full((4, 32), 0.01))))
    upload(with_own_work(page), tmp_path / "prompt", "coop")
    choose(page, "tab", "tnt")
    assert "a trained prompt of 4 vectors" in text(page, "[data-text=inputs_note]")
    assert page.locator("[name=template]").is_hidden()
    loss = drawn(page, "loss", 0)["y"]
    choose(page, "tab", "mta")
    forget_on_the_server(page)
    choose(page, "chart", "grid")  # which makes only MTA again
    page.click("[data-export]")
    expect(page.locator("[data-figure-caption]")).to_contain_text("CoOp", timeout=240_000)
    forget_on_the_server(page)
    run = saved_run(page, tmp_path / "run")
    assert run.recipe.coop
    assert run.trace("tnt").loss.tolist() == pytest.approx(loss, rel=1e-3)


def test_files_leave_the_browser_after_a_day_or_on_request(visit, tiny_server):
    page = with_own_work(visit(tiny_server.url))
    count = "TTA.page.files.stored((store) => store.count())"
    assert page.evaluate(count) == 1
    assert "in this browser for a day" in text(page, "form.settings > .note")
    click(page, "[data-forget]")
    assert (page.evaluate(count), page.locator("[data-own]").count(), text(page, "[data-title]")) == (
        0,
        0,
        "A mistake put right",
    )

    upload(page, PHOTOS / "coffee.png")
    page.wait_for_timeout(500)
    page.add_init_script("{ const now = Date.now; Date.now = () => now() + 25 * 3600e3; }")
    page.goto(tiny_server.url + "?example=cat")
    settle(page)
    assert (page.evaluate(count), page.locator("[data-own]").count()) == (0, 0)


def test_one_bad_file_does_not_discard_the_good_ones(page):
    upload(with_own_work(page), [PHOTOS / "rocket.jpg", __file__, PHOTOS / "chelsea.png"], "extras")
    assert "test_keeping_work.py is not an image" in text(page, "[data-row=error]")
    assert len(drawn(page, "map", "views")["x"]) == 66


def test_after_cancel_the_picture_is_marked_stays_stopped_and_can_be_saved(page, gate, tmp_path):
    with_own_work(page)
    started = []
    with gate():
        enter(page, "views", 70)
        page.click("[data-act=cancel]")
    settle(page)
    page.on("request", lambda request: request.url.endswith("/start") and started.append(request))
    for key, value in ("chart", "grid"), ("tab", "tnt"), ("tab", "mta"):
        choose(page, key, value)
    assert started == []
    assert (
        text(page, "[data-row=mark] [data-message]") == "This has not been run. The picture was made with Views = 64."
    )
    page.click("[data-export]")
    assert len(saved_run(page, tmp_path / "run").views) == 64
    page.keyboard.press("Escape")
    click(page, "[data-act=undo]")
    assert page.input_value("[name=views]") == "64"
    assert_own_work(page)


def test_cancelling_a_longer_tnt_run_keeps_the_finished_one(page, gate):
    choose(with_own_work(page), "tab", "tnt")
    enter(page, "tnt_steps", 200)
    page.wait_for_function("![undefined, 11].includes(document.querySelector('[data-figure=loss]').data?.[0].y.length)")
    with gate():
        page.click("[data-export]")
        expect(page.locator(".export [role=status]")).to_contain_text("TNT is still running")
        page.keyboard.press("Escape")
        click(page, "[data-act=cancel]")
    assert len(drawn(page, "loss", 0)["y"]) == 11
    click(page, "[data-act=run]")
    assert len(drawn(page, "loss", 0)["y"]) == 201

    pictures = {page.get_attribute("[data-figure=noise] image", "href")}
    for step in (2, 10):  # the second is asked for once the server has forgotten the run
        page.locator("[data-transport=tnt_step] input").fill(str(step))
        page.wait_for_timeout(100)
        page.wait_for_function("!document.querySelector('.awaiting-frames')", timeout=120_000)
        settle(page)
        pictures.add(page.get_attribute("[data-figure=noise] image", "href"))
        forget_on_the_server(page)
    assert len(pictures) == 3


def test_behind_a_sub_path_and_embedded_in_another_site(visit, tiny_server, tiny_name, tmp_path):
    prefix = "/user/me/proxy/7860/"
    with serving("--model", tiny_name, "--root-path", prefix) as rooted:
        for server in (tiny_server, rooted):
            with proxying(server.url, prefix) as proxy:
                assert_own_work(with_own_work(visit(proxy.url)))

    script = visit(tiny_server.url).evaluate("document.querySelector('script[type=module][src]').src")
    site = f'<!doctype html><script type="module" src="{script}"></script>'
    site += f'<gradio-app src="{tiny_server.url}" eager="true"></gradio-app>'
    (tmp_path / "post.html").write_text(site)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as blog:
        threading.Thread(target=blog.serve_forever, daemon=True).start()
        try:
            page = visit(post := f"http://127.0.0.1:{blog.server_port}/post.html?step=3")
            assert_own_work(with_own_work(page))
            assert page.url == post
        finally:
            blog.shutdown()


def test_removing_one_tabs_files_and_a_reload_while_typing_lose_nothing_else(visit, tiny_server):
    first = with_own_work(visit(tiny_server.url))
    second = first.context.new_page()
    second.goto(tiny_server.url)
    with_own_work(second)
    click(first, "[data-forget]")
    forget_on_the_server(second)
    second.fill("[name=template]", "a sketch of {}")
    second.reload()
    assert_own_work(second)
    assert "a sketch of {}" in text(second, "[data-text=inputs_note]")


def test_a_run_of_embeddings_alone_says_what_it_cannot_do(page, tmp_path):
    save_run(explore_embeddings(torch.randn(8, 4), torch.randn(3, 4)), tmp_path / "run")
    upload(page, tmp_path / "run")
    choose(page, "tab", "tnt")
    assert "needs a photo" in text(page, "[data-row=mark]")
    assert page.locator("[data-act=run]").is_hidden()
    choose(page, "tab", "compare")
    assert page.locator("[data-row]:visible").count() == 0
