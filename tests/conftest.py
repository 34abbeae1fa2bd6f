import ctypes
import gc
import json
import os
from pathlib import Path

import open_clip
import pytest
import torch
from hypothesis import settings
from safetensors.torch import save_file

from benchmarks.harness import browser_path
from tta_core import TNTSettings, explore, load_image, load_model
from tta_core.model import loading

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
PHOTOS = ROOT / "assets" / "photos"
INPUTS = ROOT / "tests" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text("utf-8"))
REFUSALS = {  # the causes that expected.json describes, in our words
    "classes/several_lists.json": "several lists: “river”, “wood”",
    "classes/extra_key.json": "“note”",
    "classes/header_only.csv": "is empty",
    "folders/corruption_root": "Name one corruption and severity, such as corruption_root/fog/1",
    "folders/severities": "Name one severity",
    "folders/zero_and_one": "0 and 1. Give their names with --classes",
    "folders/images_and_annotations": "annotations, images, which are not classes",
    "folders/prefixed_splits": "splits, not classes",
    "folders/flat_with_label_file": "0 and 1. Give their names with --classes",
    "prompts/conditional.pth.tar-10": "CoCoOp.*meta_net",
}
CLASSES = ["cat", "dog", "red fox", "coffee_cup", "rocket", "bell tower", "astronaut", "lake"]
TINY = {
    "embed_dim": 32,
    "quick_gelu": True,
    "vision_cfg": {"image_size": 32, "patch_size": 8, "width": 64, "head_width": 16, "layers": 2},
    "text_cfg": {"width": 32, "heads": 2, "layers": 2},
}


def write_model(folder, config=TINY, seed=0):
    """A randomly initialised CLIP on disk. Returns the name that loads it."""
    torch.manual_seed(seed)
    clip = open_clip.CLIP(**config, init_logit_scale=torch.tensor(100.0).log().item())
    folder.mkdir(exist_ok=True)
    save_file(clip.state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    return f"local-dir:{folder}"


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["TTA_EXPLORER_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def _one_browser():
    """Exports would not find Playwright's own."""
    os.environ.setdefault("BROWSER_PATH", browser_path())


@pytest.fixture(scope="session")
def tiny_name(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny(tiny_name):
    return load_model(tiny_name, precision="float32", device="cpu")


@pytest.fixture(scope="module")
def real():
    return load_model(precision="float32", device="cpu")


@pytest.fixture(scope="session")
def photo():
    return load_image(PHOTOS / "chelsea.png")


@pytest.fixture(scope="session")
def run(tiny, photo):
    return explore(photo, methods=["mta", "tnt"], classes=CLASSES, model=tiny, views=16, tnt=TNTSettings(steps=3))


def unload_real_models(*kept):
    """A process keeps each model that it loads, and two workers that had them all would run out of memory."""
    names = {name for name, *_ in loading._loaded if name not in kept and "local-dir" not in name}
    for name in names:
        loading.unload_model(name)
    if names:
        gc.collect()
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # glibc would keep the freed gigabytes


@pytest.fixture(autouse=True)
def _one_real_model_after_a_test():
    yield
    unload_real_models(loading.DEFAULT_MODEL)


@pytest.fixture(scope="module", autouse=True)
def _no_real_model_after_a_module():
    yield
    unload_real_models()
