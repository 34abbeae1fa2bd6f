"""One folder takes many questions, and answers each as a fresh folder would."""

import json
import random
import shutil
import subprocess
import sys
from functools import partial

import pytest
import torch

from tests.conftest import CLASSES, PHOTOS, ROOT
from tests.own_methods import Brighten, Sharpen
from tta_core import TTAError, evaluate, explore, load_image
from tta_core.cli import main
from tta_core.evaluation import tables
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.store import Store
from tta_core.model.clip import Model


def small_folder(root, classes=CLASSES[:3], count=3):
    photos = [load_image(path).resize((64, 48)) for path in sorted(PHOTOS.iterdir())[:count]]
    for place, name in enumerate(classes):
        (root / name).mkdir(parents=True)
        for number, photo in enumerate(photos):
            photo.rotate(90 * place).save(root / name / f"{number}.png")
    return root


def numbers(report, keys=None):
    """What neither the clock nor the table's other rows can change."""
    names = ("top1", "top1_std", "top5", "ece", "gain", "fixed", "broke", "p", "images")
    rows = report["results"]
    return [pytest.approx([rows[key][name] for name in names], abs=0.011) for key in keys or rows]


def same_rows(report, fresh):
    return [each.expected for each in numbers(report, fresh["results"])] == numbers(fresh)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return small_folder(tmp_path_factory.mktemp("photos"))


@pytest.fixture
def go(photos, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("tta_core.evaluation.report_files.pdf_of", lambda *arguments: b"")
    return partial(evaluate, folder=photos, out=tmp_path / "out", methods=["mean"], model=tiny, views=8)


@pytest.fixture
def encoded(monkeypatch):
    """The size of each batch that has gone through the image tower."""
    sizes, embed = [], Model.embed_batch
    monkeypatch.setattr(
        Model, "embed_batch", lambda self, x, *rest, **how: sizes.append(len(x)) or embed(self, x, *rest, **how)
    )
    return sizes


def test_embeddings_are_stored_without_loss_and_their_size_is_said_first(go, photos, tiny, tmp_path, capsys):
    said = []
    go(views=512, limit=3, on_progress=lambda progress: said.append(capsys.readouterr().err))
    assert "take 0.2 MB" in said[0]  # 3 × 512 × 32 floats
    record = next(ResultsFolder.open(tmp_path / "out").records())
    run = explore(photos / record["image"], methods=[], classes=CLASSES, model=tiny, views=512)
    assert torch.equal(Store(tmp_path / "out").views(record["image"], run.recipe.views).views, run.embeddings.views)


def test_the_flag_stores_none_and_a_small_disk_is_refused(go, tmp_path, monkeypatch, encoded):
    usage = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(TTAError, match="Make room, or add --no-keep-embeddings"):
        go()
    shutil.rmtree(tmp_path / "out")
    with pytest.raises(TTAError, match="TDA runs over the stored embeddings"):
        go(keep_embeddings=False, methods=["tda"])
    assert go(keep_embeddings=False, vary={"views": [2, 8]})["images"] == 9
    assert (sum(encoded), list((tmp_path / "out").rglob("*.safetensors"))) == (9 * 8, [])


@pytest.mark.parametrize(
    ("change", "views", "earlier"),
    [
        ({"methods": ["zero", Sharpen()]}, 0, {"mean": "Mean"}),
        ({"template": "art of {}"}, 0, {"mean-template-a-photo-of-a": "Mean (prompt “a photo of a {}.”)"}),
        ({"classes": CLASSES}, 0, {}),
        ({"views": 3}, 0, {"mean-views-8": "Mean (N = 8)"}),
        ({"views": 12}, 9 * 4, {"mean-views-8": "Mean (N = 8)"}),
        ({"limit": 4}, 0, {}),
        ({"corruption": "contrast"}, 9 * 8, {"mean-corruption-none": "Mean (corruption none)"}),
    ],
)
def test_a_variant_encodes_only_what_it_lacks_and_earlier_rows_stay(go, tmp_path, encoded, change, views, earlier):
    first = go()
    encoded.clear()
    second = go(**change)
    assert sum(encoded) == views
    fresh = go(out=tmp_path / "fresh", **change)
    assert same_rows(second, fresh)
    assert earlier.items() <= second["labels"].items()
    (kept,) = [key for key in second["results"] if key.startswith("mean") and key not in fresh["results"]]
    assert second["results"][kept] == first["results"]["mean"] | {"baseline": second["results"][kept]["baseline"]}


def test_more_images_and_seeds_grow_a_row(go, tmp_path, encoded):
    go(methods=["mean", "zero"], limit=4)
    grown = go(seeds=2)
    assert sum(encoded) == 9 * 2 * 8
    assert list(grown["labels"].values()) == ["Zero-shot", "Mean", "ZERO (1 seed, 4 images)"]
    assert [line[-1] for line in tables.cells(grown)] == ["Images", "9", "9", "4"]
    assert same_rows(grown, go(out=tmp_path / "fresh", seeds=2))


def test_a_methods_plain_name_is_always_the_row_just_asked_for(go, tmp_path):
    usual, other = go(methods=["mta"]), go(methods=["mta"], mta_lambda_entropy=100)
    assert list(other["labels"].values())[-2:] == ["MTA (λ_y = 0.2)", "MTA (λ_y = 100)"]
    assert other["results"]["mta-lambda-entropy-0.2"]["ece"] == usual["results"]["mta"]["ece"]
    assert other["results"]["mta"]["ece"] != usual["results"]["mta"]["ece"]
    assert (tmp_path / "out/sweep-mta-lambda-entropy-0.2.csv").exists()
    assert same_rows(go(methods=["mta"]), usual)
    assert not (tmp_path / "out/sweep-mta-lambda-entropy-0.2.csv").exists()


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_questions_and_interruptions_gives_fresh_results(go, tmp_path, seed):
    def stop(progress):
        if progress.done >= 2:
            raise KeyboardInterrupt

    choose = random.Random(seed).choice
    for number in range(5):
        asked = {
            "views": choose([1, 4, 6]),
            "seeds": choose([1, 2]),
            "seed": choose([0, 1]),
            "limit": choose([4, None]),
        }
        asked |= {"methods": choose([["tda"], ["mean", Sharpen(rounds=2)], [Sharpen()]])}
        asked |= choose([{}, {"flip": "off"}, {"classes": CLASSES}])
        if choose([True, False]):
            try:
                go(on_progress=stop, **asked)
            except KeyboardInterrupt:
                continue
        assert same_rows(go(**asked), go(out=tmp_path / str(number), **asked))


def test_quick_methods_need_neither_the_photos_nor_the_model(photos, tiny_name, tmp_path, monkeypatch, capsys):
    copied, out = shutil.copytree(photos, tmp_path / "photos"), tmp_path / "out"
    (copied / "cat/broken.jpg").write_bytes(b"no")
    options = {"model": tiny_name, "precision": "float32", "views": 4, "seeds": 2}
    evaluate(copied, out, methods=[], **options)
    fresh = evaluate(copied, tmp_path / "fresh", methods=["zero", "tda"], **options)
    listed = evaluate(copied, tmp_path / "listed", methods=["mean"], classes=CLASSES, **options)
    shutil.rmtree(copied)
    with monkeypatch.context() as patch:
        patch.setattr("tta_core.evaluation.encoders.load_engine", None)
        assert main(["evaluate", "--out", str(out), "--method=zero", "--method=tda", "--json"]) == 0
        stored = json.loads(capsys.readouterr().out)
        assert same_rows(stored, fresh)
        assert stored["unreadable"] == fresh["unreadable"]
        for lacking in ({"views": 8}, {"methods": [Brighten()]}):
            with pytest.raises(TTAError, match="needs the images"):
                evaluate(None, out, **lacking)
    again = evaluate(None, out, methods=["mean"], classes=CLASSES)
    assert same_rows(again, listed)
    assert again["class_count"] == len(CLASSES)


def test_a_damaged_or_outdated_embedding_is_made_again(go, photos, tmp_path, encoded):
    copied = shutil.copytree(photos, tmp_path / "photos")
    go(folder=copied)
    first, second = sorted((tmp_path / "out/embeddings").glob("*/*"))[:2]
    first.write_bytes(first.read_bytes()[:-64] + bytes(64))
    second.write_bytes(b"")
    encoded.clear()
    assert go(folder=copied, methods=["zero"])["images"] == 9
    assert sum(encoded) == 2 * 8
    (tmp_path / "out/results.jsonl").unlink()  # as if each kill had come between an image's embeddings and its line
    shutil.copy(copied / "cat/1.png", copied / "dog/0.png")
    assert same_rows(go(folder=copied), go(folder=copied, out=tmp_path / "fresh"))


def test_another_model_is_refused_and_changes_nothing(go, tiny, tmp_path, monkeypatch):
    go()
    before = (tmp_path / "out/evaluation.json").read_bytes()
    for name, value, words in (("text_checksum", 1, "other weights"), ("precision", "float16", "another precision")):
        with monkeypatch.context() as patch:
            patch.setattr(tiny, name, value)
            with pytest.raises(TTAError, match=words):
                go(methods=["zero"])
    assert (tmp_path / "out/evaluation.json").read_bytes() == before


def test_two_processes_share_one_evaluation(go, photos, tiny_name, tmp_path):
    def stop(progress):
        if progress.done == 2:
            raise KeyboardInterrupt

    (tmp_path / "whose.py").write_text(
        "import os\nfrom tta_core import Method, Step\n\nclass Whose(Method):\n    def solve(self, embeddings):\n"
        "        yield Step(logits=[float(k == int(os.environ['RANK'])) for k in range(3)])\n"
    )
    with pytest.raises(KeyboardInterrupt):
        go(seeds=2, on_progress=stop)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    flags = ["--method=mean", "--method=tda", f"--method={tmp_path / 'whose.py'}:Whose", "--views=8", "--seeds=2"]
    flags += [f"--model={tiny_name}", "--precision=float32", "--device=cpu", f"--out={tmp_path / 'out'}", "--json"]
    printed = subprocess.check_output(
        [*torchrun, "--local-addr=127.0.0.1", ROOT / "app.py", "evaluate", photos, *flags]
    )
    assert same_rows(json.loads(printed), go(out=tmp_path / "fresh", methods=["mean", "tda"], seeds=2))
    answers = [each["methods"].get("whose") for each in ResultsFolder.open(tmp_path / "out").records()]
    assert sorted(answer["top"][0] for answer in answers if answer) == [0] * 10 + [1] * 8
    assert [path.name for path in (tmp_path / "out").glob("*.jsonl")] == ["results.jsonl"]


def test_the_parts_that_killed_processes_leave_count_once(go, tmp_path, encoded):
    whole, lines = go(methods=["mta"]), tmp_path / "out/results.jsonl"
    written = lines.read_bytes().splitlines(keepends=True)
    lines.write_bytes(b"".join(written[:5]))
    (tmp_path / "out/results-part-1.jsonl").write_bytes(b"".join(written[3:])[:-9])
    encoded.clear()
    resumed = go(methods=["mta"])
    assert same_rows(resumed, whole)
    assert (resumed["sweeps"], encoded) == (whole["sweeps"], [])
