import numpy as np
import pytest

from benchmarks.harness import serving, settle
from tests.browser.conftest import choose, click, drawn, reveal, saved_run, text, type_in, upload
from tests.conftest import PHOTOS, ROOT
from tests.own_methods import Sharpen
from tta_core import explore_embeddings
from tta_core.ui.examples import EXAMPLES

pytestmark = pytest.mark.browser
FILE = ROOT / "tests/own_methods.py"


@pytest.fixture(scope="module")
def server(tiny_name):
    methods = [f"{FILE}:{name}" for name in ("Sharpen", "Loudest", "Brighten", "Fragile")] + ["mta,lambda_affinity=1"]
    with serving("--model", tiny_name, *(f"--method={each}" for each in methods)) as server:
        yield server


def pick(page, menu, label):
    reveal(page, f"[name={menu}]")
    page.select_option(f"[name={menu}]", label=label)
    settle(page)


def key(page):
    return drawn(page, "map", "path-key")["text"][1:]


def offered(page, menu):
    return page.locator(f"[name={menu}] option").all_text_contents()


def test_a_path_leads_the_map_and_follows_its_control_a_link_and_a_reload(visit, server):
    page = visit(server.url + "?more=settings")
    assert offered(page, "lead") == ["Mean", "MeanShift", "Threshold", "MTA", "Sharpen", "MTA (λ = 1)"]
    assert page.locator("[name=sharpen_rounds]").is_hidden()
    pick(page, "lead", "Sharpen")
    type_in(page, "sharpen_rounds", 3)
    assert key(page) == ["MTA", "Sharpen"]
    assert text(page, ".step-label") == "Step 3 of 3"
    assert text(page, "[data-caption]").startswith("Sharpen ")
    choose(page, "more", "charts")
    assert page.locator("[data-set=chart]:visible").all_text_contents() == ["Views", "Classes"]
    assert len(drawn(page, "effective-views", 0)["y"]) == 4
    given = next(iter(EXAMPLES.values())).run.embeddings
    expected = explore_embeddings(given.views, given.classes, methods=[Sharpen(rounds=3)]).top("sharpen")[0]["score"]
    assert max(drawn(page, "classes", "now")["x"]) == pytest.approx(expected, abs=2e-4)

    pick(page, "against", "None")
    assert page.locator("[name=mta_lambda_affinity]").is_hidden()
    page.wait_for_url("**against=none**")
    page.reload()
    settle(page)
    for each in (page, visit(page.url)):
        assert (key(each), each.input_value("[name=sharpen_rounds]")) == (["Sharpen"], "3")
    pick(page, "lead", "MTA")
    choose(page, "more", "charts")
    assert len(drawn(page, "climb", 0)["y"]) > 5


def test_a_second_uses_label_follows_its_settings(visit, server):
    page = visit(server.url)
    pick(page, "against", "MTA (λ = 1)")
    type_in(page, "mta_lambda_affinity_1_lambda_affinity", 8)
    assert key(page) == ["MTA (λ = 8)", "MTA"]


def test_logits_and_tuning_reach_compare_and_a_tuned_path_the_map(visit, server):
    page = visit(server.url)
    upload(page, PHOTOS / "coffee.png")
    choose(page, "tab", "compare")
    assert "=<b>Loud</b> & 50%_" in text(page, "[data-figure=compare]")
    assert "=<b>Loud</b> & 50%_" in page.locator("legend").all_text_contents()
    assert page.text_content("#tta-loudest_scale-help") == "100% of ${1+1} {{x}} `y` \\u"
    click(page, "[data-method=brighten]")
    assert "Brighten" in text(page, "[data-figure=compare]")
    choose(page, "tab", "mta")
    pick(page, "lead", "Brighten")
    type_in(page, "brighten_steps", 4)
    assert (key(page), text(page, ".step-label")) == (["MTA", "Brighten"], "Step 4 of 4")


def test_a_mistake_is_named_and_can_be_undone(visit, server):
    page = visit(server.url + "?tab=compare")
    type_in(page, "fragile_parts", 0)
    assert "The method fragile raised ZeroDivisionError at line" in text(page, "[data-row=mark]")
    click(page, "[data-act=undo]")
    assert page.input_value("[name=fragile_parts]") == "1"


def test_exports_are_of_the_leading_method_and_open_where_its_code_is_not(visit, server, page, tmp_path):
    theirs = visit(server.url + "?lead=sharpen&sharpen_rounds=2")
    click(theirs, "[data-export]")
    theirs.wait_for_selector("[data-figure-caption]:has-text('Sharpen at step 2 of 2')")
    assert theirs.locator("[name=panel] option[value=climb]").is_disabled()
    assert saved_run(theirs, tmp_path / "run.ttarun").trace("sharpen").steps == 2
    with theirs.expect_download() as download:
        theirs.click("[data-format=html]")
    download.value.save_as(tmp_path / "run.html")
    offline = visit((tmp_path / "run.html").as_uri())
    offline.wait_for_selector("[data-figure=map] .point")
    upload(page, tmp_path / "run.ttarun")
    for each in (page, offline):
        assert key(each) == ["MTA", "Sharpen"]
        np.testing.assert_allclose(drawn(each, "map", "lead-path")["x"], drawn(theirs, "map", "lead-path")["x"])
    choose(page, "tab", "compare")
    assert "Sharpen" in text(page, "[data-figure=compare]")
    choose(page, "tab", "mta")
    type_in(page, "views", 8)  # new views, for which it cannot be solved
    assert (key(page), "Sharpen" in offered(page, "lead")) == (["MeanShift", "MTA"], False)

    again = visit(server.url)
    upload(again, tmp_path / "run.ttarun")
    assert again.input_value("[name=sharpen_rounds]") == "2"
    type_in(again, "sharpen_rounds", 6)
    assert text(again, ".step-label") == "Step 6 of 6"


def test_a_link_can_name_no_code(visit, tiny_server):
    page = visit(f"{tiny_server.url}?lead={FILE}:Sharpen&against=tests.own_methods:Sharpen")
    assert key(page) == ["MeanShift", "MTA"]
