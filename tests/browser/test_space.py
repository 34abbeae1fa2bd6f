import os
import re
import shutil
import subprocess

import pytest

from benchmarks.harness import serving
from tests.browser.conftest import choose, click, drawn, text, type_in, upload
from tests.conftest import CLASSES, PHOTOS, ROOT
from tta_core import explore

pytestmark = [pytest.mark.browser, pytest.mark.real]


def test_the_main_job_runs_forked_and_pickled_as_on_zero_gpu(visit, tiny_name, tiny):
    # OpenMP's threads do not survive a fork. A real worker computes on the GPU.
    env = {
        "SPACES_ZERO_GPU": "true",
        "SPACE_ID": "a/b",
        "PYTHONPATH": str(ROOT / "tests/fake_spaces"),
        "OMP_NUM_THREADS": "1",
    }
    with serving("--model", tiny_name, "--precision", "float32", env=env) as server:

        def gpu_calls():
            return list(map(int, re.findall(r"GPU call of (\d+) bytes", server.log.read_text())))

        page = visit(server.url)
        upload(page, PHOTOS / "coffee.png")
        type_in(page, "classes", ",".join(CLASSES))
        expected = explore(PHOTOS / "coffee.png", classes=CLASSES, model=tiny).top("mta")[0]["score"]
        assert max(drawn(page, "classes", "now")["x"]) == pytest.approx(expected, abs=2e-3)
        choose(page, "tab", "tnt")
        assert len(drawn(page, "loss", 0)["y"]) == 11
        calls = gpu_calls()
        assert len(calls) == 3
        assert max(calls) < 1_000_000  # the weights stay behind

        type_in(page, "tnt_voting_views", 3)
        choose(page, "tab", "mta")
        type_in(page, "mta_lambda_affinity", 1)
        click(page, "[data-go=first]")
        page.click("[data-export]")
        with page.expect_download(timeout=240_000):
            page.click("[data-format=pdf]")
        page.keyboard.press("Escape")
        assert gpu_calls() == calls

        type_in(page, "views", 129)
        assert "at most 128 views" in text(page, ".status")
        type_in(page, "views", 64)
        type_in(page, "classes", "cat\n" + "long " * 90)
        assert "too long for the model" in text(page, ".status")  # raised in the worker


@pytest.mark.space
def test_a_spaces_build_order_gives_a_working_app(visit, tmp_path):
    subprocess.run([os.environ.get("PYTHON312", "python3.12"), "-m", "venv", tmp_path / "env"], check=True)
    python = str(tmp_path / "env/bin/python")
    shutil.copy(ROOT / "requirements.txt", tmp_path)  # the builder has only this file, at first
    version = re.search(r"sdk_version: (\S+)", (ROOT / "README.md").read_text())[1]
    added = [f"gradio[oauth,mcp]=={version}", "spaces", "torch==2.13.*"]
    subprocess.run(
        [python, "-m", "pip", "install", "--no-cache-dir", "-r", "requirements.txt", *added], cwd=tmp_path, check=True
    )
    shutil.copytree(ROOT, tmp_path / "app", ignore=shutil.ignore_patterns(".*", "*.egg-info"))
    with serving(command=[python, str(tmp_path / "app/app.py")], env={"SPACE_ID": "a/b"}) as server:
        page = visit(server.url)
        upload(page, PHOTOS / "coffee.png")
        assert "espresso" in text(page, "[data-figure=classes]")
        choose(page, "tab", "tnt")
        assert len(drawn(page, "loss", 0)["y"]) == 11
