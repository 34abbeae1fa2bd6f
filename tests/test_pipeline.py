import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from PIL import Image

from tests.conftest import CLASSES, PHOTOS
from tta_core import MapSettings, MTASettings, TNTSettings, TTAError, explore
from tta_core.progress import Progress
from tta_core.run import pipeline
from tta_core.run.file import pack_run
from tta_core.run.recipe import Recipe

SPECS = Recipe().specs


def again(run, tiny, image):
    return explore(image, methods=["mta", "tnt"], classes=CLASSES, model=tiny, views=16, tnt=run.recipe.methods["tnt"])


def test_importing_loads_neither_gradio_nor_umap():
    code = "import sys; from tta_core import *; print({'gradio', 'umap', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


def test_one_images_result_never_depends_on_anothers(run, tiny, photo):
    other = again(run, tiny, PHOTOS / "coffee.png")
    torch.manual_seed(123)
    repeated, first, other = (pack_run(replace(each, seconds={})) for each in (again(run, tiny, photo), run, other))
    assert repeated == first != other


@pytest.mark.parametrize(
    ("model", "colour"), [("tiny", "white"), ("tiny", "black"), pytest.param("real", "black", marks=pytest.mark.real)]
)
def test_a_blank_image_gives_no_nan(request, model, colour):
    blank = Image.new("RGB", (300, 200), colour)
    run = explore(blank, methods=["mta", "tnt"], classes=CLASSES, model=request.getfixturevalue(model), views=8)
    for trace in run.traces.values():
        assert all(value.isfinite().all() for value in vars(trace).values() if torch.is_tensor(value))
    assert abs(run.layout("umap")).max() < 1e-4
    torch.testing.assert_close(run.trace("mta").scores, run.trace("zero-shot").scores, atol=1e-4, rtol=0)


def test_a_large_photo_is_shrunk_once(tiny, photo):
    run = explore(photo.resize((4000, 3000)), classes=CLASSES, model=tiny, views=8)
    assert run.image.size == (1365, 1024)


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({"mta_lambda_affinity": 1}, set()),
        ({"map_seed": 3}, set()),
        ({"severity": 5}, set()),
        ({"tnt_voting_views": 2, "tnt_temperature": 0.1}, set()),
        ({"tnt_rate": 0.01}, {"Tuning the noise"}),
        ({"template": "a drawing of {}"}, {"Encoding class names", "Tuning the noise"}),
        ({"seed": 1}, {"Encoding views", "Tuning the noise"}),
        ({"corruption": "noise"}, {"Encoding views", "Tuning the noise"}),
    ],
)
def test_a_change_redoes_only_the_stages_after_it(run, tiny, change, stages):
    recipe = run.recipe.changed(change)
    events = list(pipeline.computing(run.image, recipe, ["mta", "tnt"], pipeline.Engine(tiny), earlier=run))
    seen = {event.stage for event in events if isinstance(event, Progress)}
    assert seen & {"Encoding views", "Encoding class names", "Tuning the noise"} == stages
    assert (events[-1].layouts is run.layouts) == ("Encoding views" not in stages)
    assert events[-1].summary() == pipeline.run_recipe(run.image, recipe, ["mta", "tnt"], tiny).summary()


def test_revising_drops_a_trace_that_no_longer_holds(run):
    revised = pipeline.revised(run, run.recipe.changed({"tnt_steps": 5}), [])
    assert list(revised.traces) == ["zero-shot", "meanshift", "mta"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MTASettings(lambda_entropy=0), r"Evenness \(λ_y\) must be a number from 0.001 to 1000000; got 0"),
        (lambda: MTASettings(lambda_affinity=float("nan")), "Agreement"),
        (lambda: MTASettings(preset="paper"), "released, appendix"),
        (lambda: TNTSettings(steps=201), "from 1 to 200"),
        (lambda: TNTSettings(steps=1.5), "whole number"),
        (lambda: TNTSettings(epsilon="1/0"), "Noise bound"),
        (lambda: TNTSettings.preset("paper"), "appendix, released"),
        (lambda: MapSettings(seed=True), "whole number"),
        (lambda: explore("unread.png", views=513), "from 8 to 512"),
        (lambda: explore("unread.png", methods=["magic"]), "Choose from zero-shot"),
        (lambda: explore("unread.png", template="a photo"), "no place for the class name"),
        (lambda: explore("unread.png", classes=[]), "empty"),
    ],
)
def test_a_bad_setting_is_named(make, message):
    with pytest.raises(TTAError, match=message):
        make()


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
def test_defaults_and_slider_stops_survive_being_shown_and_typed(spec):
    for value in (spec.default, *spec.stops):
        assert spec.check(spec.show(value)) == value
