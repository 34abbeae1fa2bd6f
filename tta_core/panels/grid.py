"""One panel of each run, side by side under one key. A single run is a grid of one, with no label."""

from collections.abc import Sequence
from string import ascii_lowercase

from tta_core.figures.compose import Cell, compose, title_height
from tta_core.figures.key import Entry, legend_entries
from tta_core.figures.live import Figure, resolve
from tta_core.figures.theme import RULE, TEXT_SIZE
from tta_core.panels.map_print import framed
from tta_core.panels.panel import Panel
from tta_core.panels.still import Still

_GAP = 12  # pixels


def usual_columns(panel: Panel, count: int, width: float) -> int:
    """As many as fit, in rows that are equally full."""
    most = max(1, int((width + _GAP) // (panel.least_width + _GAP)))
    return -(-count // -(-count // most))


def cell_width(width: float, columns: int) -> float:
    return (width - _GAP * (columns - 1)) / columns


def run_marks(stills: Sequence[Still]) -> list[str]:
    """(a), (b) and so on, or numbers where the panel's own parts have the letters."""
    return [f"({place + 1 if still.panel.parts else ascii_lowercase[place]})" for place, still in enumerate(stills)]


def headings(stills: Sequence[Still], labels: Sequence[str], width: float) -> list[str]:
    """The labels, marked as the caption has them."""
    font = stills[0].focus.style.font
    return [
        f"<b>{mark}</b> " + "<br>".join(font.wrap(label, width - 24, TEXT_SIZE))
        for mark, label in zip(run_marks(stills), labels, strict=False)
    ]


class Grid:
    def __init__(self, stills: Sequence[Still], labels: Sequence[str], width: float, columns: int) -> None:
        self._stills, self._width, self._columns = stills, width, columns
        self._across, self._rows = cell_width(width, columns), -(-len(stills) // columns)
        self._titles = headings(stills, labels, self._across) or [""]
        self._head = max(map(title_height, self._titles))
        # A chart keeps its own legend when it is alone, and an overview has them inside it.
        panel = stills[0].panel
        self._shares_legends = panel.has_class_legend or (len(stills) > 1 and panel.figure is not None)

    @property
    def height(self) -> float:
        tallest = max(still.panel.height_at(still.focus, self._across) for still in self._stills)
        return self._rows * (tallest + self._head + _GAP) - _GAP

    @property
    def key(self) -> list[Entry]:
        entries = [entry for still in self._stills if still.panel.key for entry in still.panel.key(still.focus)]
        if self._shares_legends:
            entries += [entry for still in self._stills for entry in legend_entries(still.draw(still.step))]
        return entries

    def draw(self, step: int, height: float) -> Figure:
        down, cells = (height + _GAP) / self._rows - _GAP, []
        for place, (still, title) in enumerate(zip(self._stills, self._titles, strict=True)):
            figure = still.draw(min(step, still.last_step), (self._across, down - self._head))
            if self._shares_legends:
                figure["layout"]["showlegend"] = False
                figure["layout"].pop("legend", None)
            if len(self._stills) > 1 and still.panel.figure and still.panel.needs_layout:  # else maps run together
                framed(figure, resolve(RULE, still.state))
            figure["layout"]["margin"]["t"] += self._head - title_height(title)
            row, column = divmod(place, self._columns)
            cells.append(Cell(figure, title, (column * (self._across + _GAP), row * (down + _GAP), self._across, down)))
        return compose(cells, self._width, height)
