"""Which classes get a colour. Every panel asks here, so a class looks the same in all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import torch
from torch import Tensor

from tta_core.figures.theme import CLASS_COLOURS, OTHER_COLOUR, SYMBOLS
from tta_core.run.record import Run
from tta_core.views import MIN_VIEWS


@dataclass(frozen=True)
class Colouring:
    """How colours are given out. Classes go by name here, so that several runs can share one."""

    colours: Sequence[str] = CLASS_COLOURS
    order: Sequence[str] = ()  # the classes that take them; by default, the run's own leaders
    chosen: Mapping[str, str] = field(default_factory=dict)  # these classes have another
    shapes: Sequence[int] = ()  # for each in the order, its place among the symbols; by default, its own place

    @classmethod
    def shared(
        cls, answers: Sequence[tuple[Run, Sequence[int]]], colours: Sequence[str], chosen: Mapping[str, str]
    ) -> "Colouring":
        """Each run's answers come first. The runs then take turns with their other leaders."""
        first = dict.fromkeys([*(run.class_names[index] for run, own in answers for index in own), *chosen])
        leaders = [[run.class_names[x] for x in (*own, *Palette(run).colours)] for run, own in answers]
        order = list(dict.fromkeys(chain(first, filter(None, chain(*zip_longest(*leaders))))))
        order = order[: min(max(len(CLASS_COLOURS), len(first), 3 * len(answers)), len(SYMBOLS) - 1)]
        shapes: dict[str, int] = {}
        for name in order:  # the plainest shape that no other class has in the same run
            taken = {shapes.get(other) for own in leaders if name in own for other in own}
            shapes[name] = next(shape for shape in range(len(SYMBOLS)) if shape not in taken)
        return cls(colours, order, chosen, list(shapes.values()))


class Palette:
    """The six leading classes are coloured, and the rest are grey."""

    def __init__(self, run: Run, colouring: Colouring | None = None) -> None:
        colouring, names = colouring or Colouring(), run.class_names
        self.predicted: list[int] = run.view_probabilities.argmax(1).tolist()
        free = [colour for colour in colouring.colours if colour not in colouring.chosen.values()]
        self.offered = free if len(free) > 1 else colouring.colours
        if colouring.order:
            places = [[index for index, name in enumerate(names) if name == each] for each in colouring.order]
        else:
            places = [[index] for index in _leaders(run, min(len(CLASS_COLOURS), len(self.offered)))]
        self._slots = {index: slot for slot, own in enumerate(places[: len(self.offered)]) for index in own}
        self.colours = {index: self.offered[slot] for index, slot in self._slots.items()}
        self._shapes = [*colouring.shapes] or range(len(SYMBOLS))
        self.colours |= {index: colouring.chosen[x] for index, x in enumerate(names) if x in colouring.chosen}

    def __call__(self, class_index: int) -> str:
        return self.colours.get(class_index, OTHER_COLOUR)

    def symbol(self, class_index: int) -> str:
        return list(SYMBOLS)[self._shapes[self._slots[class_index]] if class_index in self._slots else -1]


def _leaders(run: Run, count: int) -> list[int]:
    probabilities = run.view_probabilities
    support = torch.bincount(probabilities.argmax(1), minlength=probabilities.shape[1]) + probabilities.mean(0)
    # Ranked by the views alone, so that colours stay put while a method's settings change.
    leading = support.argsort(descending=True, stable=True)[:count].tolist()
    if run.growth:  # by arrival, so that none is recoloured before the end, which must equal any other run's
        predicted = probabilities.argmax(1).tolist()
        first = sorted(predicted[:MIN_VIEWS], key=predicted[:MIN_VIEWS].count, reverse=True)
        leading = list(dict.fromkeys([*first, *predicted, *leading]))[:count]
    answers = list(dict.fromkeys(int(trace.scores.argmax()) for trace in run.traces.values() if trace.finished))
    spare = [slot for slot, index in enumerate(leading) if index not in answers]
    for answer in answers:
        if answer not in leading and spare:
            leading[spare.pop()] = answer
    return sorted(leading) if run.is_plane else leading  # a drag must not swap them


def leading_classes(scores: Tensor, count: int, order_by: Tensor) -> list[int]:
    """The classes that matter in any row of `scores`: first those that top the first or last row, or any row."""
    worth = scores.amax(0).clone()
    worth[scores.argmax(1)] += 1
    worth[scores[[0, -1]].argmax(1)] += 1
    chosen = worth.argsort(descending=True, stable=True)[:count]
    return chosen[order_by[chosen].argsort(descending=True, stable=True)].tolist()
