"""The tuned engine beside plain float32 open_clip, as the authors run it: `python -m benchmarks.engine`."""

import time
from collections.abc import Callable

import open_clip
import torch
from torch.nn.functional import normalize

from benchmarks.harness import ROOT
from tta_core import TNTSettings, load_image, load_model
from tta_core.inputs.classes import IMAGENET, class_names, prompts
from tta_core.methods.common import Embeddings, most_confident
from tta_core.methods.tnt import first_noise, loss_terms, tnt_step
from tta_core.views import ViewSettings, draw_views, render_views


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The fastest of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def report(name: str, plain: float, tuned: float) -> None:
    print(f"{name:<40} plain {plain:8.3f} s   tuned {tuned:7.3f} s   {plain / tuned:6.1f} times", flush=True)


def main() -> None:
    model, exact = load_model(), load_model(precision="float32")
    plain = open_clip.create_model("ViT-B-16-quickgelu", "openai", device=model.device).eval().requires_grad_(False)
    print(f"{model.device}, {model.precision}, {torch.get_num_threads()} threads")
    photo = load_image(ROOT / "assets/photos/china.jpg")
    pixels = render_views(photo, draw_views(photo.size, ViewSettings()), 224).to(model.device) / 255
    mean, std = (
        torch.tensor(values, device=model.device).view(3, 1, 1)
        for values in (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD)
    )

    def plain_encode(batch: torch.Tensor) -> torch.Tensor:
        return normalize(plain.encode_image((batch - mean) / std), dim=-1)

    plain_encode(pixels[:4])
    plain_time = seconds(lambda: plain_encode(pixels), 2)
    report("Encode 64 views", plain_time, seconds(lambda: model.encode_images(pixels), 3))
    report("Encode 64 views in float32", plain_time, seconds(lambda: exact.encode_images(pixels), 2))

    texts = prompts(class_names(IMAGENET), "a photo of a {}.")
    tokens = open_clip.tokenize(list(texts)).to(model.device)
    plain_time = seconds(lambda: [plain.encode_text(batch) for batch in tokens.split(100)])
    report("Encode 1,000 class names", plain_time, seconds(lambda: model.encode_texts(texts), 2))

    embeddings = Embeddings(model.encode_images(pixels), model.encode_texts(texts), model.logit_scale)
    settings = TNTSettings()
    noise = first_noise(pixels.shape[1:], settings.epsilon, seed=0).to(model.device)
    selected = most_confident(embeddings.logits(embeddings.views), settings.tuning_views)

    def plain_step() -> None:
        variable = noise.clone().requires_grad_()
        loss_terms(embeddings, plain_encode((pixels + variable).clamp(0, 1))[selected], settings)[-1].backward()

    tuned_time = seconds(lambda: tnt_step(embeddings, settings, model, pixels[selected], noise), 4)
    report("One TNT step, after selection", seconds(plain_step), tuned_time)


if __name__ == "__main__":
    main()
