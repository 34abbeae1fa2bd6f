"""Runs the rows that an image still lacks, on its stored embeddings where there are any."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from tta_core.errors import InputError
from tta_core.evaluation.encoders import Encoders
from tta_core.evaluation.folder import Record, ResultsFolder
from tta_core.evaluation.listing import Listing
from tta_core.evaluation.rows import Row
from tta_core.evaluation.store import Encoded, series_of
from tta_core.methods.built_in import BUILT_IN
from tta_core.methods.common import top_classes
from tta_core.methods.roster import CONTROL_SUFFIX
from tta_core.model.device import memory_errors, using
from tta_core.model.lanes import ahead
from tta_core.run.device_work import timed_solve
from tta_core.run.recipe import Recipe


@dataclass
class Task:
    """The rows that share one seed's views and one set of prompts, and so a line of results.jsonl."""

    recipe: Recipe
    series: str
    rows: dict[str, tuple[Row, Recipe]] = field(default_factory=dict)  # by id, each with its own methods' settings
    lacking: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # by id, for each image of the listing

    def rows_for(self, place: int) -> list[tuple[Row, Recipe]]:
        return [pair for key, pair in self.rows.items() if self.lacking[key][place]]

    def tunes(self, place: int) -> bool:
        return any(recipe.methods[row.method].tunes for row, recipe in self.rows_for(place))


def tasks_of(rows: Sequence[Row], recipes: Sequence[Recipe], count: int) -> list[Task]:
    tasks: dict[object, Task] = {}
    for row, recipe in zip(rows, recipes, strict=True):
        for seed in row.seeds:
            seeded = recipe.changed({"seed": seed, "seeds": 1})
            series = series_of(seeded.views)
            task = tasks.setdefault((series, seeded.view_count, seeded.prompts_key), Task(seeded, series))
            task.rows[row.id], task.lacking[row.id] = (row, seeded), np.ones(count, dtype=bool)
    return sorted(tasks.values(), key=lambda task: -task.recipe.view_count)  # so that an image is encoded in one go


def strike_done(tasks: Sequence[Task], results: ResultsFolder, listing: Listing) -> None:
    """A stream that has not been run lacks every image, whose embeddings it needs."""
    lacking = {(key, task.recipe.views.seed): each for task in tasks for key, each in task.lacking.items()}
    for record in results.records():
        if listing.images.get(record["image"]) == record["label"]:
            for key in record.get("methods", ()):
                if (each := lacking.get((key, record["seed"]))) is not None:
                    each[listing.places[record["image"]]] = False
    for task in tasks:
        for key, (row, _) in task.rows.items():
            if row.streams and results.stream_path(row, task.recipe.views.seed).exists():
                task.lacking[key][:] = False


def places_left(tasks: Sequence[Task]) -> list[int]:
    return np.flatnonzero(np.any([each for task in tasks for each in task.lacking.values()], axis=0)).tolist()


def answer_of(scores: Tensor, seconds: float | None) -> Record:
    best = top_classes(scores, 5)
    return {
        "top": best[scores[best] > 0].tolist(),  # a class with no score has no rank
        "confidence": round(scores[best[0]].item(), 5),
        "seconds": round(seconds or 0, 4),
    }


def record_of(image: str, label: int, recipe: Recipe, encoded: Encoded) -> Record:
    seconds = round(encoded.seconds * recipe.view_count / len(encoded.views), 4)
    record = {"image": image, "seed": recipe.views.seed, "label": label, "checksum": encoded.checksum}
    return record | {"views": recipe.view_count, "encoding_seconds": seconds, "methods": {}, "sweeps": {}}


@dataclass
class _Fetched:
    image: str
    place: int
    tasks: list[Task]
    held: dict[str, Encoded] = field(default_factory=dict)  # by series
    photo: tuple[Image.Image, str] | None = None  # with its checksum, if it is needed
    error: InputError | None = None

    def lacks_views(self, task: Task) -> bool:
        return task.series not in self.held or len(self.held[task.series].views) < task.recipe.view_count


def answering(tasks: Sequence[Task], places: Sequence[int], encoders: Encoders) -> Iterator[Iterator[Record]]:
    """For each image, its new records. The next images are read meanwhile."""
    data = encoders.data
    names = list(data.images)

    def fetch(place: int) -> _Fetched:
        fetched = _Fetched(names[place], place, [task for task in tasks if task.rows_for(place)])
        try:
            for series, recipe in {task.series: task.recipe for task in fetched.tasks}.items():
                if stored := encoders.stored(fetched.image, recipe):
                    fetched.held[series] = stored
            if fetched.held and (checksum := data.checksum(fetched.image)):
                fetched.held = {series: each for series, each in fetched.held.items() if each.checksum == checksum}
            if any(fetched.lacks_views(task) or task.tunes(place) for task in fetched.tasks):
                fetched.photo = data.photo(fetched.image)
        except InputError as error:
            fetched.error = error
        return fetched

    return (_records(fetched, encoders) for fetched in ahead(fetch, places, threads=2))


def _records(fetched: _Fetched, encoders: Encoders) -> Iterator[Record]:
    image, label = fetched.image, encoders.data.images[fetched.image]
    if fetched.error:
        for seed in dict.fromkeys(task.recipe.views.seed for task in fetched.tasks):
            yield {"image": image, "seed": seed, "label": label, "error": str(fetched.error)}
        return
    for task in fetched.tasks:
        if fetched.lacks_views(task):
            assert fetched.photo is not None
            held = fetched.held.get(task.series)
            fetched.held[task.series] = encoders.encoded(image, *fetched.photo, task.recipe, held)
        record = record_of(image, label, task.recipe, fetched.held[task.series])
        _add_answers(record, task, fetched, encoders)
        if record["methods"]:
            yield record


def _add_answers(record: Record, task: Task, fetched: _Fetched, encoders: Encoders) -> None:
    classes, views = encoders.classes(task.recipe), fetched.held[task.series].views[: task.recipe.view_count]
    with memory_errors(), using(encoders.device):
        embeddings = replace(classes, views=views.to(encoders.device))
        for row, recipe in task.rows_for(fetched.place):
            method = recipe.methods[row.method]
            if method.streams:
                continue
            if method.tunes:
                assert fetched.photo is not None
                trace, seconds = encoders.tuned(fetched.photo[0], recipe, row.method, embeddings)[row.method]
            else:
                trace, seconds = timed_solve(method, embeddings)
            record["methods"][row.id] = answer_of(trace.scores, seconds)
            if trace.control is not None:
                record["methods"][row.id + CONTROL_SUFFIX] = answer_of(trace.control, 0)
            if method.sweep and row.method in BUILT_IN:  # a 1 for every cell that gets the image right
                tops = method.sweep.answers(method, trace, replace(embeddings, templates=None).to("cpu"))
                record["sweeps"][row.id] = "".join("1" if top == record["label"] else "0" for top in tops)
