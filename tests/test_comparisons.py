"""Each method beside a plain, literal implementation of its definition."""

from collections import Counter

import open_clip
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, normalize

from tests.conftest import CLASSES, write_model
from tests.test_mta import CLASSES as T
from tests.test_mta import VIEWS
from tta_core import MTASettings, explore, load_model, solve_mta
from tta_core.inputs.classes import ensemble_templates, prompts
from tta_core.inputs.prompt_file import Prompt, pack_prompt
from tta_core.methods.built_in import BUILT_IN
from tta_core.methods.common import Embeddings
from tta_core.methods.rlcf import RLCF
from tta_core.methods.running import solve
from tta_core.views import render_views


def by_confidence(logits):
    return torch.special.entr(logits.softmax(1)).sum(1).argsort(stable=True)


@pytest.mark.parametrize("f", VIEWS)
def test_mean(f):
    average = sum(f) / len(f)
    torch.testing.assert_close(
        solve(BUILT_IN["mean"], Embeddings(f, T, 100)).logits, 100 * T @ (average / average.norm()), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("f", VIEWS)
def test_threshold(f):
    chosen = by_confidence(100 * f @ T.T)[:6]
    h2 = (torch.cdist(f, f) ** 2).sort().values[:, 1:19].mean(1)
    m = f[0]
    for _ in range(25):
        m = normalize(sum(torch.exp(-((f[p] - m) ** 2).sum() / h2[p]) * f[p] for p in chosen), dim=0)
    torch.testing.assert_close(
        solve(BUILT_IN["threshold"], Embeddings(f, T, 100)).logits, 100 * T @ m, atol=2e-3, rtol=0
    )


@given(st.integers(0, 10_000), st.integers(8, 64))
def test_zero(seed, count):
    f, t = (
        normalize(torch.randn(rows, 300, generator=torch.Generator().manual_seed(seed + rows))) for rows in (count, 4)
    )
    logits = 30 * f @ t.T
    ballots = [int(logits[view].argmax()) for view in by_confidence(logits)]
    voters = int(0.3 * count + 1e-9)
    tally = Counter(ballots[:voters])
    tied = {answer for answer, votes in tally.items() if votes == max(tally.values())}
    expected = next(answer for answer in ballots[voters:] + ballots if answer in tied)
    trace = solve(BUILT_IN["zero"], Embeddings(f, t, 30))
    assert trace.answer == expected
    assert trace.scores[expected].item() == pytest.approx(tally[expected] / voters, abs=1e-4)


def soft_classes(clip, context, names):
    """As CoOp's code does it: all 77 positions of every prompt."""
    tokens = open_clip.tokenize([f"{'X ' * len(context)}{name.replace('_', ' ')}." for name in names])
    x = clip.token_embedding(tokens)
    x = torch.cat([x[:, :1], context.expand(len(names), -1, -1), x[:, 1 + len(context) :]], 1)
    x = clip.ln_final(clip.transformer(x + clip.positional_embedding, attn_mask=clip.attn_mask))
    return normalize(x[torch.arange(len(names)), tokens.argmax(1)] @ clip.text_projection)


def plainly_tuned(clip, context, f, loss, steps, **optimiser):
    context = context.detach().clone().requires_grad_()
    adam = torch.optim.AdamW([context], **optimiser)
    selected = by_confidence(100 * f @ soft_classes(clip, context, CLASSES).T)[: len(f) // 10]
    for _ in range(steps):
        adam.zero_grad()
        loss(100 * f[selected] @ soft_classes(clip, context, CLASSES).T, selected).backward()
        adam.step()
    return (100 * soft_classes(clip, context, CLASSES) @ f[0]).detach()


@pytest.fixture(scope="module")
def clip(tiny_name):
    return open_clip.create_model(tiny_name).eval().requires_grad_(False)


@pytest.fixture(params=[None, 4, 16], ids=["words", "coop-4", "coop-16"])
def start(request, clip, tmp_path):
    """The first context, and the options that give it."""
    if request.param is None:
        return clip.token_embedding(open_clip.tokenize("a photo of a")[0, 1:5]), {}
    context = 0.02 * torch.randn(request.param, 32, generator=torch.Generator().manual_seed(0))
    (tmp_path / "prompt").write_bytes(pack_prompt(Prompt(context)))
    return context, {"coop": tmp_path / "prompt"}


def test_tpt(tiny, clip, photo, start):
    context, options = start
    run = explore(photo, methods=["tpt"], classes=CLASSES, model=tiny, **options)
    torch.testing.assert_close(run.embeddings.classes, soft_classes(clip, context, CLASSES), atol=1e-4, rtol=0)

    def loss(logits, views):
        return torch.special.entr(logits.softmax(1).mean(0)).sum()

    expected = plainly_tuned(clip, context, run.embeddings.views, loss, 1, lr=5e-3)
    torch.testing.assert_close(run.trace("tpt").logits, expected, atol=2e-2, rtol=0)
    assert (expected - run.trace("zero-shot").logits).abs().max() > 0.5


def test_rlcf(tiny, clip, photo, start, tmp_path, monkeypatch):
    context, options = start
    judge_name = write_model(tmp_path / "judge", seed=3)
    monkeypatch.setattr(RLCF, "helper", judge_name)
    run = explore(photo, methods=["rlcf"], classes=CLASSES, model=tiny, **options)
    judge = load_model(judge_name, precision="float32")
    cosines = (
        judge.encode_images(render_views(run.photo, run.views, 32))
        @ judge.encode_texts(prompts(CLASSES, "a photo of a {}.")).T
    )

    def loss(logits, views):
        terms = []
        for row, view in zip(logits, views, strict=True):
            top = row.topk(3).indices
            rewards = (2.5 * cosines[view, top].cpu()).clamp(min=0)
            terms += [(reward - rewards.mean()) * cross_entropy(row, k) for reward, k in zip(rewards, top, strict=True)]
        return sum(terms) / len(terms)

    expected = plainly_tuned(clip, context, run.embeddings.views, loss, 3, lr=7e-3, weight_decay=5e-4)
    torch.testing.assert_close(run.trace("rlcf").logits, expected, atol=5e-2, rtol=0)
    assert (expected - run.trace("zero-shot").logits).abs().max() > 0.5


@pytest.mark.parametrize("preset", ["released", "appendix"])
def test_the_ensemble_is_a_vote_of_80_solves(tiny, photo, preset):
    settings = MTASettings(preset=preset)
    run = explore(
        photo, methods=["mta", "mean", "tpt"], classes=CLASSES, model=tiny, views=16, ensemble=True, mta=settings
    )
    each = [tiny.encode_texts(prompts(CLASSES, template)) for template in ensemble_templates()]
    alone = torch.stack([solve_mta(run.embeddings.views, t.half(), settings=settings).scores for t in each])
    tally = Counter(alone.argmax(1).tolist())
    assert len(tally) > 1
    assert run.trace("mta").ballots.tolist() == alone.argmax(1).tolist()
    assert run.trace("mta").answer == max(tally, key=lambda answer: (tally[answer], alone.mean(0)[answer]))
    torch.testing.assert_close(run.embeddings.classes, normalize(sum(each)), atol=1e-3, rtol=0)
    assert run.summary()["results"]["mta"]["score"] == "vote share"


@pytest.mark.real
def test_every_method_runs_on_the_real_weights_and_leaves_them_alone(photo):
    model, names = load_model(), ["cat", "dog", "rocket", "espresso"]
    pixels = torch.rand(2, 3, 224, 224)
    before = model.encode_texts(names), model.encode_images(pixels)
    first, second = (explore(photo, methods=methods, classes=names, views=10) for methods in (BUILT_IN, ["tpt"]))
    assert {name: first.top(name)[0]["name"] for name in BUILT_IN} == dict.fromkeys(BUILT_IN, "cat")
    assert all(trace.view_weights(10).sum().item() == pytest.approx(1) for trace in first.traces.values())
    assert torch.equal(first.trace("tpt").logits, second.trace("tpt").logits)
    assert all(map(torch.equal, before, (model.encode_texts(names), model.encode_images(pixels))))
