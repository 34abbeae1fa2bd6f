import numpy as np
import open_clip
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from tests.conftest import CLASSES, TINY, write_model
from tta_core import TTAError, evaluate, explore, explore_embeddings, load_run, plot, save_figure, save_run
from tta_core.evidence import Canvas
from tta_core.model.clip import Model
from tta_core.ui.examples import EXAMPLES
from tta_core.views import View, render_views


def test_a_patchs_share_is_its_literal_part_of_the_class_token(tmp_path, photo):
    name = write_model(tmp_path / "deep", TINY | {"vision_cfg": TINY["vision_cfg"] | {"layers": 5}})
    run = explore(photo, classes=CLASSES, model=name, precision="float32", views=8)
    visual, inputs, tokens = open_clip.create_model(name).eval().visual, [], []
    for block in visual.transformer.resblocks[-4:]:
        block.ln_1.register_forward_hook(lambda _, x, y, block=block: inputs.append((block.attn, y)))
    visual.ln_post.register_forward_hook(lambda _, x, y: tokens.append(x[0] if x[0].ndim == 2 else x[0][:, 0]))
    mean, std = (torch.tensor(visual.preprocess_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    with torch.no_grad():
        output, added = visual((render_views(run.photo, run.views, 32) / 255 - mean) / std), 0
        for attention, x in inputs:
            q, k, v = (x @ attention.in_proj_weight.T + attention.in_proj_bias).unflatten(-1, (3, 4, 16)).unbind(2)
            weights = (torch.einsum("nhd,nihd->nih", q[:, 0], k) / 4).softmax(1)
            added += (weights[..., None] * v).flatten(2) @ attention.out_proj.weight.T
        scaled = (added - added.mean(-1, keepdim=True)) / tokens[0].std(1, correction=0)[:, None, None]
        shares = (scaled * visual.ln_post.weight @ visual.proj / output.norm(dim=1)[:, None, None])[:, 1:]
    expected = 100 * shares @ (run.embeddings.classes[2] - run.embeddings.classes[5])
    torch.testing.assert_close(run.patch_margins(2, 5).flatten(1), expected, atol=2e-3, rtol=5e-3)
    torch.testing.assert_close(run.embeddings.views, normalize(output), atol=1e-5, rtol=0)


@given(
    st.integers(0, 60), st.integers(0, 30), st.integers(8, 40), st.booleans(), st.sampled_from([(100, 70), (20, 14)])
)
def test_a_views_patches_land_in_its_box_unmirrored_and_keep_their_total(left, top, side, flip, cells):
    patches = torch.zeros(1, 4, 4)
    patches[0, 0, 0] = 3
    laid = Canvas([View("crop", left, top, side, side, flip)], (100, 70), 4, cells).paint(torch.ones(1), patches)
    assert laid.sum() == pytest.approx(3, abs=1e-3)
    y, x = ((laid.sum(1 - axis) @ (torch.arange(cells[1 - axis]) + 0.5)) / 3 * 100 / cells[0] for axis in (0, 1))
    assert (x, y) == pytest.approx((left + side * (0.86 if flip else 0.14), top + 0.14 * side), abs=0.03 * side + 1.3)


def test_the_map_is_the_weighted_sum_of_the_views(run):
    totals = run.patch_margins(0, 1).sum((1, 2))
    for step, row in ((0, 0), (7, 7), (None, -1)):
        picture = run.evidence("cat", rival=1, step=step)
        assert picture.shape == run.photo.size[::-1]
        assert picture.sum() == pytest.approx(float(run.trace("mta").mode_weights[row] @ totals), abs=1e-3)
    original = run.views[0]
    assert not run.evidence(0, 1, "zero-shot")[:, : original.left - 1].any()
    np.testing.assert_allclose(run.evidence("dog", "cat"), -run.evidence("cat", "dog"), atol=1e-7)


def test_the_llamas_face_speaks_for_llama_and_the_animal_beside_it_for_ram():
    run = EXAMPLES["llama"].run
    before, after = (run.evidence("llama", "ram (adult male sheep)", step=step) for step in (0, None))
    face, other = np.s_[100:170, 80:145], np.s_[80:200, 230:]
    assert before[other].sum() < 0 < before[face].max()
    assert after[face].sum() > 0.6 * np.abs(after).sum() > 3 * before[face].sum()


def test_a_saved_run_keeps_its_leading_classes(tiny, photo, tmp_path):
    run = explore(photo, classes=[f"thing {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"], model=tiny, views=8)
    save_run(run, tmp_path / "run")
    loaded, (first, second) = load_run(tmp_path / "run"), (each["index"] for each in run.top("mta", 2))
    exact = run.evidence(first, second)
    np.testing.assert_allclose(loaded.evidence(first), exact, atol=5e-3 * np.abs(exact).max())
    lacking = next(index for index in range(26) if not loaded.has_evidence(index))
    with pytest.raises(TTAError, match="only for its leading classes"):
        loaded.evidence(lacking)


def test_without_evidence_the_panel_is_coverage_and_says_so(run, tmp_path):
    old = load_run(EXAMPLES["llama"].path.parents[2] / "tests/runs/format-1.ttarun")
    for each, words in ((old, "Coverage: the photo"), (run, "does not sum to the margin")):
        save_figure(each, tmp_path / "a.txt", "mta-overview")
        assert words in (tmp_path / "a.txt").read_text()
    assert plot(old, "evidence").layout.images == plot(old, "photo").layout.images
    for each in (old, explore_embeddings(run.embeddings.views, run.embeddings.classes)):
        with pytest.raises(TTAError, match="no evidence"):
            each.evidence(0)


def test_an_evaluation_does_not_pay_for_it(tiny, photo, tmp_path, monkeypatch):
    for name in ("cat", "dog"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        photo.save(tmp_path / "photos" / name / "a.png")
    monkeypatch.delattr(Model, "embed_with_shares")
    assert evaluate(tmp_path / "photos", tmp_path / "out", methods=["tnt"], model=tiny, views=8)["images"] == 2


def test_the_noises_shift_is_the_change_in_the_tuning_views_evidence(run, tiny):
    trace = run.trace("tnt")
    pixels, (gained, lost) = (
        render_views(run.photo, run.views, 32)[trace.selected_views],
        trace.shifted_classes.tolist(),
    )
    noisy = tiny.embed_with_shares(pixels, trace.noise[-1])[1].float()
    margins = 100 * noisy @ (run.embeddings.classes[gained] - run.embeddings.classes[lost])
    expected = margins - run.patch_margins(gained, lost)[trace.selected_views]
    torch.testing.assert_close(trace.evidence_shift, expected, atol=5e-3, rtol=0)
    assert expected.abs().max() > 0.01
