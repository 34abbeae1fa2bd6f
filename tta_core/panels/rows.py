"""Shapes of table that several panels have."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
from torch import Tensor

from tta_core.methods.common import top_classes
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Rows
from tta_core.run.record import Run

_CLASSES_PER_ROW = 5


def view_rows(focus: Focus, step: int) -> Rows:
    run, path = focus.run, focus.path
    columns = {path.trust_name: path.trust[step], **focus.trace.view_details(step)}
    columns[f"{path.point_name}_weight"] = path.weights[step]
    for index, view in enumerate(run.views):
        best = run.top_of(run.view_probabilities[index], 1)[0]
        top = {"top_class": best["name"], "top_probability": best["score"]}
        yield {"view": index, **asdict(view), **top} | {name: column[index] for name, column in columns.items()}


def grid_rows(values: Any, row: str, column: str, value: str) -> Rows:
    return ({row: down, column: across, value: each} for (down, across), each in np.ndenumerate(np.asarray(values)))


def class_rows(run: Run, **scores: Tensor) -> Rows:
    """Every class, in the order of the last scores."""
    for index in [*scores.values()][-1].argsort(descending=True, stable=True).tolist():
        yield {"class_index": index, "class": run.class_names[index]} | {key: x[index] for key, x in scores.items()}


def leading_rows(run: Run, keys: Iterable[dict[str, Any]], scores: Tensor, name: str) -> Rows:
    """For each row of scores, every class that is ever among the leaders."""
    classes = top_classes(scores, _CLASSES_PER_ROW).unique().tolist()
    for key, row in zip(keys, scores, strict=True):
        for index in classes:
            yield key | {"class_index": index, "class": run.class_names[index], name: row[index]}
