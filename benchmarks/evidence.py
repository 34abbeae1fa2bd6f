"""Whether the evidence is true, and what it costs: `python -m benchmarks.evidence PHOTOS`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import adaptive_avg_pool2d, interpolate

from benchmarks.timing import race, row, table
from tta_core import Run, explore, load_model
from tta_core.edits import PAINT_COLOUR
from tta_core.views import render_views

PHOTOS, VIEWS, CELLS = 50, 32, 20  # a tenth of the photo is 40 of its 20 × 20 cells
NEGLIGIBLE = 1e-3  # a view with less of the mode's weight is not encoded again


def margin_with(run: Run, covered: torch.Tensor, classes: list[int]) -> float:
    """The mode's margin at its own weights, once those cells are grey."""
    mask = torch.zeros(CELLS**2).index_fill(0, covered, 1).view(1, 1, CELLS, CELLS)
    pixels = np.array(run.photo)
    pixels[interpolate(mask, pixels.shape[:2])[0, 0].bool().numpy()] = PAINT_COLOUR
    weights = run.trace("mta").mode_weights[-1]
    views = (weights > NEGLIGIBLE).nonzero()[:, 0].tolist()
    f = load_model().encode_images(render_views(Image.fromarray(pixels), [run.views[view] for view in views], 224))
    first, second = run.embeddings.logits(weights[views] @ f.cpu())[classes]
    return float(first - second)


def drops(path: Path, generator: torch.Generator) -> list[float]:
    """From covering the tenth with most evidence, the same patches moved to a random place, and random cells."""
    run = explore(path, views=VIEWS)
    classes = [each["index"] for each in run.top("mta", 2)]
    cells = adaptive_avg_pool2d(torch.from_numpy(run.evidence(classes[0], classes[1]))[None], CELLS)[0]
    count, shift = CELLS**2 // 10, torch.randint(CELLS, [2], generator=generator).tolist()
    choices = (cells, cells.roll(shift, (0, 1)), torch.rand(CELLS, CELLS, generator=generator))
    whole = margin_with(run, torch.tensor([], dtype=torch.long), classes)
    return [whole - margin_with(run, each.flatten().topk(count).indices, classes) for each in choices]


def cost(path: Path) -> float:
    model, pixels = load_model(), explore(path).crops().pixels(torch.device("cpu"))

    def encode(embed: Callable[..., object]) -> None:
        list(model.in_chunks(lambda rows: embed(pixels[rows], is_crop=True), len(pixels)))

    plain, explained = race([partial(encode, embed) for embed in (model.embed_batch, model.embed_with_shares)], 4)
    return explained / plain - 1


def main(folder: str, *parts: str) -> None:
    paths = sorted(path for path in Path(folder).glob("*/*") if path.is_file())
    paths, generator = paths[:: max(1, len(paths) // PHOTOS)][:PHOTOS], torch.Generator().manual_seed(0)
    if "cost" not in parts:
        found = np.array([drops(path, generator) for path in paths])
        table(f"Covering a tenth, on {len(paths)} photos", "Mean fall in the margin", "Less than with most evidence on")
        for name, column in zip(("With most evidence", "The same shape, moved", "Random cells"), found.T, strict=True):
            error = column.std(ddof=1) / len(column) ** 0.5
            row(name, f"{column.mean():.2f} ± {error:.2f}", f"{(column < found[:, 0]).sum()}")
    if "truth" not in parts:
        print(f"\nEvidence adds {cost(paths[0]):.1%} to the encoding.")


if __name__ == "__main__":
    main(*sys.argv[1:])
