"""Data as people hold it: sequences, Parquet, and their own embeddings."""

import json
import random
import sys
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from torch.utils.data import Subset
from torchvision.datasets import ImageFolder
from torchvision.transforms import RandomCrop, ToTensor

from tests.own_methods import Loudest
from tests.test_stored_embeddings import same_rows, small_folder
from tests.test_streams import embeddings_folder
from tta_core import TTAError, evaluate, solve_mta
from tta_core.cli import main
from tta_core.evaluation.folder import ResultsFolder
from tta_core.inputs.sources import read_dataset
from tta_core.ui.results import Evaluation


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return ImageFolder(small_folder(tmp_path_factory.mktemp("photos")))


@pytest.fixture(scope="module")
def expected(photos, tiny, tmp_path_factory):
    return evaluate(photos.root, tmp_path_factory.mktemp("out"), methods=["mean"], model=tiny, views=4)


@pytest.fixture
def go(tiny, tmp_path):
    return partial(evaluate, out=tmp_path / "out", methods=["mean"], model=tiny, views=4)


def write_parquet(path, contents, labels, names=None, **options):
    """As the `datasets` library writes one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    features = {"image": {"_type": "Image"}, "label": {"names": names, "_type": "ClassLabel"}}
    table = pa.table({"image": [{"bytes": each, "path": None} for each in contents], "label": labels})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if names else None
    pq.write_table(table.replace_schema_metadata(metadata), path, **options)


def test_any_sequence_gives_what_its_folder_gives(go, photos, expected, tmp_path):
    class OfTheHub(list):
        features = {"img": None, "label": SimpleNamespace(names=photos.classes[::-1])}  # noqa: RUF012

    kinds = [
        photos,
        Subset(photos, range(8, -1, -1)),
        [(np.asarray(image), photos.classes[label]) for image, label in photos],
        OfTheHub({"img": image, "label": np.int64(2 - label)} for image, label in photos),
    ]
    for number, data in enumerate(kinds):
        assert same_rows(go(data, out=tmp_path / str(number)), expected)
    assert same_rows(go(photos.samples, classes=photos.classes), expected)


def test_a_sequence_is_never_taken_for_another_or_used_after_a_transform(go, photos, tmp_path):
    go(photos)
    with pytest.raises(TTAError, match=r"for other images \(0 has changed"):
        go([(image.rotate(5), photos.classes[label]) for image, label in photos])
    for data, message in [
        (ImageFolder(photos.root, ToTensor()), "Leave out the data set's transform"),
        (ImageFolder(photos.root, RandomCrop(8)), "random transform"),
        (photos.samples, "only numbered"),
        ({"test": photos}, "one split"),
        (iter(photos), "a sequence of"),
        ([(photos[0][0], 0.5)], "no class's name or number"),
    ]:
        with pytest.raises(TTAError, match=message):
            go(data, out=tmp_path / "other")


def test_the_command_takes_parquet_in_the_hubs_layout(photos, expected, tiny_name, tmp_path, capsys):
    contents = [Path(path).read_bytes() for path, _ in photos.samples]
    data = tmp_path / "hub/data"
    write_parquet(data / "train-00000-of-00001.parquet", contents[:2], [0, 0], photos.classes)
    write_parquet(data / "test-00000-of-00001.parquet", contents[:2], [-1, -1], photos.classes)
    write_parquet(data / "validation-00000-of-00002.parquet", contents[:5], photos.targets[:5], photos.classes)
    write_parquet(
        data / "validation-00001-of-00002.parquet", [*contents[5:], None], [*photos.targets[5:], 0], photos.classes
    )
    flags = [f"--model={tiny_name}", "--precision=float32", "--views=4", "--method=mean", "--json"]
    assert main(["evaluate", str(tmp_path / "hub"), "--out", str(tmp_path / "out"), *flags]) == 0
    report = json.loads(capsys.readouterr().out)
    assert same_rows(report, expected)
    assert list(report["unreadable"]) == ["data/validation-00001-of-00002.parquet#4"]
    shown = Evaluation(tmp_path / "out")
    row = ResultsFolder.open(tmp_path / "out").rows[0]
    number = shown._number("data/validation-00001-of-00002.parquet#0", 0, row)
    assert shown.photo(number)[0].tobytes() == photos[5][0].tobytes()


@pytest.mark.parametrize("group", [1, 7, 100])
def test_parquet_rows_come_right_in_any_order(tmp_path, group):
    write_parquet(
        tmp_path / "a.parquet", [bytes([row]) for row in range(90)], ["cat", "dog"] * 45, row_group_size=group
    )
    data = read_dataset(tmp_path / "a.parquet")
    for row in [*range(90), *random.Random(group).choices(range(90), k=60)]:
        assert data.content(f"a.parquet#{row}") == bytes([row])


def test_parquet_that_could_be_misread_is_refused(tmp_path):
    for name in "fog", "snow":
        write_parquet(tmp_path / "two" / name / "test-0.parquet", [b"a", b"b"], ["cat", "dog"])
    write_parquet(tmp_path / "unlabelled.parquet", [b"a"], [-1], ["cat", "dog"])
    write_parquet(tmp_path / "twins.parquet", [b"a"], [2], ["crane", "cat", "crane"])
    pq.write_table(pa.table({"text": ["a"]}), tmp_path / "text.parquet")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "text.parquet").read_bytes()[:-9])
    messages = {
        "two": "several data sets",
        "unlabelled.parquet": "label -1",
        "twins.parquet": "two classes of one name",
    }
    for name, message in (messages | {"text.parquet": "no column called image", "cut.parquet": "as Parquet"}).items():
        with pytest.raises(TTAError, match=message):
            read_dataset(tmp_path / name)


def test_own_embeddings_need_no_model(tmp_path, monkeypatch):
    monkeypatch.setattr("tta_core.evaluation.encoders.load_engine", None)
    monkeypatch.setattr("tta_core.evaluation.report_files.pdf_of", lambda *arguments: b"")
    f, t, labels = embeddings_folder(data := tmp_path / "data", images=12)
    np.save(data / "view_embeddings", np.asfortranarray(f))
    np.save(data / "logit_scale", 50)
    evaluate(data, tmp_path / "out", views=6)
    for record in ResultsFolder.open(tmp_path / "out").records():
        scores = solve_mta(f[int(record["image"]), :6], t, logit_scale=50).scores
        assert record["methods"]["mta"]["confidence"] == pytest.approx(scores.max().item(), abs=1e-4)
    np.save(data / "class_embeddings", t[::-1])
    assert len(evaluate(data, tmp_path / "out", methods=[])["results"]) == 4

    for change, message in [
        ({"methods": ["tpt"]}, "needs photos"),
        ({"views": 11}, "have 10"),
        ({"flip": "off"}, "alone"),
    ]:
        with pytest.raises(TTAError, match=message):
            evaluate(data, tmp_path / "out", **change)
    np.save(data / "labels", labels + 1)
    with pytest.raises(TTAError, match="12 whole numbers from 0 to 5"):
        evaluate(data, tmp_path / "out")


def test_a_notebook_shows_progress_and_a_table(tmp_path, monkeypatch, capsys):
    embeddings_folder(tmp_path / "data", images=6)
    evaluate(tmp_path / "data", tmp_path / "quiet", methods=[])
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", ModuleType("ipykernel"))
    shown = evaluate(tmp_path / "data", tmp_path / "out", methods=[Loudest()])._repr_html_()
    assert "Evaluating" in capsys.readouterr().err
    assert "=&lt;b&gt;Loud&lt;/b&gt; &amp; 50%_</th><td>" in shown
