import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import serving, settle
from tests.browser.conftest import GATED_APP, click, drawn, enter, point_at, saved_run, state, text, type_in, upload
from tests.conftest import CLASSES, INPUTS, PHOTOS
from tta_core import explore, save_run

pytestmark = pytest.mark.browser


@pytest.mark.real
def test_a_photo_goes_through_both_methods_on_a_cold_start(visit, tmp_path):
    (cold := tmp_path / "cold").touch()
    with serving(command=GATED_APP, env={"GATE": str(tmp_path / "gate"), "COLD": str(cold)}) as server:
        page = visit(server.url)
        type_in(page, "views", 24)
        click(page, "[data-set=more][value=settings]")
        page.evaluate("document.activeElement.blur()")
        page.set_input_files("[data-file=photo]", PHOTOS / "coffee.png")
        page.get_by_text("of 24 views, MTA says").wait_for(timeout=120_000)
        settle(page)
        assert page.locator(".look:visible").count() == 0
        assert text(page, "[data-title]") == "coffee.png"
        assert "espresso" in text(page, "[data-figure=classes]")
        assert "PCA, until UMAP is ready" in text(page, ".map h2")
        on_pca = drawn(page, "map", "views")["x"]

        page.keyboard.press("Home")
        settle(page)
        start = drawn(page, "map", "views")
        assert len(set(start["marker"]["size"])) == 1
        assert len(drawn(page, "map", "lead-path")["x"]) == 1
        click(page, "[data-go=forward]")
        assert "Trusting" in text(page, ".step-label")
        assert len(set(drawn(page, "map", "views")["marker"]["size"])) > 10
        assert len(set(drawn(page, "map", "lead-path")["x"])) == 1
        click(page, "[data-go=forward]")
        assert len(set(drawn(page, "map", "lead-path")["x"])) > 1
        assert len(set(drawn(page, "map", "against-path")["x"])) > 1

        cold.unlink()
        page.wait_for_selector(".status:has-text('UMAP is ready')", timeout=240_000)
        settle(page)
        assert text(page, "[data-text=map_note]").startswith("UMAP")
        assert drawn(page, "map", "views")["x"] != on_pca

        page.click("[data-set=tab][value=tnt]")
        enter(page, "tnt_steps", 4)
        page.evaluate("document.activeElement.blur()")
        page.wait_for_function(
            "[2, 3, 4].includes(document.querySelector('[data-figure=loss]').data?.[0].y.length)", timeout=120_000
        )
        assert "not yet" in text(page, "[data-figure=votes]")
        settle(page)
        total = drawn(page, "loss", 0)["y"]
        assert len(total) == 5
        assert total[-1] < total[0]
        assert "the paper stops here" in text(page, "[data-figure=loss]")
        assert all(
            word in text(page, "[data-figure=votes]") for word in ("Zero-shot", "No noise", "TNT, 4 steps", "espresso")
        )
        last_noise = page.get_attribute("[data-figure=noise] image", "href")
        page.keyboard.press("Home")
        settle(page)
        assert page.get_attribute("[data-figure=noise] image", "href") not in (None, last_noise)
        click(page, "[data-set=more][value=views]")
        assert page.locator(".pairs img").count() == 12

        page.set_input_files("[data-file=photo]", PHOTOS / "rocket.jpg")
        page.wait_for_selector(".looking")
        assert page.locator("[data-look-classes] li").count() == 5
        assert page.locator("[data-look-crops] canvas").count() == 24
        page.click(".looking [data-act=cancel]")
        settle(page)
        assert "The picture is of “coffee.png”, not “rocket.jpg”" in text(page, "[data-row=mark]")
        assert page.locator(".look:visible").count() == 0
        assert text(page, "[data-title]") == "coffee.png"
        assert "Traceback" not in server.log.read_text()


def test_opens_on_an_example_and_explains_a_model_that_will_not_load(visit, tmp_path):
    with serving("--model", f"local-dir:{tmp_path}") as server:
        page = visit(server.url)
        before = drawn(page, "map", "views")
        type_in(page, "mta_lambda_affinity", 1)
        assert drawn(page, "map", "views") != before
        upload(page, PHOTOS / "coffee.png")
        assert "Could not load the model" in text(page, ".status")
        assert "llama" in text(page, "[data-figure=classes]")
        assert page.input_value("[name=mta_lambda_affinity]") == "1"
        for query, message in (("corruption=noise", "Could not load the model"), ("views=3", "from 8 to 512")):
            linked = visit(f"{server.url}?example=coffee&{query}")
            assert message in text(linked, ".status")
            assert "espresso" in text(linked, "[data-figure=classes]")


def test_a_slow_upload_does_not_replace_a_later_choice(page):
    held = []
    page.route("**/tta/files/**", lambda route: held.append(route))
    page.set_input_files("[data-file=photo]", PHOTOS / "rocket.jpg")
    while not held:
        page.wait_for_timeout(10)
    page.click("[data-example=cat]")
    with page.expect_response("**/tta/files/**"):
        held[0].continue_()
    settle(page)
    assert text(page, "[data-title]") == "Trust collapses"


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda page: upload(page, __file__), "test_main_job.py is not an image"),
        (lambda page: type_in(page, "classes", " \n"), "The class list is empty"),
        (lambda page: type_in(page, "classes", "cat, dog, Cat"), "listed twice"),
        (lambda page: type_in(page, "classes", "cat\n" + "long " * 90), "too long for the model"),
        (lambda page: type_in(page, "mta_lambda_entropy", 0), "must be a number from 0.001"),
        (lambda page: type_in(page, "views", 9999), "from 8 to 512"),
        (lambda page: type_in(page, "template", "a photo"), "no place for the class name"),
    ],
)
def test_bad_input_is_named_and_the_last_result_stays(page, act, message):
    before = drawn(page, "map", "views")
    act(page)
    assert message in text(page, ".status")
    assert drawn(page, "map", "views") == before
    click(page, "[data-example=cat]")
    assert page.locator(".status").is_hidden()


def test_a_saved_run_opens_again_with_its_settings(page, visit, tiny_server, tmp_path):
    (tmp_path / "classes.csv").write_text(
        "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(CLASSES)), "utf-16"
    )
    upload(page, PHOTOS / "rocket.jpg")
    upload(page, tmp_path / "classes.csv", "classes")
    type_in(page, "mta_lambda_affinity", 2.5)
    click(page, "[data-pin]")
    page.click("[data-export]")
    run = saved_run(page, tmp_path / "saved.ttarun")
    assert (run.class_names, run.recipe.methods["mta"].lambda_affinity) == (tuple(CLASSES), 2.5)

    other = visit(tiny_server.url)
    upload(other, tmp_path / "saved.ttarun")
    assert other.input_value("[name=mta_lambda_affinity]") == "2.5"
    assert drawn(other, "classes", "now") == drawn(page, "classes", "now")
    assert other.locator("[data-figure=map] image").count() == 1


def test_an_examples_own_settings_do_not_follow_to_an_upload(page):
    click(page, "[data-example=photographer]")
    type_in(page, "mta_lambda_affinity", 2)
    upload(page, PHOTOS / "coffee.png")
    assert [page.input_value(f"[name={name}]") for name in ("corruption", "mta_lambda_affinity")] == ["none", "2"]
    assert text(page, "[data-class-count]") == "ImageNet, 1,000"


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_a_photo_can_be_dropped_or_pasted(page, kind):
    page.evaluate(
        """([kind, bytes]) => {
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(bytes)], "given.jpg"));
            const options = { bubbles: true, cancelable: true, dataTransfer: files, clipboardData: files };
            document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
        }""",
        [kind, list((PHOTOS / "rocket.jpg").read_bytes())],
    )
    page.wait_for_selector("[data-title]:text('given.jpg')")
    assert state(page, "step") > 0


def test_names_stay_text(page, tmp_path):
    names = ["<b>x</b>", "${1+1}", "{{7*7}}", "<img src=x onerror=alert(1)>", "猫"]
    (tmp_path / "<i>${2+2}.png").write_bytes((PHOTOS / "chelsea.png").read_bytes())
    upload(page, tmp_path / "<i>${2+2}.png")
    type_in(page, "classes", "\n".join(names))
    assert text(page, "[data-title]") == "<i>${2+2}.png"
    assert all(name in text(page, "[data-figure=classes]") for name in names)
    assert set(page.locator(".inspector .class-line span").all_text_contents()) < set(names)


def test_a_new_lambda_keeps_the_map_and_its_zoom(page):
    left, top = point_at(page, "map", -0.4, 0.2)
    page.mouse.down()
    page.mouse.move(left + 200, top + 150, steps=4)
    page.mouse.up()

    def zoom():
        return page.evaluate("document.querySelector('[data-figure=map]')._fullLayout.xaxis.range")

    zoomed, before = zoom(), drawn(page, "map", "views")
    assert np.ptp(zoomed) < 0.6
    type_in(page, "mta_lambda_affinity", 0.5)
    click(page, "[data-go=back]")
    after = drawn(page, "map", "views")
    assert zoom() == pytest.approx(zoomed)
    assert sorted(after["x"]) == sorted(before["x"])
    assert after["marker"]["size"] != before["marker"]["size"]
    page.mouse.dblclick(left, top)
    settle(page)
    assert np.ptp(zoom()) > 1


def test_a_published_list_is_shown_as_read_before_it_is_encoded(page):
    booked = []
    click(page, "[data-set=more][value=settings]")
    page.route("**/tta/jobs/*/start", lambda route: booked.append(route))
    page.set_input_files("[data-file=classes]", INPUTS / "classes/same_name_two_ids.txt")
    expect(page.locator("[data-own-classes]")).to_have_text("4 classes: “crane”, “Cardigan”, “cardigan”, “crane”")
    expect(page.locator("[data-own-classes]")).to_be_visible()
    while not booked:
        page.wait_for_timeout(20)
    booked[0].continue_()
    page.unroute("**/tta/jobs/*/start")
    settle(page)
    assert text(page, "[data-class-count]") == "4"


def test_a_run_file_larger_than_any_photo_opens(page, tiny, photo, tmp_path):
    run = explore(photo, classes=CLASSES, model=tiny, views=8)
    save_run(run, tmp_path / "large.ttarun")
    with zipfile.ZipFile(tmp_path / "large.ttarun", "a") as archive:
        archive.writestr("padding", bytes(117_000_000))
    upload(page, tmp_path / "large.ttarun")
    assert text(page, "[data-title]") == "large.ttarun"
