"""Several panels as one lettered figure, and the overview of any path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase

from tta_core.figures import theme
from tta_core.figures.compose import Cell, compose
from tta_core.figures.live import Figure
from tta_core.panels.classes import CLASSES, classes_figure
from tta_core.panels.evidence import EVIDENCE, contrast_of
from tta_core.panels.focus import Focus
from tta_core.panels.galleries import CROPS, crops_figure
from tta_core.panels.map import MAP
from tta_core.panels.panel import PATH, Panel
from tta_core.panels.steps import EFFECTIVE_VIEWS
from tta_core.panels.still import Still

Box = tuple[float, float, float, float]  # left, top, width and height, as shares of the figure


@dataclass(frozen=True)
class Part:
    panel: Panel
    title: str | Callable[[Focus], str]
    box: Box
    figure: Callable[[Focus], Figure] | None = None  # in place of the panel's own


@dataclass(frozen=True)
class Arrangement:
    """The parts are in the order of their letters."""

    heights: tuple[int, int]
    in_column: Sequence[Part]
    across: Sequence[Part]

    def _shown(self, still: Still) -> list[Part]:
        parts = self.in_column if still.size == "column" else self.across
        return [part for part in parts if not part.panel.lacks(still.focus)]

    def panels(self, still: Still) -> list[Panel]:
        return [part.panel for part in self._shown(still)]

    def compose(self, still: Still, step: int) -> Figure:
        width, height = still.canvas(self.heights)
        cells = []
        for letter, part in zip(ascii_lowercase, self._shown(still), strict=False):
            build, (left, top, across, down) = part.figure or part.panel.figure, part.box
            assert build is not None
            title = f"<b>({letter})</b> {part.title(still.focus) if callable(part.title) else part.title}"
            box = left * width, top * height, across * width, down * height
            cells.append(Cell(still.frame(part.panel.name, build, step), title, box))
        return compose(cells, width, height)


def _photo_title(focus: Focus) -> str:
    return "The evidence" if contrast_of(focus) else "Coverage"


def _classes_title(focus: Focus) -> str:
    return f"Zero-shot → {theme.printed_label(focus.label, 16)}"


_short_classes = partial(classes_figure, name_width=17)
_ARRANGEMENT = Arrangement(
    (740, 410),
    in_column=[
        Part(EVIDENCE, _photo_title, (0, 0, 0.42, 0.265)),
        Part(CLASSES, _classes_title, (0.45, 0, 0.55, 0.275), _short_classes),
        Part(MAP, "The views and the path", (0, 0.275, 1, 0.475)),
        Part(CROPS, "Crops by trust", (0, 0.76, 1, 0.24), partial(crops_figure, count=7)),
    ],
    across=[
        Part(EVIDENCE, _photo_title, (0, 0, 0.25, 0.53)),
        Part(CROPS, "Crops by trust", (0, 0.54, 0.25, 0.46)),
        Part(MAP, "The views and the path", (0.27, 0, 0.445, 1)),
        Part(CLASSES, _classes_title, (0.735, 0, 0.265, 0.6), _short_classes),
        Part(EFFECTIVE_VIEWS, "Views that count", (0.735, 0.62, 0.265, 0.38)),
    ],
)
PATH_OVERVIEW = Panel(
    name="mta-overview",
    title="Overview",
    caption="",
    needs=PATH,
    compose=_ARRANGEMENT.compose,
    parts=_ARRANGEMENT.panels,
    table=MAP.table,
    size="double",
    needs_layout=True,
    draws_against=True,
)
