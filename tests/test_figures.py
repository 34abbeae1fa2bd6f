import json

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.manifold import trustworthiness

from tests.conftest import CLASSES
from tta_core import MTASettings, TTAError, explore, plot, projection, solve_mta
from tta_core.figures import live, theme
from tta_core.figures.palette import Palette
from tta_core.methods.mta import LAMBDA_YS, LAMBDAS, MTA
from tta_core.methods.mta_driver import Phase
from tta_core.panels import map_keys
from tta_core.panels.photo import heat
from tta_core.panels.registry import PANELS
from tta_core.player.scene import focus_of, scene
from tta_core.run.pipeline import revised
from tta_core.ui.examples import EXAMPLES


@pytest.fixture(scope="module")
def example():
    return EXAMPLES["astronaut"].run


def part(figure, uid):
    return next(trace for trace in figure.data if trace.uid == uid)


def points(trace):
    return np.column_stack([trace.x, trace.y])


@pytest.mark.parametrize(
    "panel", [name for name, panel in PANELS.items() if panel.figure and name not in ("template-votes", "plane")]
)
def test_every_panel_is_a_valid_figure_for_any_photo(run, tiny, panel):
    blank = explore(Image.new("RGB", (1, 1)), methods=["mta", "tnt"], classes=CLASSES[:2], model=tiny, views=8)
    for each in (run, blank):
        assert plot(each, panel).data
        assert plot(each, panel, step=0, view=3, theme="dark", colour="entropy", marks="crops", screen="narrow").data
        tab = PANELS[panel].needs.tab
        assert json.loads(live.to_json(scene(focus_of(each, tab), tab, [panel])))["scene"]["figures"][panel]


@pytest.mark.parametrize("name", ["umap", "pca"])
def test_the_mode_is_drawn_at_its_own_weights_mean(example, name):
    trace, figure = example.trace("mta"), plot(example, "map", projection=name)
    views = part(figure, "views")
    positions = points(views)[np.argsort(views.customdata)]
    path = points(part(figure, "lead-path"))
    np.testing.assert_allclose(path, trace.mode_weights.numpy() @ positions, atol=2e-4)
    assert (path[0] == positions[0]).all()
    assert not np.diff(path, axis=0)[trace.phases[1:] == Phase.INLIERNESS].any()
    assert np.corrcoef(positions[:, 0], example.layout(name)[:, 0])[0, 1] > 0.9999


def test_both_paths_grow_in_step(example):
    mode_updates = (example.trace("mta").phases == Phase.MODE).cumsum(0)
    for step in (0, 5, 6, 17, 50):
        figure = plot(example, "map", step=step)
        assert len(part(figure, "lead-path").x) == step + 1
        assert len(part(figure, "against-path").x) == mode_updates[step] + 1


def test_area_shows_inlierness_on_one_scale_between_a_floor_and_a_cap():
    run = EXAMPLES["cat"].run
    for step in (0, 20, run.trace("mta").steps):
        views = part(plot(run, "map", step=step), "views")
        y = run.trace("mta").inlierness[step].numpy()[list(views.customdata)]
        floor = (map_keys.MIN_DIAMETER / map_keys.FULL_DIAMETER) ** 2
        area = (np.array(views.marker.size) / map_keys.FULL_DIAMETER) ** 2
        np.testing.assert_allclose(area, y.clip(floor, map_keys.CAPPED_TRUST), rtol=0.02)


def test_a_new_lambda_moves_no_view(example):
    other = revised(example, example.recipe.changed({"mta_lambda_affinity": 0.5}), [])
    before, after = (plot(each, "map") for each in (example, other))
    assert sorted(points(part(before, "views")).tolist()) == sorted(points(part(after, "views")).tolist())
    assert part(before, "lead-path").x != part(after, "lead-path").x
    assert before.layout.uirevision == after.layout.uirevision


def test_bars_are_the_zero_shot_and_final_probabilities(example):
    figure = plot(example, "classes")
    for uid, method in (("zero-shot", "zero-shot"), ("now", "mta")):
        assert max(part(figure, uid).x) == pytest.approx(example.top(method)[0]["score"], abs=1e-4)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_methods_answer_has_a_colour(name):
    run = EXAMPLES[name].run
    assert theme.OTHER_COLOUR not in {Palette(run)(run.top(method)[0]["index"]) for method in run.traces}


def test_the_heat_is_the_inlierness_of_the_views_that_cover_a_point(example):
    y = example.trace("mta").inlierness[-1].numpy()
    exact = np.zeros(example.photo.size[::-1], np.float32)
    for weight, view in zip(y, example.views, strict=True):
        exact[view.top : view.top + view.height, view.left : view.left + view.width] += weight
    cells = heat(example, y)
    np.testing.assert_allclose(cells, Image.fromarray(exact).resize(cells.shape[::-1], Image.Resampling.BOX), atol=0.05)


def test_the_loss_curves_add_up(example):
    total, entropy, consistency = (np.array(curve.y) for curve in plot(example, "loss").data[:3])
    np.testing.assert_allclose(total, entropy + consistency, atol=1e-4)
    np.testing.assert_allclose(total, example.trace("tnt").loss, atol=1e-4)


@pytest.mark.parametrize(("panel", "limit", "scale"), [("noise", 1, "×127.5"), ("change", 2, "×63.75")])
def test_a_noise_picture_is_the_tensor_at_its_stated_scale(example, panel, limit, scale):
    from urllib.request import urlopen

    figure, noise = plot(example, panel, step=4), example.trace("tnt").noise
    picture = np.asarray(Image.open(urlopen(figure.layout.images[0].source)), float).transpose(2, 0, 1)
    expected = noise[4] - (noise[0] if panel == "change" else 0)
    np.testing.assert_allclose((picture - 127.5) / 255 / float(scale[1:]), expected, atol=limit / 255 / 200)
    assert f"{scale}: grey is 0, full scale ±{limit}/255" in figure.layout.xaxis.title.text


def test_the_grid_runs_from_collapse_to_meanshift(example):
    cells = np.array(MTA().lambda_grid(example.embeddings)).reshape(len(LAMBDAS), len(LAMBDA_YS), 3)
    assert cells[:, 0, 2].max() < 1.5
    assert cells[:, -1, 2].min() > 63
    assert (cells[0, -1, 0]) == example.top("meanshift")[0]["index"]
    trace = solve_mta(
        example.embeddings.views,
        example.embeddings.classes,
        settings=MTASettings(lambda_affinity=8, lambda_entropy=0.4),
    )
    assert cells[5, 4, 1] == pytest.approx(trace.scores.max().item(), abs=1e-3)


def test_trustworthiness_is_scikit_learns(example):
    embeddings, layout = example.embeddings.views.numpy(), example.layout("umap")
    assert projection.trustworthiness(embeddings, layout) == pytest.approx(trustworthiness(embeddings, layout))


def test_umap_is_seeded_and_keeps_identical_views_together(example):
    rows = example.embeddings.views[[*range(20), 3]].numpy()
    first, again, other = (projection.umap(rows, projection.MapSettings(seed=seed)) for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
    assert (first[3] == first[20]).all()


def test_the_equations_numbers_reproduce_the_trace(example):
    story, trace = scene(focus_of(example, "mta"), "mta", [])["story"], example.trace("mta")
    for step in range(1, trace.steps + 1):
        view = int(torch.argmax(trace.inlierness[step]))
        n = {
            key: live.resolve(story[key], {"step": step, "view": view})
            for key in ("y", "kernel", "agreement", "pull", "total_pull", "log_normaliser")
        }
        if trace.phases[step] == Phase.INLIERNESS:
            assert np.exp((n["kernel"] + 4 * n["agreement"]) / 0.2 - n["log_normaliser"]) == pytest.approx(
                n["y"], rel=5e-3
            )
        else:
            assert n["y"] * n["kernel"] / n["total_pull"] == pytest.approx(n["pull"], rel=5e-3)


def test_class_names_stay_text_in_labels():
    assert theme.plain("<b>x</b> & $y$") == "&lt;b&gt;x&lt;/b&gt; &amp; &#36;y&#36;"
    assert theme.plain("猫" * 40, 10) == "猫猫猫猫…"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panel": "pie"}, "Choose from .*mta-overview"),
        ({"step": 999}, "from 0 to"),
        ({"colour": "red"}, "class, inlierness"),
        ({"fonts": "1"}, "Unknown option"),
    ],
)
def test_a_bad_request_is_named(run, options, message):
    with pytest.raises(TTAError, match=message):
        plot(run, **options)
