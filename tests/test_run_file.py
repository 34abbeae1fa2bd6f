import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from tests.conftest import CLASSES, ROOT
from tta_core import TTAError, explore, load_run, save_run
from tta_core.figures.live import to_json
from tta_core.panels.registry import PANELS
from tta_core.player.scene import focus_of, scene
from tta_core.run import file
from tta_core.run.file import pack_run, unpack_run
from tta_core.viewpoint import TABS


@pytest.fixture(scope="module")
def packed(run):
    class Brief(bytes):
        def __repr__(self):
            return "<a run file>"

    return Brief(pack_run(run))


def members(content):
    with zipfile.ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(content, name, edit):
    parts, result = members(content), BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for each, data in (parts | {name: edit(parts[name])}).items():
            archive.writestr(each, data)
    return result.getvalue()


def everything_drawn(run):
    return to_json([scene(focus_of(run, tab), tab, PANELS) for tab in TABS])


def test_a_run_comes_back_whole(run, tmp_path):
    save_run(run, tmp_path / "cat.ttarun")
    loaded = load_run(tmp_path / "cat.ttarun")
    assert (loaded.recipe, loaded.views, loaded.provenance) == (run.recipe, run.views, run.provenance)
    assert loaded.image.tobytes() == run.image.tobytes()
    assert pack_run(loaded) == pack_run(run)
    assert everything_drawn(loaded) == everything_drawn(replace(run, seconds=loaded.seconds, patches=loaded.patches))


def test_a_corrupted_photo_is_stored_beside_the_clean_one(tiny, photo):
    run = explore(photo, classes=CLASSES, model=tiny, views=8, corruption="jpeg")
    loaded = unpack_run(pack_run(run), "run")
    assert loaded.photo.tobytes() == run.photo.tobytes() != loaded.image.tobytes() == photo.tobytes()


@pytest.mark.parametrize("version", range(1, file.VERSION + 1))
def test_every_format_version_still_opens(version):
    path = ROOT / f"tests/runs/format-{version}.ttarun"
    assert json.loads(members(path.read_bytes())["run.json"])["version"] == version
    run, stored = load_run(path), json.loads(path.with_suffix(".json").read_text())
    for method, result in stored["results"].items():
        assert [each["index"] for each in run.top(method)][:1] == [each["index"] for each in result["top"]][:1]
        assert run.top(method)[0]["score"] == pytest.approx(result["top"][0]["score"], abs=1e-5)
    assert stored["settings"].items() <= run.summary()["settings"].items()
    assert everything_drawn(run)


def test_loading_and_plotting_need_neither_the_model_nor_umap(run, tmp_path):
    save_run(run, tmp_path / "run")
    code = (
        "import sys, tta_core as t; t.plot(t.load_run(sys.argv[1])); print({'open_clip', 'umap'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "run"]).strip() == b"set()"


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_none_of_the_photos_metadata_is_kept(tiny, photo, tmp_path, suffix):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x013B] = "SECRET"
    text.add_text("Author", "SECRET")
    path = tmp_path / f"SECRET.{suffix}"
    photo.save(path, exif=exif, pnginfo=text, comment="SECRET", xmp=b"SECRET")
    assert b"SECRET" in path.read_bytes()
    parts = members(pack_run(explore(path, classes=CLASSES, model=tiny, views=8)))
    assert set(parts) == {"run.json", "tensors.safetensors", "image.png"}
    assert not any(b"SECRET" in part for part in parts.values())
    assert Image.open(BytesIO(parts["image.png"])).info == {}


def test_a_failed_save_leaves_the_old_file_and_nothing_else(run, tmp_path, monkeypatch):
    (tmp_path / "run").write_bytes(b"old")

    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(TTAError, match="No space left"):
        save_run(run, tmp_path / "run")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("run", "old")]


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_overwriting_keeps_a_files_permissions_and_follows_a_link(run, packed, tmp_path, mode):
    (tmp_path / "run").touch()
    (tmp_path / "run").chmod(mode)
    (tmp_path / "link").symlink_to("run")
    save_run(run, tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "run").read_bytes(), (tmp_path / "run").stat().st_mode & 0o777) == (packed, mode)


@pytest.mark.parametrize(
    ("key", "added", "named"),
    [
        ("settings", {"mta_momentum": 1}, "the setting 'mta_momentum'"),
        ("settings", {"corruption": "fog"}, "the value 'fog' for corruption"),
        ("traces", {"sharpen": {}}, "the method 'sharpen'"),
    ],
)
def test_says_what_is_unknown(packed, key, added, named):
    manifest = json.loads(members(packed)["run.json"])
    manifest[key] |= added
    with pytest.raises(TTAError, match=f"^run has {named}, which is unknown"):
        unpack_run(repacked(packed, "run.json", lambda _: json.dumps(manifest)), "run")


def test_a_run_too_large_to_open_is_not_saved(run, monkeypatch):
    monkeypatch.setattr(file, "MAX_RUN_BYTES", 1_010_000)
    with pytest.raises(TTAError, match="a run file can hold"):
        pack_run(run)


def test_a_format_1_run_keeps_its_augmix_pictures_even_when_saved_again():
    stored = load_run(ROOT / "tests/runs/format-1-augmix.ttarun")
    expected = np.asarray(Image.open(ROOT / "tests/runs/format-1-augmix.png"), int)
    for run in (stored, unpack_run(pack_run(stored), "run")):
        assert np.abs(np.hstack([run.picture(view) for view in range(8)]) - expected).mean() < 0.2


def test_says_whether_a_file_is_foreign_newer_damaged_or_too_large(packed, monkeypatch):
    newer = repacked(packed, "run.json", lambda text: json.dumps(json.loads(text) | {"version": 99}))
    for content, message in [
        (b"hello", "not a TTA Explorer run"),
        (newer, "newer release"),
        (packed[:-500], "damaged"),
    ]:
        with pytest.raises(TTAError, match=message):
            unpack_run(content, "run")
    monkeypatch.setattr(file, "MAX_RUN_BYTES", 1000)
    with pytest.raises(TTAError, match="unpacks to more than"):
        unpack_run(packed, "run")


def opens_whole_or_is_refused(content):
    try:
        run = unpack_run(content, "run")
    except TTAError as error:
        return str(error).startswith("run ")
    return bool(everything_drawn(run)) and bool(json.dumps(run.summary())) and bool(pack_run(run))


@given(st.data())
def test_damaged_bytes_give_only_clear_errors(packed, data):
    place = data.draw(st.one_of(st.integers(0, 2000), st.integers(len(packed) - 300, len(packed) - 1)))
    assert opens_whole_or_is_refused(packed[:place] + data.draw(st.binary(max_size=4)) + packed[place + 1 :])


@settings(max_examples=150)
@given(st.data())
def test_a_damaged_manifest_gives_only_clear_errors(packed, data):
    node = manifest = json.loads(members(packed)["run.json"])
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 3))):
            break
        node = node[key]
    node[key] = data.draw(
        st.sampled_from([None, -1, 0, 2, 12, 2.5, 1e38, 10**400, "x", "\ud800", [], {}, True, float("nan")])
    )
    assert opens_whole_or_is_refused(repacked(packed, "run.json", lambda _: json.dumps(manifest)))


@settings(max_examples=100)
@given(st.data())
def test_damaged_tensors_give_only_clear_errors(packed, data):
    tensors = safetensors.torch.load(members(packed)["tensors.safetensors"])
    name = data.draw(st.sampled_from(sorted(tensors)))
    edits = [
        lambda t: t[1:],
        lambda t: t[None],
        lambda t: t * 0,
        lambda t: -t,
        lambda t: t * 10**18,
        lambda t: t / 0,
        torch.Tensor.double,
    ]
    tensors[name] = data.draw(st.sampled_from(edits))(tensors[name]).clone()
    assert opens_whole_or_is_refused(repacked(packed, "tensors.safetensors", lambda _: safetensors.torch.save(tensors)))
