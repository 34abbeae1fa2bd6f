"""The GPU against the CPU. These need no download, and skip only where there is no GPU."""

import open_clip
import pytest
import torch

from tests.conftest import CLASSES, write_model
from tests.test_mta import CLASSES as CLASS_EMBEDDINGS
from tests.test_mta import PRESETS, VIEWS, rounds_run
from tta_core import MTASettings, explore, load_model, solve_mta
from tta_core.model.device import best_device

GPU = best_device()
pytestmark = pytest.mark.skipif(GPU.type == "cpu", reason="there is no GPU")


@pytest.fixture(scope="module")
def runs(tmp_path_factory, photo):
    name = write_model(tmp_path_factory.mktemp("random"), open_clip.get_model_config("ViT-B-16-quickgelu"))
    models = {"cpu": ("float32", "cpu"), "exact": ("float32", None), "default": ("auto", None)}
    return {
        key: explore(
            photo,
            methods=["mta", "tnt"],
            classes=CLASSES,
            views=16,
            model=load_model(name, precision=precision, device=device),
        )
        for key, (precision, device) in models.items()
    }


@pytest.mark.parametrize("preset", PRESETS)
def test_the_solver_agrees(preset):
    on_cpu, on_gpu = (
        solve_mta(VIEWS[1].to(device), CLASS_EMBEDDINGS, settings=MTASettings(preset=preset)) for device in ("cpu", GPU)
    )
    torch.testing.assert_close(on_gpu.logits, on_cpu.logits, atol=2e-3, rtol=0)


@pytest.mark.skipif(GPU.type != "cuda", reason="only CUDA reports a wait")
def test_the_solver_never_waits_for_the_gpu():
    views = VIEWS[1].to(GPU)
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert rounds_run(views) == 5
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_the_crops_agree(runs):
    crops = runs["cpu"].crops()
    levels = (crops.pixels(GPU).cpu().int() - crops.pixels(torch.device("cpu"))).abs()
    assert levels.max() <= 1
    assert levels.float().mean() < 0.05  # exact ties can round either way


def test_float32_agrees(runs):
    on_cpu, on_gpu = runs["cpu"], runs["exact"]
    assert (on_gpu.provenance.device, on_gpu.provenance.precision) == (GPU.type, "float32")
    torch.testing.assert_close(on_gpu.embeddings.views, on_cpu.embeddings.views, atol=1e-4, rtol=0)
    torch.testing.assert_close(on_gpu.trace("mta").logits, on_cpu.trace("mta").logits, atol=1e-2, rtol=0)
    torch.testing.assert_close(on_gpu.trace("tnt").loss, on_cpu.trace("tnt").loss, atol=2e-3, rtol=0)
    assert (on_gpu.trace("tnt").noise == on_cpu.trace("tnt").noise).float().mean() > 0.99


def test_the_default_precision_stays_close(runs):
    on_cpu, on_gpu = runs["cpu"], runs["default"]
    assert (on_gpu.embeddings.views * on_cpu.embeddings.views).sum(1).min() > 0.9995
    noise = on_gpu.trace("tnt").noise
    assert noise.isfinite().all()
    assert (noise[1] != noise[0]).float().mean() > 0.4  # half of the elements step off their bound
