"""Code for GPUs, run against a stand-in. tests/test_gpu.py has the tests that need a real one."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from tests.conftest import CLASSES, TINY, write_model
from tests.fake_gpu import FakeGPU, is_there, make_subclass
from tests.test_evaluation import labelled_folder
from tests.test_model import RESNET
from tta_core import TTAError, evaluate, explore, explore_embeddings, load_model, solve_mta, train_prompt
from tta_core.methods.built_in import BUILT_IN
from tta_core.methods.rlcf import RLCF
from tta_core.model import device, loading


@pytest.fixture(autouse=True)
def _forget_devices(monkeypatch, tiny_name, tmp_path):
    monkeypatch.setenv("TTA_EXPLORER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "_loaded", {})
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (9, 0))
    monkeypatch.setattr(torch.Tensor, "_make_subclass", staticmethod(make_subclass))
    monkeypatch.setattr(RLCF, "helper", tiny_name)
    for remembered in (device.best_device, device._failure):
        remembered.cache_clear()
    yield
    for remembered in (device.best_device, device._failure):
        remembered.cache_clear()


@pytest.mark.parametrize(
    "slip",
    [
        lambda there, here: there + here,
        lambda there, here: torch.cat([there.float()[:1], here]),
        lambda there, here: here[there.long()],
        lambda there, here: there.softmax(0).numpy(),
        lambda there, here: there.cpu() @ here.to(there.device),
    ],
)
def test_the_stand_in_is_strict(slip):
    with FakeGPU(), pytest.raises((RuntimeError, TypeError), match="device"):
        slip(torch.ones(2, device="cuda"), torch.ones(2))


@pytest.mark.parametrize(
    ("kind", "precision", "options"),
    [
        ("cuda", "float32", {}),
        ("cuda", "float32", {"ensemble": True, "mta_preset": "appendix", "tnt_temperature": 0}),
        ("cuda", "auto", {"augmix": True, "seeds": 2}),
        ("mps", "float32", {}),
    ],
)
def test_every_method_keeps_its_tensors_on_the_right_device(
    tiny_name, photo, tmp_path, monkeypatch, kind, precision, options
):
    options = options | {
        "methods": BUILT_IN,
        "classes": CLASSES,
        "model": tiny_name,
        "views": 10,
        "extra_images": [photo],
    }
    with FakeGPU(kind):
        run = explore(photo, device=kind, precision=precision, **options)
    monkeypatch.setenv("TTA_EXPLORER_CACHE", str(tmp_path / "another"))
    expected = explore(photo, device="cpu", precision="float32", **options)
    assert (run.provenance.device, run.provenance.precision) == (kind, precision.replace("auto", "float16"))
    records = (run.embeddings, *run.traces.values(), *run.repeats)
    assert not any(is_there(value) for record in records for value in vars(record).values())
    torch.testing.assert_close(run.embeddings.views, expected.embeddings.views, atol=0.01, rtol=0)
    for name in BUILT_IN if precision == "float32" else ():
        torch.testing.assert_close(run.trace(name).scores, expected.trace(name).scores, atol=0.01, rtol=0)


def test_training_evaluating_and_the_solvers_do_too(tiny_name, tmp_path):
    photos, options = labelled_folder(tmp_path / "photos"), {"model": tiny_name, "device": "cuda"}
    (photos / "cat/broken.jpg").unlink()
    with FakeGPU():
        assert train_prompt(photos, tmp_path / "prompt", shots=2, epochs=1, **options)["held_out"]["images"] == 8
        options |= {"coop": tmp_path / "prompt", "views": 8, "limit": 2}
        assert evaluate(photos, tmp_path / "out", methods=["tpt", "zero"], **options)["images"] == 2
        views, classes = torch.randn(8, 4, device="cuda"), torch.randn(3, 4)
        torch.testing.assert_close(
            solve_mta(views, classes).logits, explore_embeddings(views, classes).trace("mta").logits
        )


@pytest.mark.parametrize("changes", [{}, {"vision_cfg": RESNET}], ids=["ViT", "ResNet"])
def test_mps_gets_contiguous_attention_and_one_thread_at_a_time(photo, tmp_path, changes):
    name, contiguous, inside, crowded = write_model(tmp_path / "model", TINY | changes), [], threading.Lock(), []

    def watch(func, args):
        if func is scaled_dot_product_attention:
            contiguous.extend(each.is_contiguous() for each in args)
        if not inside.acquire(blocking=False):
            return crowded.append(func)
        time.sleep(1e-5)
        return inside.release()

    def visit(precision):
        with FakeGPU("mps", watch):
            model = load_model(name, precision=precision, device="mps")
            explore(photo, methods=["mta", "tnt"], classes=CLASSES, model=model, views=8)
            model.encode_texts(CLASSES)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(visit, ["float32", "auto"]))
    assert (set(contiguous), crowded) == ({True}, [])


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_prefers_cuda_then_mps(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    with FakeGPU("cuda" if cuda else "mps"):
        assert device.best_device().type == expected


def test_a_card_with_no_kernels_gives_way_to_the_cpu_unless_it_was_asked_for(tiny_name, monkeypatch, caplog):
    def fail(func, args):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with FakeGPU(on_call=fail):
        assert load_model(tiny_name).device.type == "cpu"
        with pytest.raises(TTAError, match="cuda cannot be used: CUDA error: no kernel image"):
            load_model(tiny_name, device="cuda")
    assert "Using the CPU, because cuda cannot be used: CUDA error: no kernel image" in caplog.text


@pytest.mark.parametrize(
    "words",
    [
        "DefaultCPUAllocator: not enough memory: you tried to allocate 4 bytes.",
        "DefaultCPUAllocator: can't allocate memory",
        "MPS backend out of memory",
    ],
)
def test_each_systems_words_for_no_memory_are_known(words):
    with pytest.raises(TTAError, match="ran out of memory"), device.memory_errors():
        raise RuntimeError(words)
