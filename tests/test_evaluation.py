import csv
import hashlib
import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest

from tests.conftest import CLASSES, PHOTOS, ROOT
from tests.test_folders import make
from tta_core import MTASettings, TTAError, evaluate, explore, load_image
from tta_core.cli import main
from tta_core.evaluation import report, statistics
from tta_core.evaluation.folder import ResultsFolder, holding
from tta_core.model.clip import Model
from tta_core.preprocessing import Preprocessing

METHODS = ["mta", "zero", "tnt"]
SIX_PHOTOS = ["astronaut.png", "camera.png", "chelsea.png", "china.jpg", "coffee.png", "rocket.jpg"]
FORMAT_1 = ROOT / "tests/runs/evaluation-1"


def labelled_folder(root):
    photos = [load_image(PHOTOS / name).resize((96, 72)) for name in SIX_PHOTOS]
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
        for each in ResultsFolder.open(out).records()
    ]


def test_an_image_gets_the_result_that_run_gives_it(finished, folder, tiny):
    record = list(ResultsFolder.open(finished[0]).records())[-3]
    options = {"classes": sorted(CLASSES[:4]), "model": tiny, "views": 16, "seed": record["seed"]}
    run = explore(folder / record["image"], methods=METHODS, **options)
    for method in run.traces:
        assert record["methods"][method]["top"][0] == run.trace(method).answer
        assert record["methods"][method]["confidence"] == pytest.approx(run.top(method)[0]["score"], abs=1e-5)


def test_the_report_counts_what_the_records_say(finished):
    out, summary = finished
    records = [each for each in ResultsFolder.open(out).records() if "error" not in each]
    by_seed = [
        100 * np.mean([each["methods"]["mta"]["top"][0] == each["label"] for each in records if each["seed"] == seed])
        for seed in (0, 1)
    ]
    mta, zero_shot = summary["results"]["mta"], summary["results"]["zero-shot"]
    assert (mta["top1"], mta["top1_std"]) == pytest.approx((np.mean(by_seed), np.std(by_seed, ddof=1)), abs=0.01)
    assert mta["gain"] == pytest.approx(mta["top1"] - zero_shot["top1"], abs=0.02)
    assert (summary["images"], list(summary["unreadable"])) == (24, ["cat/broken.jpg"])
    assert summary["sweeps"]["mta"]["top1"][4][3] == mta["top1"]
    assert summary["sweeps"]["tnt"]["rows"] == [1, 6, 12, 16]
    assert summary["sweeps"]["tnt"]["top1"][1][1] == summary["results"]["tnt"]["top1"]
    assert json.loads((out / "report.json").read_text()) == summary
    table = {row["method"]: row for row in csv.DictReader((out / "report.csv").read_text("utf-8-sig").splitlines())}
    assert float(table["tnt-control"]["top1"]) == summary["results"]["tnt-control"]["top1"]
    assert rf"MTA & {mta['top1']:.1f} $\pm$" in (out / "report.tex").read_text().replace(r"\textbf{", "")
    assert (out / "sweep-mta.pdf").read_bytes().startswith(b"%PDF")


def test_a_sweeps_cell_is_an_evaluation_at_those_settings(finished, folder, tiny, tmp_path):
    settings = {"mta_lambda_affinity": 0, "mta_lambda_entropy": 0.05}
    assert MTASettings().lambda_affinity != 0
    other = evaluate(folder, tmp_path, model=tiny, views=16, seeds=2, **settings)
    assert other["results"]["mta"]["top1"] == finished[1]["sweeps"]["mta"]["top1"][0][1]


def test_the_statistics():
    assert statistics.wilson_interval(0.68, 200) == pytest.approx(
        tuple(binomtest(136, 200).proportion_ci(method="wilson"))
    )
    assert statistics.calibration_error(np.array([0.9, 0.9, 0.3, 1.0]), np.array([1, 0, 0, 1.0])) == pytest.approx(
        (0.8 + 0.3) / 4
    )
    generator = np.random.default_rng(0)
    intervals = [
        statistics.paired_interval(generator.choice([1.0, -1, 0], 200, p=[0.05, 0.02, 0.93])) for _ in range(2000)
    ]
    assert 0.93 < np.mean([low < 0.03 < high for low, high in intervals]) < 0.98


def test_clean_views_are_encoded_once_for_all_methods(folder, tiny, tmp_path, monkeypatch):
    encoded, embed = [], Model.embed_batch
    monkeypatch.setattr(
        Model, "embed_batch", lambda self, x, *rest, **how: encoded.append(len(x)) or embed(self, x, *rest, **how)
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


def test_a_folder_of_other_files_or_one_in_use_is_left_alone(finished, folder, tiny, tmp_path):
    with pytest.raises(TTAError, match="not an evaluation's folder"):
        evaluate(folder, folder, model=tiny)
    before, moved = contents(finished[0]), shutil.copytree(folder, tmp_path / "moved")
    with holding(finished[0]), pytest.raises(TTAError, match="Another evaluation"):
        evaluate(moved, finished[0], methods=METHODS, model=tiny, views=16, seeds=2)
    assert contents(finished[0]) == before


def contents(out):
    return {path.name: path.read_bytes() for path in out.rglob("[!.]*") if path.is_file()}


def edit_manifest(out, edit):
    manifest = json.loads((out / "evaluation.json").read_text())
    edit(manifest)
    (out / "evaluation.json").write_text(json.dumps(manifest))


class TestResuming:
    @pytest.fixture
    def photos(self, folder, tmp_path):
        return shutil.copytree(folder, tmp_path / "photos", ignore=shutil.ignore_patterns("[2-9].png", "broken*"))

    @pytest.fixture
    def go(self, photos, tiny, tmp_path, monkeypatch):
        monkeypatch.setattr("tta_core.evaluation.report_files.pdf_of", lambda *arguments: b"")
        return partial(evaluate, folder=photos, out=tmp_path / "out", methods=["mean"], model=tiny, views=8)

    def test_images_that_were_away_are_tried_again(self, go, photos, tmp_path):
        def unplug(progress):
            if progress.done == 0:
                (photos / "red fox").rename(tmp_path / "away")

        assert list(go(on_progress=unplug)["unreadable"]) == ["red fox/0.png", "red fox/1.png"]
        (tmp_path / "away").rename(photos / "red fox")
        assert (summary := go())["unreadable"] == {}
        assert (summary["images"], summary["images_left"]) == (8, 0)
        go(out=tmp_path / "fresh")
        assert untimed(tmp_path / "out") == untimed(tmp_path / "fresh")

    def test_a_mended_image_is_taken_in_but_a_finished_one_may_not_change(self, go, photos):
        (photos / "dog/0.png").write_bytes(b"half")
        assert go()["images"] == 7
        shutil.copy(photos / "cat/0.png", photos / "dog/0.png")
        assert go()["images"] == 8
        shutil.copy(photos / "cat/1.png", photos / "dog/0.png")
        with pytest.raises(TTAError, match=r"dog/0\.png has changed"):
            go()

    def test_results_may_lie_among_the_photos(self, go, photos, monkeypatch):
        monkeypatch.chdir(photos)
        first = go(folder=".", out="results", methods=["mta"])
        assert go(folder=".", out="results", methods=["mta"]) == first
        assert go(folder=".", out="results/../more")["class_count"] == 4

    def test_a_setting_that_an_evaluation_lacks_had_its_default(self, go, tmp_path):
        go()
        before = untimed(tmp_path / "out")
        edit_manifest(tmp_path / "out", lambda manifest: manifest["rows"][1]["settings"].pop("flip"))
        assert list(go()["results"]) == ["zero-shot", "mean"]
        assert untimed(tmp_path / "out") == before
        edit_manifest(tmp_path / "out", lambda manifest: manifest["rows"][1]["settings"].update(momentum=1))
        assert len(go()["results"]) == 3

    def test_a_full_disk_is_a_message_and_loses_nothing(self, go, tmp_path):
        limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        try:
            with pytest.raises(TTAError, match=r"Cannot write .*results\.jsonl"):
                go(on_progress=lambda progress: resource.setrlimit(resource.RLIMIT_FSIZE, (1500, limits[1])))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        assert 0 < len(untimed(tmp_path / "out")) < 8
        assert go()["images"] == 8

    def as_format_1(self, out):
        """As 0.2.0 left it, with its last image still to do."""
        records = list(ResultsFolder.open(out).records())
        listing = [(each["image"], each["label"], int(each.pop("checksum").partition("-")[0])) for each in records]
        digest = hashlib.sha256(json.dumps(listing).encode()).hexdigest()
        now, old = (json.loads((each / "evaluation.json").read_text()) for each in (out, FORMAT_1))
        old["settings"] = {name: now["settings"][name] for name in old["settings"]} | {"images": digest}
        old |= {name: now[name] for name in ("root", "image_count", "class_names")}
        shutil.rmtree(out)
        out.mkdir()
        (out / "evaluation.json").write_text(json.dumps(old))
        lines = [json.dumps({name: x for name, x in each.items() if name != "views"}) + "\n" for each in records]
        (out / "results.jsonl").write_text("".join(lines[:-1]))

    def test_format_1_goes_on_and_takes_more_rows(self, go, tmp_path):
        go()
        expected = untimed(tmp_path / "out")
        self.as_format_1(tmp_path / "out")
        with pytest.raises(TTAError, match="Resume it once with its own folder"):
            go(limit=3)
        assert go()["images"] == go()["images"] == 8
        assert untimed(tmp_path / "out") == expected
        self.as_format_1(tmp_path / "out")
        more, fresh = (go(out=tmp_path / name, methods=["zero", "tda"], views=4) for name in ("out", "fresh"))
        assert (more["labels"]["mean-views-8"], more["results"]["mean-views-8"]["images"]) == ("Mean (N = 8)", 7)
        assert all(more["results"][key]["ece"] == row["ece"] for key, row in fresh["results"].items())

    @pytest.mark.parametrize("change", ["AugMix", "as narrow as", "as large as", "original view"])
    def test_format_1_is_never_mixed_with_results_that_now_differ(
        self, go, photos, tiny, tmp_path, monkeypatch, change
    ):
        if change == "as narrow as":
            load_image(photos / "cat/0.png").resize((400, 40)).save(photos / "cat/0.png")
        if change == "as large as":
            load_image(photos / "cat/0.png").save(photos / "cat/0.png", "JPEG")
            monkeypatch.setattr("tta_core.inputs.images.FULL_SIZE_PIXELS", 1000)
        if change == "original view":
            monkeypatch.setattr(tiny, "preprocessing", Preprocessing("squash"))
        go(augmix=change == "AugMix")
        self.as_format_1(tmp_path / "out")
        before = contents(tmp_path / "out")
        with pytest.raises(TTAError, match=f"earlier release, and .*{change}"):
            go(augmix=change == "AugMix")
        assert contents(tmp_path / "out") == before
        assert report.report(ResultsFolder.open(tmp_path / "out"))["images"] == 7


def test_the_terminal_table_lists_unreadable_images(folder, tiny_name, tmp_path, capsys):
    assert (
        main(
            ["evaluate", str(folder), "--out", str(tmp_path), "--model", tiny_name, "--views", "8", "--method", "mean"]
        )
        == 0
    )
    printed, notes = capsys.readouterr()
    assert notes.index("25 images, labelled by class names; 4 classes: “cat”, “coffee cup”") < notes.index("Evaluating")
    assert all(part in printed for part in ("24 images", "Zero-shot", "Mean", "1 unreadable", "cat/broken.jpg"))


def test_a_stored_evaluation_still_opens(tmp_path):
    stored = shutil.copytree(FORMAT_1, tmp_path / "stored")
    expected = json.loads((stored / "report.json").read_text())
    sweep = expected["sweeps"]["tnt"]
    assert sweep["top1"][2:] == [sweep["top1"][2]] * 4  # its rows for 12 to 64 voters all had the 8 views
    sweep |= {"rows": [1, 6, 8], "top1": sweep["top1"][:3]}
    opened = report.report(ResultsFolder.open(stored))
    assert opened["labels"]["tnt-control"] == "TNT without noise"
    assert list(opened["results"]) == list(expected["results"])
    for name, row in expected.pop("results").items():
        assert row.items() <= opened["results"][name].items()
    assert {key: opened[key] for key in expected} == expected
