"""What evaluation adds to the encoding, and its memory: `python -m benchmarks.evaluation`. Needs Linux."""

import os
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.engine import seconds
from benchmarks.harness import ROOT, memory
from tta_core import evaluate, load_image, load_model
from tta_core.methods import QUICK_METHODS
from tta_core.progress import Progress


def make_folder(root: Path, count: int) -> Path:
    photos = [load_image(path) for path in sorted((ROOT / "assets/photos").iterdir())]
    for number in range(count):
        (root / str(number)).mkdir(parents=True)
        photos[number % len(photos)].resize((400 + number, 375)).save(root / str(number) / "photo.jpg")
    return root


def main() -> None:
    model, pixels = load_model(), torch.rand(64, 3, 224, 224)
    marks: dict[int, tuple[float, float]] = {}

    def mark(progress: Progress) -> None:
        marks[progress.done] = time.perf_counter(), memory(os.getpid())

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        evaluate(
            make_folder(folder / "a", 12), folder / "a-out", methods=QUICK_METHODS, classes="imagenet", on_progress=mark
        )
        each, encoding = (
            (marks[11][0] - marks[1][0]) / 10,
            seconds(lambda: [model.encode_images(pixels) for _ in range(4)]) / 4,
        )
        print(f"Six methods and the λ sweep: {each:.2f} s an image, {each / encoding:.2f} times its encoding")
        evaluate(
            make_folder(folder / "b", 201),
            folder / "b-out",
            methods=QUICK_METHODS,
            classes="imagenet",
            views=8,
            on_progress=mark,
        )
        print(f"Memory, 8 views an image: {marks[20][1]:.0f} MB after 20 images, {marks[200][1]:.0f} MB after 200")


if __name__ == "__main__":
    main()
