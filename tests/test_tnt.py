import json
from dataclasses import replace

import numpy as np
import open_clip
import pytest
import torch
from torch.nn.functional import normalize

from tests.conftest import ROOT
from tta_core import TNTSettings, TTAError, load_model
from tta_core.inputs.classes import prompts
from tta_core.methods.common import Embeddings
from tta_core.methods.encoder import Encoder
from tta_core.methods.running import running
from tta_core.methods.tnt import TNT, first_noise, tnt_step, vote
from tta_core.methods.tnt_trace import TNTTrace
from tta_core.model import loading
from tta_core.model.clip import Model
from tta_core.views import View, ViewSettings, draw_views, render_views

REFERENCE = json.loads((ROOT / "tests/reference/tnt.json").read_text())


def traces(embeddings, settings, *tools):
    events = running(TNT(**settings.flat()), embeddings, Encoder(*tools))
    return [event for event in events if isinstance(event, TNTTrace)]


@pytest.fixture(scope="module")
def reference(real, photo):
    views = [draw_views(photo.size, ViewSettings())[0], *(View("crop", **crop) for crop in REFERENCE["crops"])]
    pixels = render_views(photo, views, 224)
    classes = real.encode_texts(prompts(REFERENCE["classes"], REFERENCE["template"]))
    return pixels, Embeddings(real.encode_images(pixels), classes, real.logit_scale)


@pytest.mark.real
@pytest.mark.parametrize(("preset", "key"), [("released", "alpha=0.1,beta=1"), ("appendix", "alpha=0.1,beta=0.1")])
def test_matches_the_reference_run(real, reference, preset, key):
    pixels, embeddings = reference
    np.testing.assert_allclose(embeddings.logits(embeddings.views[0]), REFERENCE["zero_shot_logits"], atol=1e-3, rtol=0)
    method = TNT(**TNTSettings.preset(preset, steps=3).flat())
    events = running(method, embeddings, Encoder(real, pixels))
    trace = next(each for each in events if isinstance(each, TNTTrace) and each.steps == 3)
    assert trace.selected_views.tolist() == REFERENCE["selected_views"]
    for step, expected in enumerate(REFERENCE["losses_by_step"][key]):
        measured = {"entropy": trace.entropy[step].item(), "consistency": trace.consistency[step].item()}
        assert measured == pytest.approx(expected, abs=2e-2 if step else 1e-3)


@pytest.mark.real
def test_sixteen_bit_gradients_point_the_same_way(photo):
    """On the smaller ViT, since many CPUs only emulate these."""
    with loading._SkipRandomWeights():
        clip = open_clip.create_model("ViT-B-32-quickgelu", "openai")
    real, *reduced = (
        Model("B/32", clip, open_clip.SimpleTokenizer(), torch.device("cpu"), each)
        for each in (torch.float32, torch.bfloat16, torch.float16)
    )
    pixels, start = render_views(photo, draw_views(photo.size, ViewSettings())[:2], 224), torch.zeros(3, 224, 224)
    classes = real.encode_texts(prompts(REFERENCE["classes"], REFERENCE["template"]))
    embeddings = Embeddings(real.encode_images(pixels), classes, real.logit_scale)
    exact = tnt_step(embeddings, TNTSettings(), real, pixels, start).noise
    for model in reduced:
        rough = tnt_step(embeddings, TNTSettings(), model, pixels, start).noise
        assert (rough == 0).float().mean() < 0.01  # nothing underflowed
        assert (rough == exact).float().mean() > 0.9


def test_equals_back_propagating_through_every_view(tiny, tiny_name, run):
    clip = open_clip.create_model(tiny_name).eval()
    mean, std = (torch.tensor(clip.visual.preprocess_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    x, t, trace = render_views(run.photo, run.views, 32) / 255, run.embeddings.classes, run.trace("tnt")

    def encode(noise):
        f = normalize(clip.encode_image(((x + noise).clamp(0, 1) - mean) / std))
        s = (100 * f @ t.T).softmax(1)
        return f, s, torch.special.entr(s).sum(1).argsort()[:6]

    selected = encode(trace.noise[0])[2]
    assert selected.tolist() == trace.selected_views.tolist()
    for step in range(3):
        noise = trace.noise[step].clone().requires_grad_()
        f, s, _ = encode(noise)
        loss = 0.1 * torch.special.entr(s[selected].mean(0)).sum() + 0.1 * torch.pdist(f[selected]).mean()
        loss.backward()
        expected = (noise - 0.001 * noise.grad.sign()).clamp(-1 / 255, 1 / 255)
        assert trace.loss[step].item() == pytest.approx(loss.item(), abs=1e-5)
        assert torch.isclose(trace.noise[step + 1], expected).float().mean() > 0.999
    for noise, votes in ((trace.noise[-1], trace.votes), (0, trace.control_votes)):
        f, _, voters = encode(noise)
        torch.testing.assert_close(votes, (f[voters] @ t.T / 9e-4).softmax(1).mean(0), atol=1e-3, rtol=0)


def test_yields_each_step_as_it_comes_and_the_answer_last(tiny, run):
    steps = traces(run.embeddings, TNTSettings(steps=4), tiny, render_views(run.photo, run.views, 32), 0)
    assert [(trace.steps, trace.finished) for trace in steps] == [
        (0, False),
        (1, False),
        (2, False),
        (3, False),
        (4, False),
        (4, True),
    ]
    assert torch.equal(steps[1].noise, steps[-1].noise[:2])
    assert steps[-1].noise.abs().max() <= 1 / 255 + 1e-9


def test_works_where_the_caller_has_turned_gradients_off(tiny, run):
    with torch.no_grad():
        trace = traces(run.embeddings, run.recipe.methods["tnt"], tiny, render_views(run.photo, run.views, 32), 0)[-1]
    assert torch.equal(trace.noise, run.trace("tnt").noise)


def test_the_first_noise_lies_on_the_bound():
    assert (first_noise((3, 224, 224), 1 / 255, seed=0).abs() == torch.tensor(1 / 255)).float().mean() > 0.99


def test_temperature_zero_is_a_plain_vote(run):
    voters, shares = vote(run.embeddings, run.embeddings.views, 5, 0.0)
    tops = run.view_probabilities[voters].argmax(1)
    torch.testing.assert_close(shares, torch.bincount(tops, minlength=len(shares)) / 5)


def test_more_voters_than_views_is_refused(tiny_name, run):
    pixels = render_views(run.photo, run.views, 32)
    with pytest.raises(TTAError, match="more views than there are"):
        traces(run.embeddings, replace(run.recipe.methods["tnt"], voting_views=17), load_model(tiny_name), pixels, 0)
