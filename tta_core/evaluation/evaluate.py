"""Runs methods on every image of a labelled folder, through the same pipeline as one photo."""

import random
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image
from torch import Tensor

from tta_core.errors import InputError
from tta_core.evaluation import resuming
from tta_core.evaluation.fingerprint import fingerprint
from tta_core.evaluation.folder import PROMPT, Record, ResultsFolder, holding
from tta_core.evaluation.tables import write_report
from tta_core.inputs.class_lists import ClassSource
from tta_core.inputs.classes import class_names
from tta_core.inputs.folders import LabelledFolder, read_folder
from tta_core.inputs.images import at_working_size, decode_image
from tta_core.inputs.limits import MAX_IMAGE_BYTES, FilePath, read_file
from tta_core.inputs.prompt_file import Prompt, pack_prompt
from tta_core.methods.built_in import BUILT_IN, DEFAULT_METHODS
from tta_core.methods.roster import CONTROL_SUFFIX, Asked
from tta_core.model.device import Device
from tta_core.model.lanes import ahead
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.progress import OnProgress, Progress
from tta_core.run.attachments import context_of, coop_prompt
from tta_core.run.pipeline import Engine, check_work, computing, helper_name, last_run, load_engine
from tta_core.run.recipe import Attachment, Given, Recipe
from tta_core.run.record import Run
from tta_core.settings import Spec
from tta_core.storage import write_for_user

if TYPE_CHECKING:
    from tta_core.model.clip import Model


def evaluate(
    folder: FilePath | LabelledFolder,
    out: FilePath,
    *,
    methods: Iterable[Asked] = DEFAULT_METHODS,
    classes: ClassSource | None = None,
    model: "str | Model" = DEFAULT_MODEL,
    precision: str = "auto",
    device: Device = None,
    coop: FilePath | None = None,
    limit: int | None = None,
    on_progress: OnProgress = lambda progress: None,
    **settings: Given,
) -> dict[str, Any]:
    """Evaluate, or go on where an earlier call stopped, and return the report. `settings` are `explore`'s."""
    data = folder if isinstance(folder, LabelledFolder) else read_folder(folder, classes)
    recipe, asked = Recipe(classes=data.classes, coop=coop_prompt(coop)).asking(methods, settings)
    names = check_work(asked, recipe)
    if limit is not None:
        count = int(Spec(1, "The limit", "", limits=(1, 10**9)).check(limit))
        sample = random.Random(recipe.views.seed).sample(list(data.images), min(count, len(data.images)))
        data = replace(data, images={image: data.images[image] for image in sorted(sample)})
    engine = load_engine(model, helper_name(recipe, names), precision, device, on_progress)
    engine.check(recipe)

    about, out = _manifest(data, recipe, names, engine.model), Path(out)
    with holding(out) as earlier:
        kept: Iterable[Record] = ()
        if earlier:
            resuming.check_settings(earlier, about["settings"], data.root, data.images)
            kept = resuming.kept_records(earlier, data.root, recipe.views, engine.model.preprocessing)
        results = ResultsFolder.begin(out, about, kept)
        if recipe.coop:
            write_for_user(out / PROMPT, recipe.coop.content)
        done = {(record["image"], record["seed"]) for record in results.records()}
        for record in _new_records(data, recipe, names, engine, done, on_progress):
            results.append(record)
        return write_report(results)


def _manifest(data: LabelledFolder, recipe: Recipe, methods: tuple[str, ...], model: "Model") -> dict[str, Any]:
    """Only what is under "settings" must stay the same from one call to the next."""
    context = context_of(recipe)
    settings: dict[str, Any] = {
        "model": model.name,
        "precision": model.precision,
        "methods": methods,
        "classes": recipe.classes,
        "coop": None if context is None else Attachment(pack_prompt(Prompt(context))).sha256,
        "images": resuming.digest(list(data.images.items())),
    }
    described = recipe.methods.describe(methods)
    if code := {name: fingerprint(type(recipe.methods[name])) for name, x in described.items() if not x.built_in}:
        settings["code"] = code
    return {
        "settings": settings | recipe.flat(),
        "methods": {name: asdict(each) for name, each in described.items()},
        "root": str(data.root),
        "layout": data.layout,
        "image_count": len(data.images),
        "device": model.device.type,
        "class_names": class_names(recipe.classes),
    }


def _new_records(
    data: LabelledFolder,
    recipe: Recipe,
    methods: tuple[str, ...],
    engine: Engine,
    done: set[tuple[str, int]],
    on_progress: OnProgress,
) -> Iterator[Record]:
    seeds = recipe.seeds
    left = [image for image in data.images if any((image, seed) not in done for seed in seeds)]
    run: Run | None = None
    photos = ahead(_decoded, [data.root / image for image in left], threads=2)
    for number, (image, (photo, size)) in enumerate(zip(left, photos, strict=True), len(data.images) - len(left)):
        on_progress(Progress("Evaluating", number, len(data.images)))
        for seed in (seed for seed in seeds if (image, seed) not in done):
            record: Record = {"image": image, "seed": seed, "label": data.images[image]}
            if isinstance(photo, InputError):
                yield record | {"error": str(photo)}
                continue
            start = time.perf_counter()
            run = last_run(computing(photo, recipe.changed({"seed": seed, "seeds": 1}), methods, engine, run))
            yield record | {"bytes": size} | _outcome(run, record["label"], time.perf_counter() - start)


def _decoded(path: Path) -> tuple[Image.Image | InputError, int]:
    """The photo, and its file's size."""
    try:
        content = read_file(path, MAX_IMAGE_BYTES)
        return at_working_size(decode_image(content, path.name)), len(content)
    except InputError as error:
        return error, 0


def _outcome(run: Run, label: int, seconds: float) -> Record:
    def answer(scores: Tensor, own_seconds: float) -> Record:
        best = [each for each in run.top_of(scores) if each["score"] > 0]  # a class with no score has no rank
        return {
            "top": [each["index"] for each in best],
            "confidence": round(best[0]["score"], 5),
            "seconds": round(own_seconds, 4),
        }

    answers, sweeps = {}, {}
    for name, trace in run.traces.items():
        method = run.recipe.methods[name]
        answers[name] = answer(trace.scores, run.seconds[name])
        if trace.control is not None:
            answers[name + CONTROL_SUFFIX] = answer(trace.control, 0)
        if method.sweep and name in BUILT_IN:  # a 1 for every cell that gets the image right
            tops = method.sweep.answers(method, trace, run.embeddings)
            sweeps[name] = "".join("1" if top == label else "0" for top in tops)
    return {
        "encoding_seconds": round(seconds - sum(run.seconds.values()), 4),
        "methods": answers,
        "sweeps": sweeps,
    }
