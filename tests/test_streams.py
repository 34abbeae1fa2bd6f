import json
import math

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from tests.conftest import ROOT
from tta_core import TDA, Method, Step, StreamStep, TTAError, evaluate, explore, solve_tda
from tta_core.cli import main
from tta_core.evaluation import tables
from tta_core.methods.common import Embeddings
from tta_core.methods.streams import streaming
from tta_core.ui.results import Evaluation


def embeddings_folder(root, images=60, views=10, classes=6, seed=0):
    """Class by class, and noisy enough that methods disagree."""
    generator = np.random.default_rng(seed)
    t = 5 + generator.normal(size=(classes, 16))
    labels = np.sort(np.arange(images) % classes)
    f = t[labels, None] + 1.5 * generator.normal(size=(images, 1, 16)) + generator.normal(size=(images, views, 16))
    root.mkdir(exist_ok=True)
    for name, array in ("view_embeddings", f), ("class_embeddings", t), ("labels", labels):
        np.save(root / name, array)
    return f, t, labels


def streamed(out, seed):
    (path,) = (out / "streams").glob(f"*-{seed}.jsonl")
    return list(map(json.loads, path.read_text().splitlines()))


def test_tda_matches_its_authors_code():
    reference = np.load(ROOT / "tests/reference/tda.npz")
    logits = solve_tda(reference["view_embeddings"], reference["class_embeddings"])
    np.testing.assert_allclose(logits, reference["logits"], atol=2e-3, rtol=0)


def literal_tda(views, t):
    positive, negative = {}, {}
    for f in views:
        s = (100 * f @ t.T).softmax(1)
        chosen = torch.special.entr(s).sum(1).argsort()[: max(1, len(f) // 10)]
        f, p = f[chosen].mean(0), s[chosen].mean(0)
        z, h = 100 * t @ f, torch.special.entr(p).sum().item()
        guess = int(z.argmax())
        positive[guess] = sorted([*positive.get(guess, []), (h, f)], key=lambda x: x[0])[:3]
        if 0.2 < h / math.log2(len(t)) < 0.5:
            negative[guess] = sorted([*negative.get(guess, []), (h, f, p)], key=lambda x: x[0])[:2]
        for k, kept in positive.items():
            z[k] += sum(2 * torch.exp(-5 * (1 - f @ g)) for _, g in kept)
        yield z - sum(0.117 * torch.exp(f @ g - 1) * (q > 0.03) for kept in negative.values() for _, g, q in kept)


@pytest.mark.parametrize("seed", range(3))
def test_tda_on_many_views_is_its_definition(tmp_path, seed):
    f, t, _ = embeddings_folder(tmp_path, views=10 * (seed + 1), seed=seed)
    f, t = (normalize(torch.tensor(each).float(), dim=-1) for each in (f, t))
    torch.testing.assert_close(solve_tda(f, t), torch.stack(list(literal_tda(f, t))), atol=2e-3, rtol=0)


def test_a_sway_accounts_for_what_the_caches_added(tmp_path):
    f, t, _ = embeddings_folder(tmp_path, images=8, views=1)
    f, t = (normalize(torch.tensor(each).float(), dim=-1) for each in (f, t))
    for views, (trace, step) in zip(f, streaming(TDA(), (Embeddings(x, t, 100) for x in f)), strict=True):
        added = (trace.logits - 100 * t @ views[0]).tolist()
        assert sum(step.sway.values()) == pytest.approx(added[trace.answer] - added[step.against], abs=1e-3)


class Counting(Method):
    """Answers with the number of images that it has seen, up to five."""

    def stream(self, images):
        for seen, image in enumerate(images):
            image.views.zero_()
            yield Step(logits=torch.eye(6)[min(seen, 5)])


def test_a_stream_is_shuffled_by_the_seed_and_starts_empty_for_each(tmp_path):
    embeddings_folder(tmp_path / "data")
    report = evaluate(tmp_path / "data", tmp_path / "out", methods=[Counting, "mean"], seeds=2)
    first, second = (streamed(tmp_path / "out", seed) for seed in (0, 1))
    for lines in first, second:
        assert [each["methods"]["counting"]["top"][0] for each in lines[:7]] == [0, 1, 2, 3, 4, 5, 5]
        assert sorted(int(each["image"]) for each in lines) == list(range(60))
        assert np.mean(np.diff([each["label"] for each in lines]) == 0) < 0.4
    assert [each["image"] for each in first] != [each["image"] for each in second]
    assert [(key, row["stream"]) for key, row in report["results"].items()][1:] == [("mean", False), ("counting", True)]
    assert tables.cells(report)[-1][0] == "Counting †"
    assert "\\hline\nCounting $^\\dagger$" in (tmp_path / "out/report.tex").read_text()


def test_a_stream_is_never_resumed_in_its_middle_or_joined_by_a_late_image(tmp_path):
    def stop(progress):
        if progress.stage.startswith("Streaming") and progress.done == 30:
            raise KeyboardInterrupt

    f, t, _ = embeddings_folder(tmp_path / "data")
    np.save(tmp_path / "data/view_embeddings", np.where(np.arange(60)[:, None, None] == 7, np.nan, f))
    with pytest.raises(KeyboardInterrupt):
        evaluate(tmp_path / "data", tmp_path / "out", methods=["tda"], on_progress=stop)
    assert list(evaluate(tmp_path / "data", tmp_path / "out", methods=["tda"])["unreadable"]) == ["7"]
    np.save(tmp_path / "data/view_embeddings", f)
    assert evaluate(tmp_path / "data", tmp_path / "out", methods=["tda"])["results"]["tda"]["images"] == 60
    lines = streamed(tmp_path / "out", 0)
    expected = solve_tda(f[[int(each["image"]) for each in lines]], t).softmax(1).amax(1)
    assert [each["methods"]["tda"]["confidence"] for each in lines] == pytest.approx(expected.tolist(), abs=1e-4)


def test_results_show_the_stream_and_what_swayed_a_photo(tmp_path):
    embeddings_folder(tmp_path / "data")
    report = evaluate(tmp_path / "data", tmp_path / "out", methods=["tda"], seeds=2)
    page = Evaluation(tmp_path / "out").page
    lines = page["charts"][0]["figures"]["dark"]["data"]
    assert [line["y"][-1] for line in lines] == [row["top1"] for row in report["results"].values()]
    fixed = page["galleries"]["tda"]["fixed"]
    assert fixed["count"] == report["results"]["tda"]["fixed"] > 0
    assert all(photo["sway"]["photos"] for photo in fixed["photos"])
    assert (page["has_photos"], page["galleries"]["tda"]["opens"]) == (False, False)


ANSWER = Step(logits=torch.zeros(2))


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (lambda self, images: [ANSWER for _ in images], "before it had answered"),
        (lambda self, images: (ANSWER for _ in images for _ in range(2)), "more than one Step"),
        (lambda self, images: [next(images) and ANSWER], "stopped before"),
        (lambda self, images: (Step(logits=torch.zeros(3)) for _ in images), "shape"),
        (lambda self, images: (StreamStep(logits=torch.zeros(2), sway={1: 2}) for _ in images), "sway"),
        (lambda self, images: (1 / 0 for _ in images), "ZeroDivisionError at line .* of test_streams.py"),
    ],
)
def test_a_mistake_in_a_stream_is_named(stream, message):
    with pytest.raises(TTAError, match=f"The method faulty .*{message}"):
        list(
            streaming(type("Faulty", (Method,), {"stream": stream})(), [Embeddings(torch.eye(2), torch.eye(2), 1)] * 3)
        )


def test_one_photo_is_no_stream(photo, tiny, capsys):
    for method in "tda", TDA(), Counting():
        with pytest.raises(TTAError, match="only `evaluate` can run it"):
            explore(photo, methods=[method], model=tiny)
    stored = str(ROOT / "tests/runs/format-2.ttarun")
    for command in ["run", "unread.png"], [], ["figure", stored, "-o", "unwritten.csv"]:
        for method in "tda", "tda,alpha=1":
            assert main([*command, "--method", method]) == 1
            assert "only `evaluate` can run it" in capsys.readouterr().err
