"""Several panels as one lettered figure, and the overview of any path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase

from tta_core.figures import theme
from tta_core.figures.compose import TITLE_HEIGHT, Cell, compose
from tta_core.figures.key import Key
from tta_core.figures.live import Figure
from tta_core.figures.sheet import NARROW
from tta_core.panels.classes import CLASSES, classes_figure
from tta_core.panels.evidence import EVIDENCE, contrast_of
from tta_core.panels.focus import Focus
from tta_core.panels.galleries import CROPS, crops_figure
from tta_core.panels.map import MAP
from tta_core.panels.panel import PATH, Panel
from tta_core.panels.steps import EFFECTIVE_VIEWS
from tta_core.panels.still import Still

Box = tuple[float, float, float, float]  # left, top, width and height, as shares of the figure
_ROW_GAP = 0.01


@dataclass(frozen=True)
class Part:
    panel: Panel
    title: str | Callable[[Focus], str]
    box: Box
    figure: Callable[[Focus], Figure] | None = None  # in place of the panel's own


@dataclass(frozen=True)
class Arrangement:
    """The parts are in the order of their letters. A slide has fewer, so that they can be read from afar."""

    heights: tuple[int, int]
    in_column: Sequence[Part]
    across: Sequence[Part]
    on_slide: Sequence[Part]

    def _shown(self, focus: Focus, width: float, *, is_slide: bool = False) -> list[Part]:
        parts = self.in_column if width < NARROW else self.across
        return [part for part in (self.on_slide if is_slide else parts) if not part.panel.lacks(focus)]

    def panels(self, still: Still, width: float) -> list[Panel]:
        return [part.panel for part in self._shown(still.focus, width, is_slide=still.is_slide)]

    def height(self, focus: Focus, width: float) -> float:
        boxes = [part.box for part in self._shown(focus, width)]
        return self.heights[width >= NARROW] * _height(boxes)

    def compose(self, still: Still, step: int, width: float, height: float) -> Figure:
        parts, cells = self._shown(still.focus, width, is_slide=still.is_slide), []
        for letter, part, share in zip(ascii_lowercase, parts, _closed_up([x.box for x in parts]), strict=False):
            build = part.figure or part.panel.printed or part.panel.figure
            assert build is not None
            title = part.title(still.focus) if callable(part.title) else part.title
            title = title if still.is_slide else f"<b>({letter})</b> {title}"
            box = share[0] * width, share[1] * height, share[2] * width, share[3] * height
            figure = still.frame(part.panel.name, build, step)
            if part.panel.key:
                key = Key(part.panel.key(still.focus), box[2], still.focus.style)
                figure = key.under(figure, box[3] - TITLE_HEIGHT, still.state)
            cells.append(Cell(figure, title, box))
        return compose(cells, width, height)


def _rows(boxes: Sequence[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box[1]):
        if rows and box[1] < _bottom(rows[-1]):
            rows[-1].append(box)
        else:
            rows.append([box])
    return rows


def _bottom(row: Sequence[Box]) -> float:
    return max(top + down for _, top, _, down in row)


def _height(boxes: Sequence[Box]) -> float:
    return sum(_bottom(row) - row[0][1] + _ROW_GAP for row in _rows(boxes)) - _ROW_GAP


def _closed_up(boxes: Sequence[Box]) -> list[Box]:
    """The boxes take the room of any parts that a run lacks: each row fills the width, and the rows the height."""
    total, above, placed = _height(boxes), 0.0, {}
    for row in _rows(boxes):
        left, right = min(box[0] for box in row), max(box[0] + box[2] for box in row)
        for box in row:
            top = (above + box[1] - row[0][1]) / total
            placed[box] = (box[0] - left) / (right - left), top, box[2] / (right - left), box[3] / total
        above += _height(row) + _ROW_GAP
    return [placed[box] for box in boxes]


def _photo_title(focus: Focus) -> str:
    return "The evidence" if contrast_of(focus) else "Coverage"


def _classes_title(focus: Focus) -> str:
    return f"Zero-shot → {theme.printed_label(focus.label, 22)}"


_short_classes = partial(classes_figure, name_width=17)
_ARRANGEMENT = Arrangement(
    (670, 370),
    in_column=[
        Part(EVIDENCE, _photo_title, (0, 0, 0.42, 0.29)),
        Part(CLASSES, _classes_title, (0.45, 0, 0.55, 0.3), _short_classes),
        Part(MAP, "The views and the path", (0, 0.305, 1, 0.43)),
        Part(CROPS, "Crops by trust", (0, 0.745, 1, 0.255), partial(crops_figure, count=8)),
    ],
    across=[
        Part(EVIDENCE, _photo_title, (0, 0, 0.235, 0.51)),
        Part(CROPS, "Crops by trust", (0, 0.525, 0.235, 0.475)),
        Part(MAP, "The views and the path", (0.255, 0, 0.465, 1)),
        Part(CLASSES, _classes_title, (0.735, 0, 0.265, 0.6), _short_classes),
        Part(EFFECTIVE_VIEWS, "Views that count", (0.735, 0.62, 0.265, 0.38)),
    ],
    on_slide=[
        Part(EVIDENCE, _photo_title, (0, 0, 0.23, 0.8)),
        Part(MAP, "The views and the path", (0.25, 0, 0.465, 1)),
        Part(CLASSES, _classes_title, (0.74, 0, 0.26, 0.9), _short_classes),
    ],
)
PATH_OVERVIEW = Panel(
    name="mta-overview",
    title="Overview",
    caption="",
    needs=PATH,
    compose=_ARRANGEMENT.compose,
    parts=_ARRANGEMENT.panels,
    fit=_ARRANGEMENT.height,
    least_width=350,
    table=MAP.table,
    size="double",
    needs_layout=True,
    draws_against=True,
)
