import csv
import json
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.stats import binomtest

from tests.conftest import CLASSES, PHOTOS, ROOT
from tta_core import MTASettings, TTAError, evaluate, explore, load_image
from tta_core.cli import main
from tta_core.evaluation import report
from tta_core.evaluation.results import Results
from tta_core.inputs.classes import IMAGENET, class_names
from tta_core.inputs.folders import read_folder
from tta_core.model.clip import Model

METHODS = ["mta", "zero", "tnt"]


def make(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(b"not decoded")
    return root


def labelled_folder(root):
    photos = [load_image(path).resize((96, 72)) for path in sorted(PHOTOS.iterdir())]
    for place, name in enumerate(CLASSES[:4]):
        (root / name).mkdir(parents=True)
        for number, photo in enumerate(photos):
            photo.rotate(90 * place).save(root / name / f"{number}.png")
    return make(root, "cat/broken.jpg", "cat/.DS_Store")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="module")
def finished(folder, tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return out, evaluate(folder, out, methods=METHODS, model=tiny, views=16, seeds=2)


def untimed(out):
    return [
        (
            each["image"],
            each["seed"],
            each.get("sweeps"),
            {name: (one["top"], one["confidence"]) for name, one in each.get("methods", {}).items()},
        )
        for each in Results.open(out).records()
    ]


def names_by_image(data):
    return {image: class_names(data.classes)[label] for image, label in data.images.items()}


class TestLayouts:
    def test_words_with_stray_files(self, tmp_path):
        strays = ".DS_Store", "README.txt", "red_fox/Thumbs.db", "red_fox/._a.jpg", "__MACOSX/cat/b.jpg", ".cache/c.jpg"
        data = read_folder(make(tmp_path, "red_fox/a.JPG", "espresso/deep/b.heic", *strays))
        assert names_by_image(data) == {"espresso/deep/b.heic": "espresso", "red_fox/a.JPG": "red_fox"}
        assert list(read_folder(tmp_path, IMAGENET).images.values()) == [967, 277]

    @pytest.mark.parametrize("folders", [("n03773504", "n04008634", "n07920052"), ("657", "744", "967")])
    def test_wordnet_ids_and_numbers(self, tmp_path, folders):
        make(tmp_path, *(f"{name}/a.jpeg" for name in folders))
        assert read_folder(tmp_path).classes == ("missile", "missile", "espresso")
        assert list(read_folder(tmp_path).images.values()) == [0, 1, 2]
        assert list(read_folder(tmp_path, IMAGENET).images.values()) == [657, 744, 967]

    def test_numbers_go_by_value_and_can_index_a_list(self, tmp_path):
        make(tmp_path, "2/a.png", "10/a.png")
        assert names_by_image(read_folder(tmp_path)) == {"10/a.png": "brambling", "2/a.png": "great white shark"}
        assert names_by_image(read_folder(tmp_path, tuple("abcdefghij"))) == {"10/a.png": "j", "2/a.png": "b"}
        assert names_by_image(read_folder(tmp_path, ("10", "2"))) == {"10/a.png": "10", "2/a.png": "2"}
        make(tmp_path, "0/a.png")
        assert names_by_image(read_folder(tmp_path, tuple("abcdefghijk")))["2/a.png"] == "c"

    def test_no_image_is_dropped_unmentioned(self, tmp_path):
        data = read_folder(make(tmp_path, "cat/no extension", "dog/a.ppm", "dog/notes.txt", "loose.jpg"))
        assert list(data.images) == ["cat/no extension", "dog/a.ppm"]
        assert "less 1 outside" in data.layout

    def test_a_coop_split(self, tmp_path):
        make(
            tmp_path,
            "101_ObjectCategories/Faces/1.jpg",
            "101_ObjectCategories/Faces/2.jpg",
            "101_ObjectCategories/ant/1.jpg",
        )
        split = {"train": [["Faces/2.jpg", 0, "face"]], "test": [["Faces/1.jpg", 0, "face"], ["ant/1.jpg", 1, "ant"]]}
        (tmp_path / "split_zhou_Caltech101.json").write_text(json.dumps(split))
        for path in (tmp_path, tmp_path / "split_zhou_Caltech101.json"):
            assert names_by_image(read_folder(path)) == {"Faces/1.jpg": "face", "ant/1.jpg": "ant"}
            assert read_folder(path).root.name == "101_ObjectCategories"

    @pytest.mark.parametrize(
        ("paths", "classes", "message"),
        [
            (["a.jpg"], None, "one folder for each class"),
            (["train/cat/a.jpg", "test/cat/a.jpg"], None, "not classes"),
            (["n07920052/a.jpg", "n99999999/a.jpg"], None, "n99999999 is not one of ImageNet"),
            (["0/a.jpg", "1000/a.jpg"], None, "numbered 1000"),
            (["unicorn/a.jpg", "espresso/a.jpg"], IMAGENET, "“unicorn” is not in the class list"),
            (["Training/cat/a.jpg", "test/1.jpg"], None, "not classes"),
            ([f"{digit}/a.png" for digit in range(10)], None, "Give their names"),
            (["1/a.png", "2/a.png"], ("a", "b", "c"), "from 0 or from 1"),
            (["split_zhou_x.json"], None, "not a CoOp split file"),
        ],
    )
    def test_an_unclear_folder_is_named(self, tmp_path, paths, classes, message):
        with pytest.raises(TTAError, match=message):
            read_folder(make(tmp_path, *paths), classes)


def test_an_image_gets_the_result_that_run_gives_it(finished, folder, tiny):
    record = list(Results.open(finished[0]).records())[-3]
    options = {"classes": sorted(CLASSES[:4]), "model": tiny, "views": 16, "seed": record["seed"]}
    run = explore(folder / record["image"], methods=METHODS, **options)
    for method in run.traces:
        assert record["methods"][method]["top"][0] == run.trace(method).answer
        assert record["methods"][method]["confidence"] == pytest.approx(run.top(method)[0]["score"], abs=1e-5)


def test_the_report_counts_what_the_records_say(finished):
    out, summary = finished
    records = [each for each in Results.open(out).records() if "error" not in each]
    by_seed = [
        100 * np.mean([each["methods"]["mta"]["top"][0] == each["label"] for each in records if each["seed"] == seed])
        for seed in (0, 1)
    ]
    mta, zero_shot = summary["results"]["mta"], summary["results"]["zero-shot"]
    assert (mta["top1"], mta["top1_std"]) == pytest.approx((np.mean(by_seed), np.std(by_seed, ddof=1)), abs=0.01)
    assert mta["gain"] == pytest.approx(mta["top1"] - zero_shot["top1"], abs=0.02)
    assert (summary["images"], list(summary["unreadable"])) == (24, ["cat/broken.jpg"])
    assert summary["sweeps"]["mta"]["top1"][4][3] == mta["top1"]
    assert summary["sweeps"]["tnt"]["top1"][1][1] == summary["results"]["tnt"]["top1"]
    assert json.loads((out / "report.json").read_text()) == summary
    table = {row["method"]: row for row in csv.DictReader((out / "report.csv").read_text("utf-8-sig").splitlines())}
    assert float(table["tnt-control"]["top1"]) == summary["results"]["tnt-control"]["top1"]
    assert rf"MTA & {mta['top1']:.1f} $\pm$" in (out / "report.tex").read_text()
    assert (out / "sweep-mta.pdf").read_bytes().startswith(b"%PDF")


def test_a_sweeps_cell_is_an_evaluation_at_those_settings(finished, folder, tiny, tmp_path):
    settings = {"mta_lambda_affinity": 0, "mta_lambda_entropy": 0.05}
    assert MTASettings().lambda_affinity != 0
    other = evaluate(folder, tmp_path, model=tiny, views=16, seeds=2, **settings)
    assert other["results"]["mta"]["top1"] == finished[1]["sweeps"]["mta"]["top1"][0][1]


def test_the_statistics():
    assert report.wilson_interval(0.68, 200) == pytest.approx(tuple(binomtest(136, 200).proportion_ci(method="wilson")))
    assert report.calibration_error(np.array([0.9, 0.9, 0.3, 1.0]), np.array([1, 0, 0, 1.0])) == pytest.approx(
        (0.8 + 0.3) / 4
    )
    generator = np.random.default_rng(0)
    intervals = [report.paired_interval(generator.choice([1.0, -1, 0], 200, p=[0.05, 0.02, 0.93])) for _ in range(2000)]
    assert 0.93 < np.mean([low < 0.03 < high for low, high in intervals]) < 0.98


def test_clean_views_are_encoded_once_for_all_methods(folder, tiny, tmp_path, monkeypatch):
    encoded, embed = [], Model.embed
    monkeypatch.setattr(
        Model, "embed", lambda self, pixels, noise=None: encoded.append(len(pixels)) or embed(self, pixels, noise)
    )
    summary = evaluate(
        folder, tmp_path, methods=["mta", "mean", "zero", "threshold", "tpt"], model=tiny, views=8, limit=5
    )
    assert sum(encoded) == 8 * summary["images"]
    assert summary["images"] + len(summary["unreadable"]) == 5


def test_a_killed_evaluation_resumes_to_the_same_results(finished, folder, tiny_name, tmp_path):
    flags = [f"--method={name}" for name in METHODS] + [
        "--model",
        tiny_name,
        "--precision",
        "float32",
        "--views",
        "16",
        "--seeds",
        "2",
    ]
    command = [sys.executable, ROOT / "app.py", "evaluate", folder, "--out", tmp_path, *flags, "--json"]
    lines = tmp_path / "results.jsonl"
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (lines.exists() and lines.read_bytes().count(b"\n") >= 5):
            time.sleep(0.005)
        process.kill()
    assert 5 <= lines.read_bytes().count(b"\n") < 50
    lines.write_bytes(lines.read_bytes()[:-20])  # as if it had died in the middle of a line
    summary = json.loads(subprocess.check_output(command))
    assert untimed(tmp_path) == untimed(finished[0])
    assert summary["results"]["mta"]["top1"] == finished[1]["results"]["mta"]["top1"]


@pytest.mark.parametrize(
    ("change", "named"), [({"views": 8}, "views"), ({"methods": ["mta"]}, "methods"), ({"limit": 3}, "images")]
)
def test_settings_are_never_mixed_in_one_folder(finished, folder, tiny, change, named):
    before = untimed(finished[0])
    with pytest.raises(TTAError, match=rf"other settings \({named}\)"):
        evaluate(folder, finished[0], **{"methods": METHODS, "model": tiny, "views": 16, "seeds": 2} | change)
    assert untimed(finished[0]) == before


def test_a_folder_of_other_files_or_one_in_use_is_left_alone(finished, folder, tiny):
    with pytest.raises(TTAError, match="not an evaluation's folder"):
        evaluate(folder, folder, model=tiny)
    with Results.open(finished[0]).appending(), pytest.raises(TTAError, match="Another evaluation"):
        evaluate(folder, finished[0], methods=METHODS, model=tiny, views=16, seeds=2)


def test_the_terminal_table_lists_unreadable_images(folder, tiny_name, tmp_path, capsys):
    assert (
        main(
            ["evaluate", str(folder), "--out", str(tmp_path), "--model", tiny_name, "--views", "8", "--method", "mean"]
        )
        == 0
    )
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("24 images", "Zero-shot", "Mean", "1 unreadable", "cat/broken.jpg"))


def test_a_stored_evaluation_still_opens(tmp_path):
    stored = shutil.copytree(ROOT / "tests/runs/evaluation-1", tmp_path / "stored")
    assert report.report(Results.open(stored)) == json.loads((stored / "report.json").read_text())
