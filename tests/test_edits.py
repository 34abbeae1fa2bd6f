from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import CLASSES
from tests.own_methods import Loudest, Sharpen
from tests.test_figures import part, points
from tests.test_mta import CLASSES as T
from tests.test_mta import VIEWS
from tta_core import TTAError, explore, explore_embeddings, playground, plot, save_figure, solve_meanshift, solve_mta
from tta_core.audience import READER
from tta_core.model.clip import Model
from tta_core.plane import SCENES
from tta_core.run.file import pack_run, unpack_run
from tta_core.run.pipeline import Engine, computing, last_run, solved
from tta_core.run.what_if import with_outcomes
from tta_core.ui.examples import EXAMPLES

F = VIEWS[0]


def edited(run, tiny, **edits):
    return last_run(computing(run.image, run.recipe.changed(edits), ["mta"], Engine(tiny, audience=READER), run))


@given(st.sets(st.integers(1, 63), max_size=60), st.integers(0, 63))
def test_the_solver_sees_only_the_kept_views_and_they_keep_their_numbers(left_out, start):
    left_out -= {start}
    run = explore_embeddings(F, T, methods=["mta", Sharpen, Loudest], left_out=left_out, start=start)
    order = [start, *(view for view in range(64) if view != start and view not in left_out)]
    trace, expected = run.trace("mta"), solve_mta(F[order], T)
    torch.testing.assert_close(trace.logits, expected.logits, atol=2e-3, rtol=0)
    torch.testing.assert_close(trace.inlierness[-1, order], expected.inlierness[-1], atol=1e-3, rtol=0)
    for name in ("mta", "sharpen"):
        weights = run.trace(name).path.weights
        assert weights[0, start] == 1
        assert not weights[:, list(left_out)].any()
    torch.testing.assert_close(run.trace("zero-shot").logits, 100 * T @ F[0], atol=1e-4, rtol=0)


def test_leaving_out_one_view_changes_the_astronaut_and_moves_no_other(tmp_path):
    run = EXAMPLES["astronaut"].run
    other = solved(run, recipe=run.recipe.changed({"left_out": [30]}))
    assert [each.top("mta")[0]["score"] for each in (run, other)] == pytest.approx([0.44, 0.27], abs=0.01)
    assert "tnt" not in other.traces
    before, after = plot(run), plot(other)
    assert sorted(points(part(before, "views")).tolist()) == sorted(points(part(after, "views")).tolist())
    np.testing.assert_allclose(points(part(after, "ghost-path")), points(part(before, "lead-path")), atol=2e-3)
    save_figure(other, tmp_path / "a.txt", "map")
    assert "with view 30 left out" in (tmp_path / "a.txt").read_text()


def test_a_method_that_tunes_never_uses_a_view_that_is_left_out(run, tiny, photo):
    left_out = [view for view in run.trace("tnt").selected_views.tolist() if view]
    other = explore(photo, methods=["tnt"], classes=CLASSES, model=tiny, views=16, left_out=left_out, start=0)
    revoted = solved(other, [], other.recipe.changed({"tnt_voting_views": 16 - len(left_out)}))
    assert not {*other.trace("tnt").selected_views.tolist(), *revoted.trace("tnt").voters.tolist()} & set(left_out)


def test_each_starts_outcome_is_what_starting_there_gives():
    run = EXAMPLES["astronaut"].run
    outcomes = with_outcomes(run, "mta").outcomes["mta"]
    assert len(set(outcomes)) > 1
    for start in (0, 12, 40, 63):
        assert solved(run, recipe=run.recipe.changed({"start": start})).trace("mta").answer == outcomes[start]


def test_a_drawn_crop_encodes_one_view_and_scatters_none(run, tiny, monkeypatch):
    encoded, embed, view = [], Model.embed_with_shares, run.views[3]
    monkeypatch.setattr(
        Model, "embed_with_shares", lambda self, x, **how: encoded.append(len(x)) or embed(self, x, **how)
    )
    box = np.array([view.left, view.top, view.width, view.height]) / (run.photo.size * 2)
    other = edited(run, tiny, drawn_crops=[box])
    assert (encoded, other.views[16], other.patch_margins(0, 1).shape[0]) == (
        [1],
        replace(view, kind="drawn", flip=False),
        17,
    )
    torch.testing.assert_close(other.embeddings.views[16], tiny.encode_images(other.crops().pixels(tiny.device))[16])
    for name in ("umap", "pca"):
        assert (other.layout(name)[:16] == run.layout(name)).all()
        assert np.isfinite(other.layout(name)[16]).all()


def test_an_added_class_is_the_only_one_encoded_and_joins_the_list(run, tiny, photo):
    other = edited(run, tiny, added_classes=["otter"])
    fresh = explore(photo, classes=[*CLASSES, "otter"], model=tiny, views=16)
    assert torch.equal(other.embeddings.classes[:-1], run.embeddings.classes)
    torch.testing.assert_close(other.trace("mta").logits, fresh.trace("mta").logits, atol=2e-3, rtol=0)
    assert "otter" in str(plot(other, "classes").data)


def test_every_edit_survives_a_run_file(run, tiny):
    edits = {"paint": [[0.1, 0.1, 0.4, 0.2]], "word": "iPod", "drawn_crops": [(0, 0, 0.5, 0.5)], "left_out": [3, 16]}
    other = edited(run, tiny, **edits, start=2, added_classes="otter;heron")
    assert other.photo.getpixel((other.photo.width // 4, other.photo.height * 3 // 20)) == (128, 128, 128)
    assert (other.image is run.image, other.photo.tobytes() == run.photo.tobytes()) == (True, False)
    torch.testing.assert_close(other.ghosts["mta"][:, :16], run.trace("mta").mode_weights)
    loaded = unpack_run(pack_run(other), "run")
    assert (loaded.recipe, pack_run(loaded)) == (other.recipe, pack_run(other))
    assert loaded.photo.tobytes() == other.photo.tobytes()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"left_out": [0]}, "Neither the starting view"),
        ({"left_out": [5], "start": 5}, "Neither the starting view"),
        ({"left_out": "3,64"}, "no view 64"),
        ({"left_out": "three"}, "Left out must be numbers"),
        ({"left_out": [1.5]}, "views' numbers"),
        ({"drawn_crops": [(0.5, 0.5, 0.8, 0.1)]}, "within the photo"),
        ({"drawn_crops": "10,10,50,50"}, "from 0 to 1"),
        ({"paint": "0.1,nan"}, "Paint must be"),
        ({"word": "猫"}, "Latin letters"),
        ({"added_classes": "Red_Fox"}, "one of the classes already"),
    ],
)
def test_a_bad_edit_is_refused_before_any_work(edits, message):
    with pytest.raises(TTAError, match=message):
        explore("unread.png", classes=CLASSES, **edits)


def answers(scene):
    run = playground(scene)
    return run, *(run.top(name)[0]["name"] for name in ("meanshift", "mta"))


@pytest.mark.parametrize("scene", SCENES)
def test_the_playground_is_the_real_solvers_on_lifted_points(scene):
    run = playground(scene)
    f, t = run.embeddings.views, run.embeddings.classes
    assert torch.allclose(f[:, :2], torch.tensor(SCENES[scene].points).float(), atol=1e-3)
    torch.testing.assert_close(run.trace("mta").logits, solve_mta(f, t).logits, atol=2e-3, rtol=0)
    tip = points(part(plot(run, method="meanshift"), "lead-point"))[0]
    np.testing.assert_allclose(tip, solve_meanshift(f, t).modes[-1, :2], atol=1e-3)
    assert unpack_run(pack_run(run), "run").is_plane


def test_each_scene_does_what_its_caption_says():
    hill = playground("hill").trace("meanshift")
    assert torch.dist(hill.modes[0], hill.modes[-1]) > 0.15
    crowd, *reached = answers("crowd")
    assert reached == ["class B", "class A"]
    assert crowd.trace("mta").inlierness[-1, 1:26].sum() < 0.1
    assert crowd.view_probabilities[1:26].amax(1).median() < 0.8
    assert playground("collapse").trace("mta").inlierness[-1, -1] > 0.9
    minority, *reached = answers("minority")
    assert reached == ["class B", "class A"]
    assert (minority.view_probabilities.argmax(1) == 1).float().mean() > 0.55
