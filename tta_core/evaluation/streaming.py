"""Runs a stream method over the stored embeddings: whole, in one process and on the CPU, so nothing can change it."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tta_core.errors import InputError
from tta_core.evaluation.answering import Task, answer_of, record_of
from tta_core.evaluation.encoders import Encoders
from tta_core.evaluation.folder import Record, ResultsFolder, records_in, write_records
from tta_core.evaluation.rows import Row
from tta_core.methods.common import Embeddings
from tta_core.methods.streams import streaming
from tta_core.model.device import using
from tta_core.progress import Progress
from tta_core.run.recipe import Recipe
from tta_core.storage import write_errors

MOST_SWAYERS = 8


def stream_order(images: Sequence[str], seed: int) -> list[str]:
    """A folder gives its images class by class, which would flatter any method with a memory."""
    return random.Random(f"{seed} stream").sample(images, len(images))


def run_streams(tasks: Sequence[Task], results: ResultsFolder, encoders: Encoders) -> None:
    streams = {results.stream_path(row, recipe.views.seed): (row, recipe) for row, recipe in _streams(tasks)}
    unreadable = results.unreadable() if streams else {}
    for path, (row, recipe) in streams.items():
        order = stream_order([image for image in encoders.data.images if image not in unreadable], recipe.views.seed)
        if [record["image"] for record in records_in(path)] != order:
            with write_errors(path):
                path.unlink(missing_ok=True)  # so that, if this fails, the next call checks every image's embeddings
            write_records(path, _records(row, recipe, order, encoders))


def _streams(tasks: Sequence[Task]) -> Iterator[tuple[Row, Recipe]]:
    return (pair for task in tasks for pair in task.rows.values() if pair[0].streams)


def _records(row: Row, recipe: Recipe, order: list[str], encoders: Encoders) -> Iterator[Record]:
    with using(encoders.device):
        classes = encoders.classes(recipe).to("cpu")
    record: Record = {}
    start = 0.0

    def images() -> Iterator[Embeddings]:
        nonlocal record, start
        for image in order:
            encoded = encoders.stored(image, recipe)
            if not encoded or len(encoded.views) < recipe.view_count:
                raise InputError(f"The stored embeddings of {image} have gone. The same command makes them again.")
            record, start = record_of(image, encoders.data.images[image], recipe, encoded), time.perf_counter()
            yield replace(classes, views=encoded.views[: recipe.view_count])

    for done, (trace, step) in enumerate(streaming(recipe.methods[row.method], images())):
        answer = answer_of(trace.scores, time.perf_counter() - start)
        most = sorted(step.sway, key=lambda place: -abs(step.sway[place]))[:MOST_SWAYERS]
        answer["sway"] = {order[place]: round(float(step.sway[place]), 3) for place in most}
        answer["against"] = None if step.against is None else int(step.against)
        yield record | {"methods": {row.id: answer}}
        encoders.on_progress(Progress(f"Streaming {row.label}", done, len(order)))
