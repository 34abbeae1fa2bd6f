"""int8, and the choice of kernels."""

import json
import os
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.harness import AVX2_ONLY
from tests.conftest import CLASSES
from tests.test_evaluation import labelled_folder
from tta_core import TTAError, evaluate, explore, load_model, load_run, save_run
from tta_core.model import device, kernels
from tta_core.model.int8 import Int8Linear, for_few_rows
from tta_core.model.linear import FrozenLinear

needs_int8 = pytest.mark.skipif(not kernels.onednn_takes(torch.int8), reason="int8 needs x86")
TUNED = {"methods": ["mta", "tnt"], "classes": CLASSES, "views": 16, "tnt_steps": 3}


@pytest.fixture(scope="module")
def rough(tiny_name):
    return load_model(tiny_name, precision="int8", device="cpu")


@needs_int8
@given(seed=st.integers(0, 2**31), outlier=st.sampled_from([0, 1, 30, 1000]))
def test_a_product_in_bytes_is_close_whatever_the_tokens_share(seed, outlier):
    generator = torch.Generator().manual_seed(seed)
    weight, bias, x = (torch.randn(shape, generator=generator) for shape in ((48, 64), (48,), (2, 9, 64)))
    x[..., 5] += outlier
    exact = FrozenLinear(weight.half().float(), bias, torch.float32)  # as CLIP was published
    error = Int8Linear(exact)(x) - exact(x)
    assert error[:, 0].abs().max() < 1e-2
    assert 0.01 < error[:, 1:].std() < 0.15  # of products whose spread is 8


@needs_int8
def test_no_sum_saturates_on_a_cpu_without_vnni():
    code = (
        "import torch; from tta_core.model.int8 import *; from tta_core.model.int8 import _rotated\n"
        "ones = _rotated(torch.ones(64)); x = torch.stack([ones, ones, -ones])[None]\n"  # all levels at their limits
        "print(Int8Linear(FrozenLinear(ones.repeat(16, 1), None, torch.float32))(x)[0, 1, 0].item())"
    )
    assert float(subprocess.check_output([sys.executable, "-c", code], env=os.environ | AVX2_ONLY)) == pytest.approx(
        64, rel=0.01
    )


@needs_int8
@pytest.mark.real
def test_int8_keeps_the_fidelity_limit_and_the_original_exact(real, photo):
    exact, rough = (
        explore(photo, classes=CLASSES, views=8, model=each)
        for each in (real, load_model(precision="int8", device="cpu"))
    )
    cosines = (exact.embeddings.views * rough.embeddings.views).sum(1)
    assert 0.9995 < cosines[1:].median() < 0.99999
    torch.testing.assert_close(rough.trace("zero-shot").logits, exact.trace("zero-shot").logits, atol=1e-4, rtol=0)


@needs_int8
def test_tnt_and_its_control_see_float32_beside_views_in_int8(run, rough, photo, tmp_path):
    save_run(explore(photo, model=rough, **TUNED), tmp_path / "rough.ttarun")
    saved = load_run(tmp_path / "rough.ttarun")
    mine, exact = saved.trace("tnt"), run.trace("tnt")
    assert (saved.provenance.precision, mine.precision) == ("int8", "float32")
    assert (saved.embeddings.views - run.embeddings.views).abs().max() > 1e-4
    for name in ("selected_views", "loss", "votes", "control_votes"):
        torch.testing.assert_close(getattr(mine, name), getattr(exact, name))
    torch.testing.assert_close(mine.without_noise(saved.embeddings), run.embeddings.views)


@needs_int8
def test_an_evaluation_goes_on_in_the_precision_that_it_began_in(tiny_name, tmp_path):
    folder, out = labelled_folder(tmp_path / "photos"), tmp_path / "out"
    evaluate(folder, out, model=tiny_name, precision="int8", device="cpu", views=8, limit=2)
    evaluate(folder, out, model=tiny_name, device="cpu", views=8, limit=4)
    assert json.loads((out / "evaluation.json").read_text())["settings"]["precision"] == "int8"
    with pytest.raises(TTAError, match="another precision"):
        evaluate(folder, out, model=tiny_name, precision="float32", device="cpu", views=8, limit=6)


@needs_int8
def test_the_faster_kernel_is_measured_once_for_each_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("TTA_EXPLORER_CACHE", str(tmp_path))
    (tmp_path / "kernels.json").write_text("[damaged")
    choices = []
    for machine, times in ("one", [2, 1]), ("one", [1, 2]), ("other", [1, 2]):
        monkeypatch.setattr(kernels, "_machine", lambda machine=machine: machine)
        monkeypatch.setattr(kernels, "_race", lambda times=times: times)
        choices.append(kernels._packing_is_faster.__wrapped__())
    assert choices == [False, False, True]


def test_public_operations_stand_in_for_missing_private_ones(monkeypatch):
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.setattr(torch.ops, "onednn", object())
    assert device.working_dtype(torch.device("cpu"), "auto", "ViT-B-16") == torch.float32
    monkeypatch.setattr(torch.ops, "quantized", object())
    layer = for_few_rows(FrozenLinear(torch.eye(2), torch.ones(2), torch.float32))
    assert layer(torch.ones(1, 2)).tolist() == [[2, 2]]
