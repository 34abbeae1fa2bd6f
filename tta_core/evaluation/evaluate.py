"""Runs methods on every image of a labelled folder, through the same pipeline as one photo."""

import hashlib
import json
import random
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image
from torch import Tensor

from tta_core.errors import InputError
from tta_core.evaluation import sweeps
from tta_core.evaluation.results import CONTROL, PROMPT, Record, Results
from tta_core.evaluation.tables import write_report
from tta_core.inputs.classes import class_names, load_classes
from tta_core.inputs.folders import read_folder
from tta_core.inputs.images import at_working_size, load_image
from tta_core.inputs.limits import FilePath
from tta_core.methods import METHODS
from tta_core.model.lanes import ahead
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.progress import Progress
from tta_core.run.attachments import coop_prompt
from tta_core.run.pipeline import DEFAULT_METHODS, Report, check_methods, computing, last_run, load_engine
from tta_core.run.recipe import Recipe
from tta_core.run.record import Run
from tta_core.settings import Spec, Value
from tta_core.storage import write_for_user

if TYPE_CHECKING:
    from tta_core.model.clip import Model


def evaluate(
    folder: FilePath,
    out: FilePath,
    *,
    methods: Iterable[str] = DEFAULT_METHODS,
    classes: FilePath | Iterable[str] | None = None,
    model: "str | Model" = DEFAULT_MODEL,
    precision: str = "auto",
    coop: FilePath | None = None,
    limit: int | None = None,
    on_progress: Report = lambda progress: None,
    **settings: Value,
) -> dict[str, Any]:
    """Evaluate, or go on where an earlier call stopped, and return the report. `settings` are `explore`'s."""
    data = read_folder(folder, None if classes is None else load_classes(classes))
    recipe = Recipe.from_flat(settings, data.classes, coop=coop_prompt(coop))
    methods, images = check_methods(methods, recipe), list(data.images)
    if limit is not None:
        count = int(Spec(1, "The limit", "", limits=(1, 10**9)).check(limit))
        images = sorted(random.Random(recipe.views.seed).sample(images, min(count, len(images))))
    engine = load_engine(model, methods, precision, on_progress)

    listing = [(image, data.images[image], _size(data.root / image)) for image in images]
    fixed = {
        "model": engine.model.name,
        "precision": engine.model.precision,
        "methods": methods,
        "classes": recipe.classes,
        "coop": recipe.coop and recipe.coop.sha256,
        "images": hashlib.sha256(json.dumps(listing).encode()).hexdigest(),
    }
    about = {
        "root": str(data.root),
        "layout": data.layout,
        "image_count": len(images),
        "device": engine.model.device.type,
    }
    results = Results.start(out, fixed | recipe.flat(), about | {"class_names": class_names(recipe.classes)})
    if recipe.coop:
        write_for_user(results.folder / PROMPT, recipe.coop.content)

    seeds = [(recipe.views.seed + offset) % 2**32 for offset in range(recipe.compare.seeds)]
    with results.appending() as lines:
        done = {(record["image"], record["seed"]) for record in results.records()}
        left = [image for image in images if any((image, seed) not in done for seed in seeds)]
        run: Run | None = None
        photos = ahead(_decoded, [data.root / image for image in left], threads=2)
        for number, (image, photo) in enumerate(zip(left, photos, strict=True)):
            on_progress(Progress("Evaluating", len(images) - len(left) + number, len(images)))
            for seed in (seed for seed in seeds if (image, seed) not in done):
                record: Record = {"image": image, "seed": seed, "label": data.images[image]}
                if isinstance(photo, InputError):
                    record["error"] = str(photo)
                else:
                    start = time.perf_counter()
                    run = last_run(computing(photo, recipe.changed({"seed": seed, "seeds": 1}), methods, engine, run))
                    record |= _outcome(run, record["label"], time.perf_counter() - start)
                lines.write(json.dumps(record).encode() + b"\n")
                lines.flush()
    return write_report(results)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else -1


def _decoded(path: Path) -> Image.Image | InputError:
    try:
        return at_working_size(load_image(path))
    except InputError as error:
        return error


def _outcome(run: Run, label: int, seconds: float) -> Record:
    def answer(scores: Tensor, own_seconds: float) -> Record:
        best = [each for each in run.top_of(scores) if each["score"] > 0]  # a class with no score has no rank
        return {
            "top": [each["index"] for each in best],
            "confidence": round(best[0]["score"], 5),
            "seconds": round(own_seconds, 4),
        }

    answers = {name: answer(run.traces[name].scores, run.seconds[name]) for name in METHODS if name in run.traces}
    if "tnt" in run.traces:
        answers[CONTROL] = answer(run.trace("tnt").control_votes, 0)
    return {
        "encoding_seconds": round(seconds - sum(run.seconds.values()), 4),
        "methods": answers,
        "sweeps": sweeps.hits(run, label),
    }
