"""Takes a call's rows into its folder. What would mix with its results is refused before any change."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from tta_core.errors import InputError
from tta_core.evaluation import resuming
from tta_core.evaluation.answering import Task, places_left, strike_done, tasks_of
from tta_core.evaluation.encoders import OWN_EMBEDDINGS, Encoders
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.listing import Listing, Remembered
from tta_core.evaluation.plan import Plan, coop_digest
from tta_core.evaluation.rows import Row, named, with_ids
from tta_core.inputs.limits import MEGABYTE
from tta_core.inputs.own_embeddings import LabelledEmbeddings
from tta_core.methods.roster import CONTROL_SUFFIX
from tta_core.model.loading import OPENAI_MODELS
from tta_core.storage import write_for_user

_FLOAT_BYTES = 4


def begin(
    earlier: ResultsFolder | None, plan: Plan, listing: Listing, encoders: Encoders, baseline: str | None
) -> tuple[ResultsFolder, list[Task]]:
    data, listings = encoders.data, [listing]
    _settle_model(earlier, encoders)
    old: Sequence[Row] = earlier.rows if earlier and earlier.version > 1 else ()
    if earlier and earlier.version == 1:
        listings.append(resuming.format_1_listing(earlier, data, encoders.engine.model.preprocessing))
        old = earlier.format_1_rows(listings[-1])
    new = with_ids(plan.rows, old, plan.defaults)
    tasks = tasks_of(new, plan.recipes, len(data.images))
    if earlier:
        resuming.check_images(earlier, data)
        strike_done(tasks, earlier, listing)
        old = [replace(row, is_latest=False) for row in old if not resuming.outgrown(row, new, earlier, listing)]
    views = _views_lacking(tasks, encoders)
    if views or any(_needs_model(task, encoders) for task in tasks):
        for recipe in plan.recipes:
            encoders.engine.check(recipe)
    about, rows = _about(plan, listing, encoders, earlier), [*old, *new]
    about["baseline"] = baseline
    _check_baseline(baseline, rows, about)

    if earlier:
        earlier.rewrite(resuming.kept_records(earlier, data))
    results = ResultsFolder.begin(encoders.store.folder, about, rows, listings)
    if (
        earlier
        and earlier.version == 1
        and (digest := earlier.settings["coop"])
        and earlier.prompt_path(digest).exists()
    ):
        write_for_user(results.prompt_path(digest), earlier.prompt_path(digest).read_bytes())
    if plan.recipe.coop:
        write_for_user(results.prompt_path(about["settings"]["coop"]), plan.recipe.coop.content)
    if views and encoders.keeps:
        _say_size(views * encoders.classes(plan.recipes[0]).classes.shape[1] * _FLOAT_BYTES, encoders)
    return results, tasks


def _settle_model(earlier: ResultsFolder | None, encoders: Encoders) -> None:
    """A published model is known by its name. Any other file may have been replaced, and is loaded to see."""
    if earlier:
        encoders.made_with = {name: earlier.settings[name] for name in ("model", "precision")}
        encoders.made_with["weights"] = earlier.manifest.get("weights")
    if isinstance(encoders.data, LabelledEmbeddings):
        encoders.settle(OWN_EMBEDDINGS)
        return
    is_named = encoders.model == encoders.made_with.get("model")
    is_known = is_named and (encoders.model in OPENAI_MODELS or isinstance(encoders.data, Remembered))
    if not (is_known and encoders.precision in ("auto", encoders.made_with["precision"])):
        _ = encoders.engine


def _needs_model(task: Task, encoders: Encoders) -> bool:
    tunes = any(
        recipe.methods[row.method].tunes and task.lacking[key].any() for key, (row, recipe) in task.rows.items()
    )
    return (tunes and not isinstance(encoders.data, Remembered)) or not encoders.has_classes(task.recipe)


def _views_lacking(tasks: Sequence[Task], encoders: Encoders) -> int:
    """How many must be encoded."""
    data, names, count = encoders.data, list(encoders.data.images), 0
    for place in places_left(tasks):
        if isinstance(data, Remembered) and names[place] in data.unreadable:
            continue
        widest = {task.series: task for task in reversed(tasks) if task.rows_for(place)}
        for task in widest.values():
            count += max(0, task.recipe.view_count - encoders.view_count(names[place], task.recipe))
        if isinstance(data, Remembered) and (count or any(task.tunes(place) for task in tasks)):
            need = "views that it has not stored" if count else "a method that tunes through the encoder"
            raise InputError(f"{encoders.store.folder} needs the images for {need}. Name them too.")
    return count


def _say_size(size: int, encoders: Encoders) -> None:
    folder = encoders.store.folder
    free = shutil.disk_usage(folder).free
    need = f"The embeddings take {_amount(size)} more in {folder}, where {_amount(free)} are free."
    if size > free:
        raise InputError(f"{need} Make room, or add --no-keep-embeddings.")
    tqdm.write(f"{need} --no-keep-embeddings stores none.", file=sys.stderr)


def _amount(size: int) -> str:
    if size >= 1000 * MEGABYTE:
        return f"{size / (1000 * MEGABYTE):,.1f} GB"
    return f"{max(size / MEGABYTE, 0.1):.1f} MB"


def _about(plan: Plan, listing: Listing, encoders: Encoders, earlier: ResultsFolder | None) -> dict[str, Any]:
    data, made_with = encoders.data, encoders.made_with
    settings = {
        "model": made_with["model"],
        "precision": made_with["precision"],
        "methods": plan.methods,
        "classes": data.classes,
        "coop": coop_digest(plan.recipe),
        "images": listing.facts["images"].digest,
    }
    return {
        "settings": settings | plan.recipe.flat(),
        "varied": plan.varied,
        "weights": made_with["weights"],
        "root": data.root and str(data.root),
        "source": earlier.manifest["source"] if earlier and isinstance(data, Remembered) else data.KIND,
        "layout": data.layout,
        "image_count": len(data.images),
        "device": encoders.device.type,
        "class_names": listing.class_names,
    }


def _check_baseline(baseline: str | None, rows: Sequence[Row], about: dict[str, Any]) -> None:
    names = named(rows, about["settings"], about["varied"])
    known = {each.key: each.row for each in names} | {row.method: row for row in rows}
    controls = [name + CONTROL_SUFFIX for name, row in known.items() if row.control_label != Row.control_label]
    if baseline not in (None, *known, *controls):
        raise InputError(f"The baseline {baseline!r} is not a row of the table. Choose from {', '.join(known)}.")
