"""Results that are shown before they are whole, and more or fewer views of one photo."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.conftest import CLASSES
from tta_core import Run, explore
from tta_core.audience import READER, Audience
from tta_core.figures import pictures
from tta_core.figures.palette import Palette
from tta_core.methods.encoder import Encoder
from tta_core.methods.running import running
from tta_core.methods.tnt import TNT
from tta_core.methods.tnt_trace import TNTTrace
from tta_core.model.clip import Model
from tta_core.progress import Progress
from tta_core.projection import aligned
from tta_core.run import device_work
from tta_core.run.pipeline import Engine, computing, last_run
from tta_core.ui import jobs


@pytest.fixture
def encoded(monkeypatch):
    sizes, levels = [], Model.levels
    monkeypatch.setattr(Model, "levels", lambda self, x, noise: sizes.append(len(x)) or levels(self, x, noise))
    return sizes


def assert_same(one, other):
    assert (one.views, one.recipe.views) == (other.views, other.recipe.views)
    torch.testing.assert_close(one.embeddings.views, other.embeddings.views)
    torch.testing.assert_close(one.patches.shares, other.patches.shares)


def test_each_growing_run_is_the_run_of_so_few_views_and_the_end_is_unchanged(tiny, photo, monkeypatch):
    monkeypatch.setattr(device_work, "GROWTH_SECONDS", 0)
    whole = explore(photo, classes=CLASSES, model=tiny, views=48)
    events = computing(photo, whole.recipe, ["mta"], Engine(tiny, audience=replace(READER, sees_growth=True)))
    first, *later, last = (event for event in events if isinstance(event, Run))
    assert (bool(first.growth), last.growth) == (True, None)
    assert all(len(first.views) < len(each.views) < 48 for each in later)
    assert_same(first, explore(photo, classes=CLASSES, model=tiny, views=len(first.views)))
    assert_same(last, whole)
    colours = ([*map(Palette(each), Palette(each).predicted)][: len(first.views)] for each in (first, *later))
    assert len(set(map(tuple, colours))) == 1
    sent = {each.id: each.make() for each in pictures.thumbnails(first)}
    assert sent.items() < {each.id: each.make() for each in pictures.thumbnails(last)}.items()
    assert torch.equal(last.trace("mta").logits, whole.trace("mta").logits)


@pytest.mark.parametrize(("views", "new"), [(24, 8), (9, 0)])
def test_only_new_views_are_encoded(run, tiny, photo, encoded, views, new):
    recipe = run.recipe.changed({"views": views})
    changed = last_run(computing(run.image, recipe, ["mta"], Engine(tiny, audience=READER), run))
    assert sum(encoded) == new
    assert_same(changed, explore(photo, classes=CLASSES, model=tiny, views=views))


def test_a_grown_layout_is_turned_to_lie_as_the_last_did():
    points = np.random.default_rng(0).normal(size=(12, 2))
    np.testing.assert_allclose(aligned(points @ [[0.6, 0.8], [0.8, -0.6]], points[:8]), points, atol=1e-9)


@pytest.mark.parametrize("order", [1, -1], ids=["a good guess", "a bad guess"])
def test_tnt_shows_its_noise_at_once_and_ends_as_it_would_have(tiny, photo, encoded, order):
    run = explore(photo, classes=CLASSES, model=tiny, views=32)
    embeddings = replace(run.embeddings, views=run.embeddings.views[list(range(32))[::order]])
    encoder, method = Encoder(tiny, run.crops().pixels(tiny.device)), TNT(steps=2)
    *_, plain = running(method, embeddings, encoder)
    encoded.clear()
    watched = running(method, embeddings, replace(encoder, audience=Audience(sees_steps=True)))
    shown = (each for each in watched if isinstance(each, TNTTrace))
    assert (len(next(shown).noise), sum(encoded)) == (1, method.tuning_views)
    *_, early = shown
    for name in ("selected_views", "noise", "loss", "votes"):
        torch.testing.assert_close(getattr(early, name), getattr(plain, name))


@pytest.mark.parametrize(("is_finer", "extra"), [(False, 6), (True, 0)])
def test_tnts_evidence_costs_only_the_clean_views_that_its_control_lacks(run, tiny, encoded, is_finer, extra):
    costs, traces = [], []
    for audience in (Audience(), READER):
        encoded.clear()
        encoder = Encoder(tiny, run.crops().pixels(tiny.device), audience=audience, is_finer=is_finer)
        traces.append([*running(TNT(steps=1), run.embeddings, encoder)][-1])
        costs.append(sum(encoded))
    plain, explained = traces
    assert costs[1] - costs[0] == extra
    assert (plain.evidence_shift, len(explained.evidence_shift)) == (None, 6)
    assert torch.equal(plain.final_embeddings, explained.final_embeddings)


def test_a_photo_that_differs_where_no_view_looks_is_sent_again(run):
    dotted = run.photo.copy()
    dotted.putpixel((0, 0), (255, 0, 255))
    assert pictures.photo(replace(run, photo=dotted)).id != pictures.photo(run).id


def test_the_count_beside_a_result_is_the_latest(run, monkeypatch):
    monkeypatch.setattr(jobs, "_PROGRESS_SECONDS", 1000)
    first, skipped, latest = (Progress("Encoding views", done, 64) for done in (4, 6, 8))
    assert list(jobs._thinned(iter([first, skipped, latest, run, run]))) == [first, latest, run, run]
