"""How far the default precision moves MTA from float32, and how far another seed does: `PHOTOS [MODEL [COUNT]]`."""

import sys
from collections import defaultdict

import torch

from benchmarks.inputs import views_of
from benchmarks.timing import row, table
from tta_core import load_image, load_model, solve_mta
from tta_core.inputs.classes import IMAGENET, class_names, prompts
from tta_core.inputs.folders import read_folder
from tta_core.inputs.images import at_working_size
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.run.recipe import PromptSettings


def main(folder: str, name: str = DEFAULT_MODEL, count: str = "50") -> None:
    data, exact = read_folder(folder, IMAGENET), load_model(name, precision="float32", device="cpu")
    rough = load_model(name)
    classes = exact.encode_texts(prompts(class_names(IMAGENET), PromptSettings.template))
    images = list(data.images)[:: max(1, len(data.images) // int(count))][: int(count)]
    measured: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for image in images:
        photo = at_working_size(load_image(data.root / image))
        truth = solve_mta(f := exact.encode_images(pixels := views_of(photo)), classes)
        for label, views in ((rough.precision, pixels), ("Another seed", views_of(photo, seed=1))):
            trace = solve_mta(g := rough.encode_images(views).cpu(), classes)
            cosine = torch.cosine_similarity(f.double(), g.double()).median().item()
            inlierness = (trace.inlierness[-1] - truth.inlierness[-1]).abs().sum().item() / 2
            prediction = (trace.scores - truth.scores).abs().sum().item() / 2
            measured[label].append((cosine, trace.answer == truth.answer, prediction, inlierness))

    moved = "Prediction moved: median", "Inlierness moved: median", "95th percentile"
    table(f"{name} against float32, {len(images)} photos", "Median cosine", "Same top-1", *moved)
    for label, rows in measured.items():
        cosine, same, shift, trust = torch.tensor(rows, dtype=torch.float64).T
        shares = [f"{each:.1%}" for each in (same.mean(), shift.median(), trust.median(), trust.quantile(0.95))]
        if label.startswith("Another"):  # its views are other crops, and cannot be paired
            row(label, "", *shares[:2], "", "")
        else:
            row(label, f"{cosine.median():.6f}", *shares)


if __name__ == "__main__":
    main(*sys.argv[1:])
