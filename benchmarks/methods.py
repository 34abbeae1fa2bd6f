"""Each method beside the plain way of running it, with ViT-B/16, 64 views and 1,000 classes."""

import os
from functools import partial

import torch

from benchmarks.baselines import Plain
from benchmarks.harness import memory
from benchmarks.inputs import PHOTO, views_of
from benchmarks.timing import alone, repeats_for, row, seconds, table, versus
from tta_core import TNTSettings, explore, load_image, load_model, solve_mta
from tta_core.inputs.classes import IMAGENET, class_names, prompts
from tta_core.methods.common import Embeddings, most_confident
from tta_core.methods.tnt import tnt_step
from tta_core.model.device import best_device
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.run.recipe import PromptSettings

WORKS = (
    "MTA, from a decoded image to its trace",
    "1,000 new class names",
    "One TNT step, after the views are selected",
    "TNT, ten steps and the prediction",
    "TPT, after the views are encoded",
)
TEXTS = prompts(class_names(IMAGENET), PromptSettings.template)


def plain_seconds(embeddings: Embeddings) -> list[float]:
    device, photo = best_device(), load_image(PHOTO)
    plain, embeddings, repeats = Plain(DEFAULT_MODEL, device), embeddings.to(device), partial(repeats_for, device)
    pixels, selected = views_of(photo).to(device) / 255, most_confident(embeddings.logits(embeddings.views), 6)
    stages = (
        partial(plain.encode_images, pixels),
        lambda: views_of(photo).to(device) / 255,
        partial(solve_mta, embeddings.views, embeddings.classes),
    )
    mta = sum(seconds(stage, repeats(3)) for stage in stages)  # each at its best
    names = seconds(partial(plain.encode_texts, TEXTS), repeats(1))
    step = seconds(partial(plain.tnt_step, embeddings, pixels, torch.zeros_like(pixels[0]), selected), repeats(1))
    # Plain TNT selects during its first step, and ends with one pass over the views.
    return [mta, names, step, 10 * step + mta, seconds(partial(plain.tpt, embeddings, TEXTS))]


def main() -> None:
    model, photo = load_model(), load_image(PHOTO)
    repeats = partial(repeats_for, model.device)
    explore(photo, methods=["tnt", "tpt"], views=8)  # packs the weights for the backward passes
    run = explore(photo, methods=["tnt", "tpt"], tnt_steps=10)
    trace, embeddings = run.trace("tnt"), run.embeddings.to(model.device)
    pixels, noise = views_of(photo)[trace.selected_views].to(model.device) / 255, trace.noise[0].to(model.device)
    here = [
        seconds(partial(explore, photo), repeats(3)),
        seconds(partial(model.encode_texts, TEXTS), repeats(1)),
        seconds(partial(tnt_step, embeddings, TNTSettings(), model, pixels, noise), repeats(5)),
        run.seconds["tnt"],
        run.seconds["tpt"],
    ]

    table("Method", "Plain", "Here", "Speed-up")
    for name, plain, taken in zip(WORKS, alone(plain_seconds, run.embeddings), here, strict=True):
        versus(name, plain, taken)
    row("The process's peak memory, with TNT and TPT", "", f"{memory(os.getpid(), 'VmHWM') / 1000:.1f} GB", "")


if __name__ == "__main__":
    main()
