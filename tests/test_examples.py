"""The stored runs against live ones, and each caption against its run."""

import pytest
import torch

from tests.conftest import ROOT
from tta_core.figures.palette import Palette
from tta_core.panels.focus import Focus
from tta_core.panels.story import view_story
from tta_core.ui.examples import EXAMPLES


def answer(run, method):
    return run.top(method)[0]


def travel(run):
    return torch.dist(run.trace("mta").modes[0], run.trace("mta").modes[-1])


@pytest.mark.real
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_stored_run_equals_a_live_one(name):
    example = EXAMPLES[name]
    with_tnt = name == next(iter(EXAMPLES))  # ten float32 steps are slow, so one example stands for all
    stored, live = example.run, example.compute(("mta", "tnt") if with_tnt else ("mta",))
    assert (stored.recipe, stored.views[1:], stored.class_names) == (live.recipe, live.views[1:], live.class_names)
    assert (stored.embeddings.views * live.embeddings.views).sum(1).min() > 0.9999
    for method in ("zero-shot", "meanshift", "mta"):
        torch.testing.assert_close(stored.trace(method).scores, live.trace(method).scores, atol=0.02, rtol=0)
    assert stored.trace("tnt").steps == 10
    assert stored.seconds.keys() == stored.traces.keys()
    if with_tnt:
        assert stored.trace("tnt").selected_views.tolist() == live.trace("tnt").selected_views.tolist()
        torch.testing.assert_close(stored.trace("tnt").loss[:3], live.trace("tnt").loss[:3], atol=5e-3, rtol=0)


def test_outliers_fade():
    run = EXAMPLES["astronaut"].run
    outliers = run.view_probabilities.argmax(1) != answer(run, "mta")["index"]
    assert outliers.float().mean() > 0.25
    assert run.trace("mta").inlierness[-1, outliers].sum() < 0.08
    assert run.trace("meanshift").mode_weights[-1, outliers].sum() > 0.5


def test_a_long_way():
    run = EXAMPLES["tower"].run
    assert travel(run) > 2.5 * travel(EXAMPLES["coffee"].run)
    assert answer(run, "mta")["score"] > answer(run, "zero-shot")["score"] + 0.1


def test_an_easy_photo():
    run = EXAMPLES["coffee"].run
    assert (run.view_probabilities.argmax(1) == run.class_names.index("espresso")).sum() >= 60
    assert travel(run) == min(travel(each.run) for each in EXAMPLES.values())


def test_trust_collapses():
    assert EXAMPLES["cat"].run.trace("mta").inlierness[-1].max() > 0.9


def test_a_confident_mistake():
    best = answer(EXAMPLES["rocket"].run, "mta")
    assert best["name"] == "drilling rig"
    assert best["score"] > 0.7


def test_a_mistake_corrected():
    run = EXAMPLES["photographer"].run
    assert [answer(run, method)["name"] for method in ("zero-shot", "mta")] == ["astronomer", "photographer"]


def test_a_view_has_one_class_where_two_of_one_name_tie():
    run = EXAMPLES["rocket"].run
    palette, missiles = Palette(run), run.view_probabilities[:, [657, 744]]
    assert 657 in palette.predicted
    assert torch.equal(*missiles.T)
    assert [view["classes"][0]["colour"] for view in view_story(Focus(run))["views"]] == list(
        map(palette, palette.predicted)
    )


def test_every_photo_is_credited():
    credits = (ROOT / "assets/CREDITS.md").read_text()
    assert [path.name for path in (ROOT / "assets/photos").iterdir() if path.name not in credits] == []
