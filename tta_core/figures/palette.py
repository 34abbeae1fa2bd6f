"""Which classes get a colour. Every panel asks here, so a class looks the same in all of them."""

import torch
from torch import Tensor

from tta_core.figures.theme import CLASS_COLOURS, OTHER_COLOUR, SYMBOLS
from tta_core.run.record import Run


class Palette:
    """The six leading classes are coloured, and the rest are grey."""

    def __init__(self, run: Run) -> None:
        probabilities = run.view_probabilities
        predicted = probabilities.argmax(1)
        support = torch.bincount(predicted, minlength=probabilities.shape[1]) + probabilities.mean(0)
        # Ranked by the views alone, so that colours stay put while a method's settings change.
        leading = support.argsort(descending=True, stable=True)[: len(CLASS_COLOURS)].tolist()
        answers = list(dict.fromkeys(int(trace.scores.argmax()) for trace in run.traces.values() if trace.finished))
        spare = [slot for slot, index in enumerate(leading) if index not in answers]
        for answer in answers:
            if answer not in leading and spare:
                leading[spare.pop()] = answer
        if run.is_plane:  # a drag must not swap them
            leading = sorted(leading)
        self.colours = dict(zip(leading, CLASS_COLOURS, strict=False))
        self.predicted: list[int] = predicted.tolist()

    def __call__(self, class_index: int) -> str:
        return self.colours.get(class_index, OTHER_COLOUR)

    def symbol(self, class_index: int) -> str:
        return list(SYMBOLS)[list(self.colours).index(class_index) if class_index in self.colours else -1]


def leading_classes(scores: Tensor, count: int, order_by: Tensor) -> list[int]:
    """The classes that matter in any row of `scores`: first those that top the first or last row, or any row."""
    worth = scores.amax(0).clone()
    worth[scores.argmax(1)] += 1
    worth[scores[[0, -1]].argmax(1)] += 1
    chosen = worth.argsort(descending=True, stable=True)[:count]
    return chosen[order_by[chosen].argsort(descending=True, stable=True)].tolist()
