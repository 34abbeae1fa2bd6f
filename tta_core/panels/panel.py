"""What a panel is: what it needs of a run, and its figure, its table and its caption."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from torch import Tensor

from tta_core.figures.key import Entry
from tta_core.figures.live import Figure
from tta_core.figures.sheet import SIZES
from tta_core.panels.focus import Focus
from tta_core.viewpoint import COMPARE_TAB, MAP_TAB, Tab

if TYPE_CHECKING:
    from tta_core.panels.still import Still

Rows = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Need:
    """What a panel asks of a method."""

    what: str  # for the message when it is lacking
    is_met: Callable[[Focus], object]
    tab: Tab  # where the page offers such panels; the playground also has the map's
    clock: Literal["step", "tnt_step"] | None = "step"  # the player's key for its steps
    array: Callable[[Focus, int], Tensor] | None = None  # what a .npy file of such a panel holds


NOTHING = Need("nothing", lambda focus: True, COMPARE_TAB, clock=None)
ANSWER = Need("a finished method", lambda focus: focus.trace.finished, MAP_TAB)
PATH = Need("a method with a path", lambda focus: focus.trace.path, MAP_TAB)


class Spread(Protocol):
    """How one run or several are laid out across a given width, in pixels."""

    @property
    def height(self) -> float:
        """That which suits it."""

    @property
    def key(self) -> list[Entry]: ...

    def draw(self, step: int, height: float) -> Figure: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Panel:
    name: str
    title: str
    caption: (
        str | Callable[[Focus], str]
    )  # in text, {label}, {point}, {trust}, {against} and {projection} are filled in
    needs: Need
    table: Callable[[Focus, int], Rows]  # at a step
    figure: Callable[[Focus], Figure] | None = None  # with all its frames
    placeholder: Callable[[Focus], Figure] | None = None  # what the page shows until the method has started
    printed: Callable[[Focus], Figure] | None = None  # on paper, where its `key` is drawn apart
    key: Callable[[Focus], list[Entry]] | None = None
    compose: Callable[["Still", int, float, float], Figure] | None = None  # or several parts, at a step and a size
    spread: Callable[[Sequence["Still"], Sequence[str], float], Spread] | None = None  # or its own layout of runs
    parts: Callable[["Still", float], list["Panel"]] | None = None  # those that a caption letters, at a width
    array: Callable[[Focus, int], Tensor] | None = None  # for a .npy file, in place of its need's
    heights: tuple[int, int] | Callable[[Focus], tuple[int, int]] = (230, 300)  # in pixels, at one column and at two
    fit: Callable[[Focus, float], float] | None = None  # or its height at any width
    least_width: int = 300  # beside others, in a grid
    size: str = "column"  # unless another is asked for
    chart: tuple[str, str] | None = None  # its button and its note, if it is one of a tab's small charts
    needs_photo: bool = False
    needs_layout: bool = False
    draws_against: bool = False
    shows_every_method: bool = False
    has_class_legend: bool = False  # names of any length, which in print flow as a key does
    frames: Callable[[Focus], Sequence[int]] | None = None  # its steps, if it shows several at once

    def lacks(self, focus: Focus) -> str | None:
        """Why it cannot be drawn, if it cannot."""
        if self.needs_photo and not focus.run.has_photo:
            return "a photo"
        return None if self.needs.is_met(focus) else self.needs.what

    def height_at(self, focus: Focus, width: float) -> float:
        if self.fit:
            return self.fit(focus, width)
        narrow, wide = self.heights(focus) if callable(self.heights) else self.heights
        share = (width - SIZES["column"].pixels) / (SIZES["double"].pixels - SIZES["column"].pixels)
        return narrow + max(share, 0) * (wide - narrow)

    def last_step(self, focus: Focus) -> int:
        if self.needs.clock is None:
            return 0
        return len(focus.step_scores) - 1 if self.needs.clock == "step" else focus.trace.steps
