"""Encoding 64 views: each backbone beside plain open_clip, and ViT-B/16 beside OpenVINO."""

from functools import partial

from benchmarks.baselines import Plain
from benchmarks.inputs import PHOTO, views_of
from benchmarks.timing import race, repeats_for, table, versus
from tta_core import load_image, load_model
from tta_core.model.loading import DEFAULT_MODEL, OPENAI_MODELS


def against_plain(name: str, rounds: int) -> None:
    model = load_model(name)
    pixels = views_of(load_image(PHOTO)).to(model.device) / 255
    works = [partial(each.encode_images, pixels) for each in (Plain(name, model.device), model)]
    versus(f"{name} in {model.precision}, against plain", *race(works, repeats_for(model.device, rounds)))


def main() -> None:
    table("Encoding 64 views", "Baseline", "Here", "Speed-up")
    for name in OPENAI_MODELS:
        against_plain(name, 1 if name == "ViT-L-14" else 3)
    pixels = views_of(load_image(PHOTO)) / 255
    for precision in ("auto", "float32"):
        model = load_model(precision=precision)
        if model.device.type == "cpu":
            rival = Plain(DEFAULT_MODEL, model.device).with_openvino("bf16" if model.precision == "bfloat16" else "f32")
            works = [partial(rival, pixels), partial(model.encode_images, pixels)]
            versus(f"{DEFAULT_MODEL} in {model.precision}, against OpenVINO's", *race(works, 5))


if __name__ == "__main__":
    main()
