"""What a panel is about: one method of a run, and the one that is drawn beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from torch import Tensor

from tta_core.figures.palette import Palette
from tta_core.methods.base import Method
from tta_core.methods.built_in import BUILT_IN, DEFAULT_METHOD, REFERENCE
from tta_core.methods.roster import NO_METHOD
from tta_core.methods.traces import Path, Trace
from tta_core.projection import Points
from tta_core.run.record import Run

MAX_CALLOUTS = 4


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
        return Palette(self.run)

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
