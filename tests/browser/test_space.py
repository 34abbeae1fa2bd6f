import base64
import os
import re
import shutil
import subprocess
import sys

import pytest
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from benchmarks.harness import serving
from tests.browser.conftest import choose, drawn, text, type_in, upload
from tests.conftest import CLASSES, PHOTOS, ROOT
from tests.zero_gpu_scheduler import GRANTED, REFUSED, scheduler
from tta_core import explore

pytestmark = [pytest.mark.browser, pytest.mark.real]


@pytest.fixture(scope="module")
def zero_gpu(tmp_path_factory, tiny_name):
    folder, name = tmp_path_factory.mktemp("zero-gpu"), tiny_name
    flags, command = ("--model", name, "--device", "cpu"), [sys.executable, str(ROOT / "tests/zero_gpu_app.py")]
    with scheduler(folder) as gpus, serving(*flags, "--precision", "float32", command=command, env=gpus.env) as server:
        yield server.url, gpus, name


def test_the_main_job_runs_on_zero_gpu(visit, zero_gpu):
    url, gpus, name = zero_gpu
    page = visit(url)
    upload(page, PHOTOS / "coffee.png")
    type_in(page, "classes", ",".join(CLASSES))
    expected = explore(PHOTOS / "coffee.png", classes=CLASSES, model=name, precision="float32").top("mta")[0]["score"]
    assert max(drawn(page, "classes", "now")["x"]) == pytest.approx(expected, abs=2e-3)
    choose(page, "tab", "tnt")
    assert len(drawn(page, "loss", 0)["y"]) == 11
    photo, classes, tnt = durations = list(gpus.durations)
    assert classes <= photo < tnt <= 20  # of an anonymous visitor's 120 seconds a day

    type_in(page, "tnt_voting_views", 3)
    choose(page, "tab", "mta")
    type_in(page, "mta_lambda_affinity", 1)
    page.keyboard.press("Home")
    page.click("[data-export]")
    with page.expect_download(timeout=240_000):
        page.click("[data-format=pdf]")
    page.keyboard.press("Escape")
    assert gpus.durations == durations

    type_in(page, "views", 129)
    assert "at most 128 views" in text(page, ".status")
    type_in(page, "views", 64)
    type_in(page, "classes", "cat\n" + "long " * 90)
    assert "too long for the model" in text(page, ".status")  # raised in the worker


def test_a_call_is_charged_to_its_caller(zero_gpu):
    url, gpus, _ = zero_gpu
    token = f"b.{base64.urlsafe_b64encode(b'{}').decode()}.c"
    client = Client(url, headers={"X-IP-Token": token}, verbose=False, analytics_enabled=False)
    answer = client.predict(handle_file(PHOTOS / "jay.jpg"), "cat, dog", api_name="/classify")
    client.close()
    assert (list(answer["results"])[-1], gpus.tokens[-1]) == ("mta", token)


def test_one_visitors_wait_for_a_gpu_holds_up_nobody_and_ends_in_plain_words(visit, zero_gpu):
    url, gpus, _ = zero_gpu
    token = f"a.{base64.urlsafe_b64encode(b'{}').decode()}.c"
    waiting, other = visit(url, extra_http_headers={"X-IP-Token": token}), visit(url)
    gpus.next_waits.set()
    waiting.set_input_files("[data-file=photo]", PHOTOS / "chelsea.png")
    expect(waiting.locator(".status")).to_contain_text("Waiting for a GPU")
    while gpus.next_waits.is_set():
        waiting.wait_for_timeout(20)
    upload(other, PHOTOS / "coffee.png")
    assert text(other, "[data-title]") == "coffee.png"
    assert "Waiting for a GPU" in text(waiting, ".status")
    assert gpus.tokens[-2:] == [token, None]  # each is charged for their own
    gpus.endings.put(REFUSED)
    expect(waiting.locator("[data-row=error] [data-message]")).to_have_text(
        "No GPU was available after 60s. Create a free account to get a higher priority in ZeroGPU queues."
    )
    gpus.next_waits.set()
    waiting.click("[data-act=run]")
    expect(waiting.locator(".status")).to_contain_text("Waiting for a GPU")
    waiting.wait_for_timeout(500)  # the request that started it has ended by then
    gpus.endings.put(GRANTED)
    expect(waiting.locator("[data-title]")).to_have_text("chelsea.png", timeout=60_000)


UNDER_SPACES = """
import pickle, sys, spaces
from spaces.zero import torch as zero_torch
from tta_core import explore
from tta_core.run.pipeline import Engine, computing
from tta_core.ui import hosting

zero_torch.init = zero_torch.move = lambda *arguments, **options: None
hosting.helper_name = lambda methods: None
host = hosting.Host(sys.argv[1], "float32")
host.use_zero_gpu()
model = host.loader(host.model).start().result()  # in another thread, where CUDA is not emulated
print(model.device, pickle.loads(pickle.dumps(model)) is model, len(pickle.dumps(model)) < 1000)

model = hosting.load_model(host.model, precision="float32", device="cpu")
run = explore(sys.argv[2], classes=["cat", "dog"], model=model, views=8)
buffer = run.embeddings.views.data_ptr()  # which the run's layouts hold as an array
*_, tuned = computing(run.image, run.recipe, ["tnt"], Engine(model, None, host.work), run)
print(tuned.trace("tnt").finished, run.embeddings.views.data_ptr() == buffer)
"""


def test_a_model_stays_on_the_emulated_cuda_and_a_job_frees_no_buffer(tiny_name, tmp_path):
    with scheduler(tmp_path) as gpus:
        command = [sys.executable, "-c", UNDER_SPACES, tiny_name, PHOTOS / "chelsea.png"]
        printed = subprocess.check_output(command, env=os.environ | gpus.env, text=True, timeout=200)
    assert [line for line in printed.splitlines() if "DEBUG" not in line] == ["cuda True True", "True True"]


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
    shutil.copytree(ROOT, tmp_path / "app", ignore=shutil.ignore_patterns(".*", "node_modules", "*.egg-info"))
    with serving(command=[python, str(tmp_path / "app/app.py")], env={"SPACE_ID": "a/b"}) as server:
        page = visit(server.url)
        upload(page, PHOTOS / "coffee.png")
        assert "espresso" in text(page, "[data-figure=classes]")
        choose(page, "tab", "tnt")
        assert len(drawn(page, "loss", 0)["y"]) == 11
