"""The stored runs against live ones, and each caption against its run."""

from dataclasses import replace

import pytest
import torch

from tests.conftest import PHOTOS, ROOT
from tta_core.figures.palette import Palette
from tta_core.methods.encoder import Encoder
from tta_core.methods.running import running
from tta_core.methods.tnt_trace import TNTTrace
from tta_core.panels.focus import Focus
from tta_core.panels.story import view_story
from tta_core.run.pipeline import run_recipe, solved
from tta_core.ui.examples import EXAMPLES


def answer(run, method):
    return run.top(method)[0]


def travel(run):
    return torch.dist(run.trace("mta").modes[0], run.trace("mta").modes[-1])


@pytest.mark.real
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_stored_run_equals_a_live_one(name, real):
    """Encoding is slow, so only its first views are encoded again. More views only add to the end."""
    example = EXAMPLES[name]
    stored, few = example.run, example.recipe.changed({"views": 8})
    live = run_recipe(PHOTOS / example.photo, few, ["mta"], real)
    assert (stored.recipe, stored.views[:8], stored.class_names) == (example.recipe, live.views, live.class_names)
    assert (stored.embeddings.views[:8] * live.embeddings.views).sum(1).min() > 0.9999
    torch.testing.assert_close(stored.embeddings.classes, live.embeddings.classes, atol=1e-4, rtol=0)
    again = solved(replace(stored, traces={}))
    for method in ("zero-shot", "meanshift", "mta"):
        torch.testing.assert_close(stored.trace(method).scores, again.trace(method).scores, atol=0.02, rtol=0)
    best = [each["index"] for each in stored.top("mta", 2)]
    torch.testing.assert_close(stored.patch_margins(*best)[:8], live.patch_margins(*best), atol=0.01, rtol=0.01)
    assert ("tnt" in stored.traces) == example.stores_noise
    assert stored.seconds.keys() == stored.traces.keys()


@pytest.mark.real
def test_the_first_examples_noise_equals_a_live_one(real):
    run = next(iter(EXAMPLES.values())).run
    stored, encoder = run.trace("tnt"), Encoder(real, run.crops().pixels(real.device))
    events = running(run.recipe.methods["tnt"], run.embeddings, encoder)
    live = next(each for each in events if isinstance(each, TNTTrace) and each.steps == 2)
    assert stored.selected_views.tolist() == live.selected_views.tolist()
    torch.testing.assert_close(stored.loss[:3], live.loss, atol=5e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "mistake", "mean_is_right"),
    [("llama", "ram", True), ("cardoon", "sea anemone", False), ("beetle", "tick", True), ("match", "torch", False)],
)
def test_a_plain_correction(name, mistake, mean_is_right):
    run = solved(EXAMPLES[name].run, ["mean"])
    assert (run.recipe.classes, run.recipe.views.corruption) == ("imagenet", "none")
    assert answer(run, "zero-shot")["name"].startswith(mistake)
    assert [run.mark(run.trace(each).answer) for each in ("mta", "mean")] == ["✓", "✓" if mean_is_right else "✗"]


def test_only_trust_helps():
    run = EXAMPLES["cardoon"].run
    assert answer(run, "meanshift")["name"] == "sea anemone"
    assert (run.view_probabilities.argmax(1) == run.class_index("sea anemone")).float().mean() > 0.5


def test_many_crops_miss():
    run = EXAMPLES["match"].run
    black = [view for view in range(64) if run.picture(view).convert("L").getextrema()[1] < 60]
    assert len(black) > 12
    assert run.trace("mta").inlierness[-1, black].sum() < 0.05


def test_one_for_the_noise():
    run = EXAMPLES["jay"].run
    answers = run.trace("mta").answer, int(run.trace("tnt").control_votes.argmax()), run.trace("tnt").answer
    assert list(map(run.mark, answers)) == ["✗", "✗", "✓"]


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
    assert travel(run) < sorted(travel(each.run) for each in EXAMPLES.values())[len(EXAMPLES) // 2] / 2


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
