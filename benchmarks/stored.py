"""What stored embeddings save, and the memory that an evaluation of 50,000 of them takes."""

import os
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
from torch.nn.functional import normalize

from benchmarks.harness import memory
from benchmarks.inputs import write_folder
from benchmarks.timing import duration, row, seconds, table
from tta_core import MTA, evaluate, load_model
from tta_core.evaluation.store import Encoded, Store
from tta_core.inputs.datasets import LabelledFolder
from tta_core.progress import Progress
from tta_core.views import ViewSettings

FEW, MANY = 200, 50_000
VIEWS = 8  # few views make the first evaluation cheap, and so the ratio hard to meet


class Alone(MTA):
    """Without MeanShift and the λ sweep, which would triple the wait."""

    baseline = None  # type: ignore[assignment]


def further_method(folder: Path) -> None:
    images = write_folder(folder / "images", FEW, classes=10)
    go = partial(evaluate, images, folder / "few", classes="imagenet", views=VIEWS)
    first = seconds(go)
    table(f"{FEW} images, {VIEWS} views, 1,000 classes", "Time", "Of the first")
    row("The first evaluation, of MTA", first, "1")
    for name in ("zero", "mean", "threshold", "tda"):
        further = seconds(partial(go, methods=[name]))
        row(f"Then `{name}`", further, f"1/{first / further:.0f}")


def level_memory(folder: Path) -> None:
    """The embeddings are random, and there are no photos."""
    classes = tuple(f"kind {number}" for number in range(100))
    data = LabelledFolder(folder, "number", classes, {f"{n}.jpg": n % len(classes) for n in range(MANY)})
    go = partial(evaluate, data, folder / "many", methods=[Alone()], views=VIEWS)
    marks = {}

    def stop(progress: Progress) -> None:
        if progress.stage == "Evaluating":
            raise InterruptedError

    def mark(progress: Progress) -> None:
        if progress.done + 1 in (1000, MANY // 2, MANY):
            marks[progress.done + 1] = memory(os.getpid())

    with suppress(InterruptedError):
        go(on_progress=stop)
    store, settings = Store(folder / "many"), ViewSettings(views=VIEWS)
    with patch("os.fsync"):
        for image in data.images:
            views = normalize(torch.randn(512) + torch.randn(VIEWS, 512) / 2, dim=1)
            store.keep_views(image, settings, Encoded(views, "random", 0))
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    taken = seconds(partial(go, on_progress=mark))
    levels = ", ".join(f"{megabytes:,.0f} MB at {count:,}" for count, megabytes in marks.items())
    print(f"\nMTA on {MANY:,} stored images of {VIEWS} views takes {duration(taken)}. Memory is {levels},")
    print(f"and at most {memory(os.getpid(), 'VmHWM'):,.0f} MB with the report.")


def main() -> None:
    load_model()
    with tempfile.TemporaryDirectory() as name:
        further_method(Path(name))
        level_memory(Path(name))


if __name__ == "__main__":
    main()
