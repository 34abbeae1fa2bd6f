"""Encoding 64 views beside plain open_clip, and ViT-B/16 beside OpenVINO. Any arguments name the backbones."""

import sys
from functools import partial

from benchmarks.baselines import Plain
from benchmarks.inputs import PHOTO, views_of
from benchmarks.timing import alone, race, repeats_for, seconds, table, versus
from tta_core import load_image, load_model
from tta_core.model.device import best_device
from tta_core.model.loading import DEFAULT_MODEL, OPENAI_MODELS


def plain_seconds(name: str, repeats: int) -> float:
    plain = Plain(name, best_device())
    return seconds(partial(plain.encode_images, views_of(load_image(PHOTO)).to(plain.device) / 255), repeats)


def against_plain(name: str, precisions: tuple[str, ...], rounds: int) -> None:
    pixels, repeats = views_of(load_image(PHOTO)).to(best_device()) / 255, repeats_for(best_device(), rounds)
    plain = alone(plain_seconds, name, repeats)
    for model in (load_model(name, precision=precision) for precision in precisions):
        versus(
            f"{name} in {model.precision}, against plain", plain, seconds(partial(model.encode_images, pixels), repeats)
        )


def main() -> None:
    table("Encoding 64 views", "Baseline", "Here", "Speed-up")
    for name in sys.argv[1:] or OPENAI_MODELS:
        against_plain(name, ("auto", "float32") if name == DEFAULT_MODEL else ("auto",), 1 if name == "ViT-L-14" else 3)
    pixels = views_of(load_image(PHOTO)) / 255
    for precision in ("auto", "float32"):
        model = load_model(precision=precision)
        if model.device.type == "cpu":
            theirs = "bf16" if model.precision == "bfloat16" else "f32"  # as it chooses by default
            works = [
                partial(Plain(DEFAULT_MODEL, model.device).with_openvino(theirs), pixels),
                partial(model.encode_images, pixels),
            ]
            versus(f"{DEFAULT_MODEL} in {model.precision}, against OpenVINO in {theirs}", *race(works, 3))


if __name__ == "__main__":
    main()
