"""The `run` command: one photo or many, through a model that is loaded once."""

import json
import sys
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tta_core.cli.commands import MODEL_OPTIONS, asked_methods, check_destination, progress_bar
from tta_core.cli.flags import given, given_settings
from tta_core.errors import InputError
from tta_core.inputs.class_lists import load_classes
from tta_core.inputs.classes import IMAGENET, preview
from tta_core.inputs.images import load_image
from tta_core.progress import Progress
from tta_core.run.attachments import coop_prompt, extra_views, unusual_inputs
from tta_core.run.file import SUFFIX, save_run
from tta_core.run.from_embeddings import explore_npz
from tta_core.run.pipeline import check_work, run_recipe
from tta_core.run.recipe import Recipe
from tta_core.run.record import Run
from tta_core.storage import write_errors
from tta_core.words import counted


def run(options: Namespace) -> None:
    """Each result is printed as it comes. Among many files, one that cannot be read does not stop the rest."""
    paths, unread = options.images, 0
    has_many = len(paths) > 1
    if has_many and options.extra:
        raise InputError("--extra gives further views of one photo, so name only one.")
    destinations = _destinations(options)
    classes = load_classes(options.classes or IMAGENET)
    recipe, methods = Recipe(classes=classes).asking(asked_methods(options), given_settings(options))
    of_photos = replace(recipe, coop=coop_prompt(options.coop), extras=extra_views(options.extra))
    if not all(map(_is_embeddings, paths)):
        check_work(methods, of_photos)
    opening = preview(classes) if options.classes else ""
    for path in paths:
        with progress_bar(opening) as report:
            try:
                source = explore_npz(path, recipe, methods) if _is_embeddings(path) else load_image(path)
            except InputError as error:
                if not has_many:
                    raise
                print(f"tta-explorer: {path}: {error}", file=sys.stderr)
                unread += 1
                continue
            if isinstance(source, Run):
                result = source
            else:
                result = run_recipe(source, of_photos, methods, on_progress=report, **given(options, MODEL_OPTIONS))
            if destination := destinations.get(path):
                report(Progress("Fitting UMAP (most of a minute, the first time)"))
                with write_errors(destination):
                    destination.parent.mkdir(exist_ok=True)
                save_run(result, destination)
        opening = ""
        if options.json:
            print(json.dumps(({"image": path} if has_many else {}) | result.summary()), flush=True)
        else:
            print(f"{path}\n{_table(result)}\n" if has_many else _table(result), flush=True)
    if unread:
        raise InputError(f"{unread} of {len(paths)} files could not be used.")


def _is_embeddings(path: str) -> bool:
    return path.lower().endswith(".npz")


def _destinations(options: Namespace) -> dict[str, Path]:
    """Where each run is saved. In a folder, it is named after its photo."""
    paths, place = options.images, options.save
    if not place:
        return {}
    if len(paths) == 1 and not place.is_dir():
        check_destination(place, [*paths, options.classes, options.coop, *options.extra])
        return {paths[0]: place}
    if not place.is_dir() and (place.exists() or place.suffix == SUFFIX):
        raise InputError(f"With several photos, --save names a folder for their runs, not a file such as {place}.")
    if not place.parent.is_dir():
        raise InputError(f"Cannot write {place}: its folder does not exist.")
    destinations = {path: place / (Path(path).stem + SUFFIX) for path in paths}
    name, uses = Counter(each.name.casefold() for each in destinations.values()).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} of the photos would be saved as {name}. Rename them, or run them apart.")
    return destinations


def _rank(rank: int | None) -> str:
    return "true class has no votes" if rank is None else f"true class ranks {rank}"


def _table(run: Run) -> str:
    made = run.provenance
    lines = [
        f"{made.model} on {made.device} in {made.precision}, {len(run.views)} views, {len(run.class_names):,} classes"
    ]
    if inputs := unusual_inputs(run.recipe):
        lines[0] += f", with {' and '.join(inputs)}"
    table = []
    for name, result in run.summary()["results"].items():
        standing = run.standing(name)
        steps = f", {counted(result['steps'], 'step')}" if "steps" in result else ""
        notes = [_rank(standing.true_class_rank)] if run.has_true_class else []
        if run.repeats:
            notes.append(f"the same on {standing.same_on_seeds} of {len(standing.answers)} seeds")
        rows = [(standing.label + steps, result["top"], notes)]
        if "control" in result:
            rows.append((f"{standing.label} {run.recipe.methods[name].control_label}", result["control"]["top"], []))
        for label, top, remarks in rows:
            best = ", ".join(
                f"{each['name']} {each['score']:.1%}" for each in top[:3] if each["score"] >= 5e-4 or each is top[0]
            )
            table.append((label, "; ".join([f"{result['score']:<12} {best}", *remarks])))
    width = max(21, *(len(label) for label, _ in table))
    return "\n".join([*lines, *(f"{label:<{width}} {rest}" for label, rest in table)])
