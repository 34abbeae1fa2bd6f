"""What a panel is about: one method of a run, and the one that is drawn beside it."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from torch import Tensor

from tta_core.figures import theme
from tta_core.figures.palette import Colouring, Palette
from tta_core.figures.style import Style
from tta_core.inputs.classes import IMAGENET
from tta_core.methods.base import Method
from tta_core.methods.built_in import BUILT_IN, DEFAULT_METHOD, REFERENCE
from tta_core.methods.roster import NO_METHOD
from tta_core.methods.traces import Path, Trace
from tta_core.projection import Points
from tta_core.run.record import Run
from tta_core.viewpoint import Zoom

MAX_CALLOUTS = 4
LONGEST_PRINTED = 50  # letters; ImageNet's longest name has fewer


@dataclass(frozen=True, eq=False)
class Focus:
    run: Run
    name: str = REFERENCE
    against: str | None = None
    layouts: Mapping[str, Points] = field(default_factory=dict)  # the views' places, for each projection on offer
    callouts: Sequence[int] = ()
    frames: Sequence[int] = ()  # the steps of a filmstrip, if they were chosen
    view: int | None = None  # the one that is marked
    for_class: Sequence[int] = ()  # these two are empty unless they were chosen
    rival: Sequence[int] = ()
    is_live: bool = False  # in the player, and not in a still
    options: Mapping[str, str] = field(default_factory=dict)  # a figure may leave out what they do not show
    style: Style = field(default_factory=Style)
    colouring: Colouring | None = None
    extent: Points | None = None  # the whole of a layout that it shares with other runs
    zoom: Zoom | None = None  # as it was dragged on the page

    @property
    def method(self) -> Method:
        return self.run.recipe.methods[self.name]

    @property
    def label(self) -> str:
        return self.run.label(self.name)

    @property
    def trace(self) -> Trace:
        return self.run.trace(self.name)

    @cached_property
    def path(self) -> Path:
        path = self.trace.path
        assert path is not None
        return path

    @cached_property
    def step_scores(self) -> Tensor:
        """steps × classes. Row 0 is the starting view's."""
        return self.trace.step_scores(self.run.embeddings)

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.run, self.colouring)

    def class_name(self, index: int) -> str:
        """In full, for print. ImageNet's names explain themselves, as in "ram (adult male sheep)"; that is left out."""
        name, recipe = self.run.class_names[index], self.run.recipe
        is_imagenets = recipe.classes == IMAGENET and name not in self.style.class_names.values()
        return (name.partition(" (")[0] if is_imagenets else name).replace("_", " ")

    def class_label(self, index: int, width: int) -> str:
        """For Plotly. The page, which must hold its shape, cuts it to `width` letters."""
        if self.is_live:
            return theme.class_label(self.run.class_names[index], width)
        return theme.class_label(self.class_name(index), LONGEST_PRINTED)

    def class_lines(self, index: int, pixels: float) -> list[str]:
        """For Plotly, in print."""
        return self.style.font.wrap(html.unescape(self.class_label(index, LONGEST_PRINTED)), pixels)

    @cached_property
    def other(self) -> "Focus | None":
        return Focus(self.run, self.against) if self.against else None


def by_interest(run: Run) -> list[str]:
    """The run's methods, first those that a figure should show when it is not told which."""

    def rank(name: str) -> tuple[object, ...]:
        method = run.recipe.methods[name]
        is_chosen, is_default = name == run.recipe.paths.lead, name == DEFAULT_METHOD
        return is_chosen, is_default, name not in BUILT_IN, method.tunes, name != REFERENCE, run.traces[name].steps

    return sorted(run.traces, key=rank, reverse=True)


def drawn_beside(run: Run, name: str) -> str | None:
    """The recipe's choice; else the first use of the same method, its baseline, or the default method."""
    if run.recipe.paths.against == NO_METHOD:
        return None
    method = run.recipe.methods[name]
    others = (run.recipe.paths.against, type(method).name, method.baseline, DEFAULT_METHOD)
    return next(
        (each for each in others if each and each != name and each in run.traces and run.traces[each].path), None
    )
