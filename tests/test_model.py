import copy
import http.server
import json
import os
import pickle
import subprocess
import sys
import threading
from types import SimpleNamespace

import open_clip
import pytest
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter
from safetensors import safe_open

from tests.conftest import CLASSES, PHOTOS, TINY, write_model
from tta_core import TTAError, explore, load_model
from tta_core.model import checkpoints, class_cache, loading
from tta_core.model.image_tower import image_tower
from tta_core.model.loading import OPENAI_MODELS, WEIGHTS_FILE, BackgroundModel
from tta_core.model.text_tower import SoftPrompt
from tta_core.progress import finish
from tta_core.run.file import pack_run, unpack_run
from tta_core.views import ViewSettings, draw_views, render_views, stack_pixels

PROMPTS = ["a photo of a cat.", "猫", "", "a much longer sentence, with 50% more words in it", "x <end_of_text> y"]
RESNET = {"image_size": 64, "layers": [1, 1, 1, 1], "width": 16, "head_width": 16}


def assert_equals_open_clip(model, clip, pixels):
    mean, std = (torch.tensor(clip.visual.preprocess_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    with torch.no_grad():
        images = clip.eval().encode_image((pixels - mean) / std, normalize=True)
        texts = clip.encode_text(open_clip.tokenize(PROMPTS), normalize=True)
    torch.testing.assert_close(model.encode_images(pixels), images, atol=1e-4, rtol=0)
    torch.testing.assert_close(model.encode_texts(PROMPTS), texts, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"quick_gelu": False},
        {"vision_cfg": RESNET},
        {"vision_cfg": TINY["vision_cfg"] | {"pool_type": "avg"}},
        {"vision_cfg": TINY["vision_cfg"] | {"ls_init_value": 0.5}},
        {"text_cfg": TINY["text_cfg"] | {"no_causal_mask": True, "pool_type": "last"}},
    ],
)
def test_every_architecture_equals_open_clip(tmp_path, changes):
    name = write_model(tmp_path, TINY | changes)
    model = load_model(name, precision="float32", device="cpu")
    assert_equals_open_clip(model, open_clip.create_model(name), torch.rand(11, 3, model.resolution, model.resolution))


def test_a_resnets_folded_norms_keep_its_embeddings_and_gradient():
    torch.manual_seed(0)
    clip = open_clip.CLIP(**TINY | {"vision_cfg": RESNET}).eval().requires_grad_(False)
    for norm in (each for each in clip.modules() if isinstance(each, torch.nn.BatchNorm2d)):
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            values.uniform_(0.2, 1.2)  # a new ResNet's norms do nothing, or silence their branch
    pixels = torch.randn(3, 3, 64, 64, requires_grad=True)
    outcomes = []
    for tower in (clip.visual, image_tower(copy.deepcopy(clip.visual), torch.float32)):
        embeddings = tower(pixels)
        (gradient,) = torch.autograd.grad(embeddings.square().sum(), pixels)
        outcomes.append([embeddings / embeddings.norm(), gradient / gradient.norm()])
    torch.testing.assert_close(*outcomes, atol=1e-5, rtol=0)


@pytest.mark.real
def test_the_real_model_equals_open_clip(real, photo):
    pixels = render_views(photo, draw_views(photo.size, ViewSettings(views=8))[:5], 224) / 255
    assert_equals_open_clip(real, open_clip.create_model("ViT-B-16-quickgelu", "openai"), pixels)
    assert real.logit_scale == 100
    cosines = (load_model().encode_images(pixels).cpu() * real.encode_images(pixels)).sum(1)
    assert cosines.min() > 0.9995


def test_loading_leaves_the_global_generator_alone(tmp_path):
    name = write_model(tmp_path)
    before = torch.get_rng_state()
    load_model(name)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.real
@pytest.mark.parametrize("name", OPENAI_MODELS)
def test_openais_weights_are_recognised_and_no_others(name):
    def with_bias_of(model):
        with safe_open(hf_hub_download(OPENAI_MODELS[model].repository, WEIGHTS_FILE), "pt") as weights:
            return SimpleNamespace(ln_final=SimpleNamespace(bias=weights.get_tensor("ln_final.bias").half().float()))

    assert [other for other in OPENAI_MODELS if checkpoints.is_openai(name, with_bias_of(other))] == [name]


@pytest.mark.real
def test_a_path_to_openais_weights_keeps_quick_gelu():
    path = hf_hub_download(OPENAI_MODELS["ViT-B-32"].repository, WEIGHTS_FILE)
    by_path = load_model(f"ViT-B-32:{path}")
    assert by_path.name == f"ViT-B-32-quickgelu:{path}"
    assert pickle.loads(pickle.dumps(by_path)) is by_path
    torch.testing.assert_close(by_path.encode_texts(PROMPTS), load_model("ViT-B-32").encode_texts(PROMPTS))


@pytest.mark.parametrize(
    ("architecture", "advice"), [("RN101", "RN101-quickgelu:PATH"), ("ViT-B-16-SigLIP", "resizes.*local-dir:FOLDER")]
)
def test_a_checkpoint_that_cannot_say_what_it_needs_is_refused(architecture, advice):
    with pytest.raises(TTAError, match=advice):
        load_model(f"{architecture}:{__file__}")
    for plain in ("RN101-quickgelu", "ViT-B-32", "ViT-H-14", "convnext_base"):
        checkpoints.check_unambiguous(plain)


def test_a_xet_downloads_two_bars_never_run_backwards(monkeypatch):
    def download(*arguments, tqdm_class):
        with XetDownloadProgressReporter(
            reconstruction_desc="", total=600e6, log_level=0, tqdm_class=tqdm_class
        ) as bars:
            for received, written in (200e6, 0), (400e6, 100e6), (620e6, 300e6), (620e6, 600e6):
                rates = {"total_bytes_completion_rate": 1, "total_transfer_bytes_completion_rate": 1}
                counts = {"total_bytes_completed": written, "total_transfer_bytes_completed": received}
                bars.update_progress(SimpleNamespace(total_bytes=600e6, **counts, **rates))

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    seen = []
    loading._download("ViT-B-16", seen.append)
    assert [(each.done, each.total) for each in seen] == [(done, 600) for done in (200, 200, 400, 400, 600, 600)]


def test_a_cpu_without_bfloat16_units_uses_int8_only_for_models_that_stay_faithful():
    code = (
        "import torch, tta_core.model.device as d\n"
        "print(*(d.working_dtype(torch.device('cpu'), 'auto', name) for name in ('ViT-B-16', 'ViT-B-16:laion2b')))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"})
    assert printed.split() == [b"torch.int8", b"torch.float32"]


def test_bfloat16_layers_work_where_onednn_has_no_kernels_for_them(tiny_name):
    code = (
        "import sys, torch, open_clip; from tta_core.model.image_tower import image_tower\n"
        "visual, x = open_clip.create_model(sys.argv[1]).visual.requires_grad_(False), torch.rand(2, 3, 32, 32)\n"
        "tower = image_tower(visual, torch.bfloat16)\n"
        "tower(x.clone().requires_grad_()).sum().backward()\n"
        "print(torch.cosine_similarity(tower(x), visual(x)).min().item())"
    )
    only_avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert float(subprocess.check_output([sys.executable, "-c", code, tiny_name], env=only_avx2)) > 0.999


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ViT-Z", {}, "ViT-B-16, ViT-B-32"),
        ("ViT-B-16:no-such-weights", {}, "Could not load"),
        ("ViT-B-16", {"precision": "int4"}, "auto, float32"),
        ("ViT-B-16", {"device": "gpu"}, "auto, cpu, mps, cuda"),
        ("ViT-B-16", {"device": "cuda:99"}, "cuda:99 cannot be used"),
    ],
)
def test_a_bad_model_is_named(name, options, message):
    with pytest.raises(TTAError, match=message):
        load_model(name, **options)


def test_a_name_too_long_for_the_model_is_refused(tiny):
    with pytest.raises(TTAError, match="too long for the model"):
        tiny.encode_texts(["word " * 80])


def test_equal_prompts_tie_exactly_wherever_they_stand(tiny, monkeypatch):
    embed = SoftPrompt._embed  # as if each row of a product rounded in its own way
    monkeypatch.setattr(SoftPrompt, "_embed", lambda *given: embed(*given) + 1e-6 * torch.rand(len(given[2]), 1))
    crane, heron, again = tiny.encode_texts(["a crane", "a heron", "a Crane"])
    assert torch.equal(crane, again)
    assert not torch.allclose(crane, heron)


def test_a_failed_download_is_a_message(tmp_path):
    class Refuse(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

        do_GET = do_HEAD

    with http.server.HTTPServer(("127.0.0.1", 0), Refuse) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path)}
        command = [sys.executable, "app.py", "run", PHOTOS / "chelsea.png"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        hub.shutdown()
    assert done.returncode == 1
    assert "Could not download the model ViT-B-16" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_background_load_that_failed_is_tried_again(tmp_path):
    background = BackgroundModel(f"local-dir:{tmp_path}")
    with pytest.raises(TTAError, match="Could not load"):
        finish(background.waiting())
    write_model(tmp_path)
    assert finish(background.waiting()).resolution == 32


class TestClassCache:
    @pytest.fixture(autouse=True)
    def _empty(self, monkeypatch, tmp_path):
        monkeypatch.setenv("TTA_EXPLORER_CACHE", str(tmp_path / "cache"))

    def stages(self, photo, model, classes=CLASSES):
        seen = []
        explore(photo, classes=classes, model=model, views=8, on_progress=seen.append)
        return {progress.stage for progress in seen}

    def test_a_list_is_encoded_once_unless_its_file_is_damaged(self, photo, tiny):
        assert "Encoding class names" in self.stages(photo, tiny)
        assert "Encoding class names" not in self.stages(photo, tiny)
        assert "Encoding class names" in self.stages(photo, tiny, CLASSES[::-1])
        for path in class_cache.cache_folder().iterdir():
            path.write_bytes(path.read_bytes()[:-9])
        assert "Encoding class names" in self.stages(photo, tiny)

    @pytest.mark.parametrize("damage", [lambda old: old[:-200] + bytes(200), lambda old: old.replace(b"F32", b"I32")])
    def test_what_is_read_back_is_verified(self, tiny, damage):
        class_cache.remember(tiny, ["a"], stored := torch.rand(8, 32))
        assert torch.equal(class_cache.recall(tiny, ["a"]), stored)
        (path,) = class_cache.cache_folder().iterdir()
        path.write_bytes(damage(path.read_bytes()))
        assert class_cache.recall(tiny, ["a"]) is None

    def test_other_weights_under_the_same_name_do_not_share(self, photo, tiny, tmp_path, monkeypatch):
        other = load_model(write_model(tmp_path / "other", seed=1))
        monkeypatch.setattr(other, "name", tiny.name)
        self.stages(photo, tiny)
        assert "Encoding class names" in self.stages(photo, other)

    def test_is_bounded(self, tiny, monkeypatch):
        monkeypatch.setattr(class_cache, "MAX_CACHE_BYTES", 10_000)
        for name in "abcdef":
            class_cache.remember(tiny, [name], torch.zeros(1000))
        assert len(list(class_cache.cache_folder().iterdir())) == 2

    def test_a_folder_that_cannot_be_written_only_costs_time(self, photo, tiny, tmp_path):
        (tmp_path / "cache").write_text("a file in the way")
        assert "Encoding class names" in self.stages(photo, tiny) & self.stages(photo, tiny)


def runs_both_methods(photo, model):
    run = explore(
        photo, methods=["mta", "tnt"], classes=["cat", "dog", "rocket"], model=model, views=8, tnt_tuning_views=2
    )
    noise = run.trace("tnt").noise
    assert noise.shape[-1] == model.resolution
    assert (noise[1] != noise[0]).float().mean() > 0.3
    return run


@pytest.mark.real
@pytest.mark.parametrize("name", ["RN50", "ViT-B-32", "ViT-L-14"])
def test_the_other_backbones(name, photo):
    model = load_model(name)
    if name == "ViT-L-14":  # the same code as ViT-B's, and too slow to run whole
        run = explore(photo, classes=["cat", "dog", "rocket"], model=model, views=8)
    else:
        run = runs_both_methods(photo, model)
    assert {run.top(method)[0]["name"] for method in run.traces} == {"cat"}
    with torch.no_grad():
        with loading._SkipRandomWeights():
            clip, _, preprocess = open_clip.create_model_and_transforms(f"{name}-quickgelu", "openai")
        image = clip.eval().encode_image(preprocess(photo)[None], normalize=True)[0]
        texts = clip.encode_text(open_clip.tokenize(PROMPTS), normalize=True)
    assert run.embeddings.views[0] @ image > 0.999
    torch.testing.assert_close(model.encode_texts(PROMPTS).cpu(), texts, atol=1e-4, rtol=0)


def test_a_model_of_another_family_keeps_its_own_ways(tmp_path, photo):
    vision = {"timm_model_name": "convnext_atto", "timm_pool": "", "timm_proj": "linear", "image_size": 64}
    name = write_model(tmp_path, TINY | {"vision_cfg": vision})
    config = json.loads((tmp_path / "open_clip_config.json").read_text())
    ways = {"mean": [0.5] * 3, "std": [0.5] * 3, "resize_mode": "squash", "interpolation": "bilinear"}
    (tmp_path / "open_clip_config.json").write_text(json.dumps(config | {"preprocess_cfg": ways}))
    model = load_model(name, device="cpu")
    clip, _, preprocess = open_clip.create_model_and_transforms(name)
    assert_equals_open_clip(model, clip, torch.rand(3, 3, 64, 64))
    run = unpack_run(pack_run(runs_both_methods(photo, model)), "run")
    assert run.provenance.precision == "float32"
    torch.testing.assert_close(stack_pixels([run.picture(0)])[0] / 127.5 - 1, preprocess(photo))
    torch.testing.assert_close(run.embeddings.views[:1], model.encode_images((preprocess(photo)[None] + 1) / 2))
