"""Teasers, grids and joint maps."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from tests.conftest import CLASSES
from tests.test_export import pdf_page, text_runs
from tta_core import TTAError, explore, explore_embeddings, plot, save_figure
from tta_core.cli import main
from tta_core.figures import pictures
from tta_core.panels.registry import PANELS
from tta_core.projection import pca
from tta_core.run.pipeline import solved
from tta_core.ui.examples import EXAMPLES

NAMES = ("llama", "cardoon", "beetle")
THREE = [EXAMPLES[name].run for name in NAMES]


@pytest.fixture(scope="module")
def pair(tiny, photo):
    return [explore(photo, classes=CLASSES, model=tiny, views=8, corruption=kind) for kind in ("none", "noise")]


def texts(figure):
    lists = [trace.text for trace in figure.data if isinstance(trace.text, tuple)]
    return [*(text for each in lists for text in each), *(note.text for note in figure.layout.annotations)]


def key_of(figure):
    (labels,) = figure.select_traces(selector={"name": "key labels"})
    return list(labels.text)


def in_view_order(trace):
    return np.column_stack([trace.x, trace.y])[np.argsort(trace.customdata)]


def test_a_teaser_has_each_photos_answers_and_its_most_trusted_crops():
    figure = plot(THREE)
    assert [text for text in texts(figure) if "✓" in text or "✗" in text] == [
        f"<b>{name}\N{NO-BREAK SPACE}{mark}</b>"
        for name, mark in zip(("ram", "llama", "sea anemone", "cardoon", "tick", "leaf beetle"), "✗✓" * 3, strict=True)
    ]
    sources = [image.source for image in figure.layout.images]
    for row, run in enumerate(THREE):
        best = run.trace("mta").inlierness[-1].argsort(descending=True)[:4]
        assert sources[7 * row + 1 : 7 * row + 5] == [pictures.exact_views(run)[view].make() for view in best]
    bars = [trace.x[0] for trace in figure.select_traces(selector={"name": "answer bars"})]
    assert bars[1] / bars[0] == pytest.approx(THREE[0].top("mta")[0]["score"])


def test_in_a_teaser_the_true_class_has_one_colour_even_where_the_method_is_wrong():
    figure = plot([EXAMPLES["jay"].run], "teaser")
    names, markers = (list(figure.select_traces(selector={"name": f"answer {x}"})) for x in ("labels", "markers"))
    assert "✗" in names[0].text[-1]
    assert (names[2].text, markers[1].marker.color) == (("jay",), "#0072b2")


def test_a_teaser_leaves_out_what_a_method_lacks():
    heads = texts(plot([EXAMPLES[name].run for name in ("llama", "jay")], "teaser", method="tnt"))
    assert {"<b>Trusted crops</b>", "<b>TNT (votes)</b>"} <= set(heads)
    assert not {"<b>Evidence</b>", "<b>Views and path</b>"} & set(heads)


@pytest.mark.browser
@pytest.mark.parametrize(("size", "points"), [("column", 234), ("double", 495)])
def test_a_printed_teaser_is_legible(size, points):
    page = pdf_page(THREE, "teaser", size=size)
    assert float(page.mediabox.width) == pytest.approx(points, abs=0.5)
    assert min(size for _, size, _, _ in text_runs(page)) >= 7
    assert all(name in page.extract_text() for name in ("sea anemone", "leaf beetle"))


def test_a_grid_has_one_key_and_a_colour_means_one_class():
    runs = [*THREE, solved(THREE[0], recipe=THREE[0].recipe.changed({"mta_lambda_affinity": 0.5}))]
    figure, meanings = plot(runs, "map"), {}
    for run, views in zip(runs, figure.select_traces(selector={"name": "views"}), strict=True):
        for view, colour in zip(views.customdata, views.marker.color, strict=True):
            meanings.setdefault(colour, set()).add(run.class_names[run.view_probabilities[view].argmax()])
    del meanings["#a9b1bc"]
    assert {len(names) for names in meanings.values()} == {1}
    assert len(set.union(*meanings.values())) == len(meanings)
    assert len(key_of(figure)) == len(set(key_of(figure)))
    assert {"llama", "ram", "cardoon", "tick", "MTA"} <= set(key_of(figure))


@pytest.mark.parametrize("panel", [name for name in PANELS if name not in ("template-votes", "plane")])
def test_every_panel_takes_several_runs(run, panel, tmp_path):
    figure = plot([run, run], panel, labels=["<i>one", "two"], projection="pca", joint=False)
    assert f"<b>({1 if 'overview' in panel else 'a'})</b> &lt;i&gt;one" in texts(figure)
    assert all(trace.name for trace in figure.data)
    save_figure([run, run], tmp_path / "a.csv", panel, projection="pca")
    assert {row["run"] for row in csv.DictReader((tmp_path / "a.csv").open(encoding="utf-8-sig"))} == {"1", "2"}


def test_a_joint_map_is_one_projection_of_both_runs(pair, tmp_path):
    figure, label = plot(pair), "Gaussian noise at severity 3"
    views = [next(figure.select_traces(selector={"name": f"views, {each}"})) for each in ("clean", label)]
    drawn = np.vstack(list(map(in_view_order, views)))
    expected = pca(np.vstack([run.embeddings.views for run in pair]))
    expected = (expected - (expected.min(0) + expected.max(0)) / 2) / np.ptp(expected, axis=0).max()
    np.testing.assert_allclose(drawn, expected, atol=2e-4)
    (path,) = figure.select_traces(selector={"name": f"lead-path, {label}"})
    np.testing.assert_allclose(path.x, pair[1].trace("mta").mode_weights.numpy() @ drawn[8:, 0], atol=3e-4)
    assert views[0].xaxis == views[1].xaxis
    save_figure(pair, tmp_path / "a.txt")
    assert all(words in (tmp_path / "a.txt").read_text() for words in ("on one PCA", f"Hollow, {label}:"))


def test_runs_with_the_same_views_keep_their_own_map():
    run = THREE[0]
    figure = plot([run, solved(run, recipe=run.recipe.changed({"mta_lambda_affinity": 0.5}))])
    (alone,) = plot(run).select_traces(selector={"name": "views"})
    for name in ("views, λ = 4", "views, λ = 0.5"):
        (views,) = figure.select_traces(selector={"name": name})
        assert (in_view_order(views) == in_view_order(alone)).all()


def test_embeddings_that_cannot_be_compared_go_side_by_side(pair):
    other_model = replace(pair[1], provenance=replace(pair[1].provenance, model="RN50"))
    own = [explore_embeddings(run.embeddings.views, run.embeddings.classes) for run in pair]
    for runs in ([pair[0], other_model], own, THREE[:2]):
        first, second = plot(runs, "map", projection="pca").select_traces(selector={"name": "views"})
        assert first.xaxis != second.xaxis
        with pytest.raises(TTAError, match="two runs of one photo from one model"):
            plot(runs, "map", joint=True)


def test_the_command_line_takes_several_runs(tmp_path, capsys):
    paths = [str(EXAMPLES[name].path) for name in NAMES]
    flags = ["--panel", "teaser", "--class-name", "ram=50% sheep", "--width", "15cm"]
    assert main(["figure", *paths, *flags, "-o", str(tmp_path / "teaser.tex")]) == 0
    snippet = (tmp_path / "teaser.tex").read_text()
    assert r"Row 1: Zero-shot CLIP predicts ``50\% sheep'' (42\%)" in snippet
    assert (snippet.count("Model ViT-B-16"), snippet.count(r"\includegraphics{teaser}")) == (1, 1)
    assert main(["figure", *paths, "-o", str(tmp_path / "a.html")]) == 1
    assert "holds one run" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("runs", "choices", "message"),
    [
        ([], {}, "1 to 12 runs"),
        ("llama.ttarun", {}, "Expected a run.*got str"),
        ([THREE[0], None], {}, "got NoneType"),
        (THREE, {"labels": ["a"]}, "one label for each run"),
        (THREE, {"labels": "abc"}, "a list with a text"),
        (THREE, {"panel": "map", "columns": 4}, "from 1 to 3"),
        (THREE, {"step": 51}, "from 0 to 50"),
        (THREE, {"panel": "loss"}, "which this run lacks"),
    ],
)
def test_a_bad_request_is_named(runs, choices, message):
    with pytest.raises(TTAError, match=message):
        plot(runs, **choices)
