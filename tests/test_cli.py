import json
import socket
import subprocess
import sys

import pytest

from tests.conftest import CLASSES, INPUTS, PHOTOS, ROOT
from tta_core import load_run
from tta_core.cli import main
from tta_core.model import loading
from tta_core.model.clip import Model

CAT, COFFEE = PHOTOS / "chelsea.png", PHOTOS / "coffee.png"


@pytest.fixture
def command(tiny_name, tmp_path, capsys):
    (tmp_path / "classes.txt").write_text("\n".join(CLASSES))

    def call(image, *flags):
        defaults = [
            "--model",
            tiny_name,
            "--classes",
            tmp_path / "classes.txt",
            "--views",
            16,
            "--precision",
            "float32",
        ]
        images = image if isinstance(image, list) else [image]
        return main(list(map(str, ["run", *images, *defaults, *flags]))), *capsys.readouterr()

    return call


def test_json_and_the_saved_file_equal_the_python_result(command, run, tmp_path):
    code, out, _ = command(
        CAT, "--method", "mta", "--method", "tnt", "--tnt-steps", 3, "--json", "--save", tmp_path / "run"
    )
    assert code == 0
    assert json.loads(out) == load_run(tmp_path / "run").summary()
    assert json.loads(out)["results"]["mta"]["top"][0] == pytest.approx(run.top("mta")[0], abs=1e-3)


def test_a_flag_overrides_its_preset(command):
    settings = json.loads(
        command(CAT, "--tnt-preset", "released", "--tnt-temperature", 0.5, "--tnt-epsilon", "2/255", "--json")[1]
    )["settings"]
    assert (settings["tnt_consistency_weight"], settings["tnt_temperature"], settings["tnt_epsilon"]) == (
        1,
        0.5,
        2 / 255,
    )


def test_the_table_labels_votes_steps_and_the_control(command):
    out = command(CAT, "--method", "tnt")[1]
    assert [line.split("  ")[0] for line in out.splitlines()[1:]] == ["Zero-shot", "TNT, 1 step", "TNT without noise"]
    assert out.count("vote share") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([__file__], "is not an image"),
        (["missing.png"], "No such file"),
        ([CAT, "--views", 3], "from 8 to 512"),
        ([CAT, "--classes", "missing.txt"], "missing.txt"),
        ([CAT, "--save", "no/such/folder/run"], "folder does not exist"),
        ([CAT, "--model", "ViT-Z"], "Unknown model"),
        ([CAT, "--device", "cuda:99"], "cuda:99 cannot be used"),
    ],
)
def test_bad_input_is_one_line_on_standard_error(command, arguments, message):
    code, out, err = command(*arguments, "--json")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_says_which_classes_it_read_before_it_encodes(command, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Model, "levels", interrupt)
    outcome = command(CAT, "--classes", INPUTS / "classes/path_then_number.txt", "--device", "cpu")
    assert outcome == (130, "", "3 classes: “boat shed”, “chapel indoor”, “chapel outdoor”\n")


def test_saving_never_overwrites_the_photo(command, tmp_path):
    (tmp_path / "cat.png").write_bytes(CAT.read_bytes())
    assert "overwrite an input" in command(tmp_path / "cat.png", "--save", tmp_path / "cat.png")[2]
    assert (tmp_path / "cat.png").read_bytes() == CAT.read_bytes()


def test_a_port_in_use_is_a_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--port", str(taken.getsockname()[1])]) == 1
    assert "Try another --port" in capsys.readouterr().err


def test_many_photos_give_what_each_gives_alone_and_load_the_model_once(command, tmp_path, monkeypatch):
    photos, built, build = [CAT, COFFEE], [], loading._build
    monkeypatch.setattr(loading, "_loaded", {})
    monkeypatch.setattr(loading, "_build", lambda *arguments: built.append(arguments) or build(*arguments))
    code, out, err = command(photos, "--json", "--save", tmp_path / "runs")
    assert (code, len(built), err.count("8 classes")) == (0, 1, 1)
    for photo, line in zip(photos, out.splitlines(), strict=True):
        alone = json.loads(command(photo, "--json")[1])
        assert json.loads(line) == {"image": str(photo)} | load_run(tmp_path / f"runs/{photo.stem}.ttarun").summary()
        assert json.loads(line)["results"]["mta"]["top"][0] == pytest.approx(
            alone["results"]["mta"]["top"][0], abs=1e-3
        )


def test_a_bad_photo_among_many_is_named_and_does_not_stop_the_rest(command):
    code, out, err = command([CAT, __file__, COFFEE])
    assert code == 1
    assert out == "".join(f"{photo}\n{command(photo)[1]}\n" for photo in (CAT, COFFEE))
    assert "test_cli.py is not an image" in err
    assert err.endswith("1 of 3 files could not be used.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[CAT, COFFEE], "--save", "both.ttarun"], "names a folder"),
        ([[CAT, COFFEE], "--save", "no/such/folder"], "folder does not exist"),
        ([[CAT, "elsewhere/Chelsea.jpg"], "--save", "runs"], "would be saved as chelsea.ttarun"),
        ([[CAT, COFFEE], "--extra", CAT], "views of one photo"),
        ([[CAT, COFFEE], "--true-class", "yak"], "not one of the classes"),
        ([[CAT, COFFEE], "--model", "ViT-Z"], "Unknown model"),
    ],
)
def test_a_mistake_that_concerns_every_photo_is_said_once(command, arguments, message):
    code, out, err = command(*arguments)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_a_command_that_succeeds_writes_no_error(tiny_name):
    command = [sys.executable, ROOT / "app.py", "run", PHOTOS / "coffee.png", "--model", tiny_name, "--views", "8"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""
