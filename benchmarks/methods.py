"""Each method beside the plain way of running it, with ViT-B/16, 64 views and 1,000 classes."""

import os
from functools import partial

from benchmarks.baselines import Plain
from benchmarks.harness import memory
from benchmarks.inputs import PHOTO, views_of
from benchmarks.timing import race, repeats_for, row, seconds, table, versus
from tta_core import TNTSettings, explore, load_image, load_model, solve_mta
from tta_core.inputs.classes import prompts
from tta_core.methods.tnt import tnt_step
from tta_core.model.loading import DEFAULT_MODEL


def main() -> None:
    model, photo = load_model(), load_image(PHOTO)
    repeats = partial(repeats_for, model.device)
    explore(photo, methods=["tnt", "tpt"], views=8)  # packs the weights for the backward passes
    run = explore(photo, methods=["tnt", "tpt"], tnt_steps=10)
    peak = memory(os.getpid(), "VmHWM")

    plain, pixels = Plain(DEFAULT_MODEL, model.device), views_of(photo).to(model.device) / 255
    embeddings, texts = run.embeddings.to(model.device), prompts(run.class_names, run.recipe.prompt.template)
    noise, selected = run.trace("tnt").noise[0].to(model.device), run.trace("tnt").selected_views

    def plain_mta() -> None:
        solve_mta(plain.encode_images(views_of(photo).to(model.device) / 255), embeddings.classes)

    table("Method", "Plain", "Here", "Speed-up")
    plain_views, here = race([plain_mta, partial(explore, photo)], repeats(3))
    versus("MTA, from a decoded image to its trace", plain_views, here)
    versus("1,000 new class names", *race([partial(each.encode_texts, texts) for each in (plain, model)], repeats(1)))
    plain_step = seconds(partial(plain.tnt_step, embeddings, pixels, noise, selected), repeats(1))
    step = partial(tnt_step, embeddings, TNTSettings(), model, pixels[selected], noise)
    versus("One TNT step, after the views are selected", plain_step, seconds(step, repeats(5)))
    # Plain TNT selects during its first step, and ends with one pass over the views.
    versus("TNT, ten steps and the prediction", 10 * plain_step + plain_views, run.seconds["tnt"])
    versus("TPT, after the views are encoded", seconds(partial(plain.tpt, embeddings, texts)), run.seconds["tpt"])
    row("The process's peak memory, with TNT and TPT", "", f"{peak / 1000:.1f} GB", "")


if __name__ == "__main__":
    main()
