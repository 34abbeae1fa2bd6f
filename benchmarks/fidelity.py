"""How far the default precision moves MTA from exact float32, on every photo of a labelled ImageNet folder."""

import sys
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from benchmarks.inputs import views_of
from benchmarks.timing import row, table
from tta_core import load_image, load_model, solve_mta
from tta_core.inputs.classes import IMAGENET, class_names, prompts
from tta_core.inputs.folders import read_folder
from tta_core.inputs.images import at_working_size
from tta_core.run.recipe import PromptSettings

Encoder = Callable[[Tensor], Tensor]


def compare(folder: str, exact: Encoder, others: Mapping[str, Encoder]) -> None:
    data = read_folder(folder, IMAGENET)
    classes = load_model().encode_texts(prompts(class_names(IMAGENET), PromptSettings.template))
    measured: dict[str, list[tuple[float, ...]]] = {name: [] for name in others}
    for image, label in data.images.items():
        pixels = views_of(at_working_size(load_image(data.root / image)))
        truth = solve_mta(f := exact(pixels), classes)
        for name, encode in others.items():
            trace = solve_mta(g := encode(pixels), classes)
            cosine = torch.cosine_similarity(f.double(), g.double()).median().item()
            moved = (trace.inlierness[-1] - truth.inlierness[-1]).abs().sum().item() / 2
            measured[name].append((cosine, moved, trace.answer == truth.answer, trace.answer == label))

    inlierness = "Inlierness moved: median", "95th percentile", "most"
    table(f"Against float32, {len(data.images)} photos", "Median cosine", "Same top-1", "Right", *inlierness)
    for name, rows in measured.items():
        cosines, shifts, same, right = torch.tensor(rows, dtype=torch.float64).T
        shares = same.mean(), right.mean(), shifts.median(), shifts.quantile(0.95), shifts.max()
        row(name, f"{cosines.median():.6f}", *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    model = load_model()
    compare(sys.argv[1], load_model(precision="float32").encode_images, {model.precision: model.encode_images})
