"""A printed figure's key: entries that flow like words. Plotly's legend caps a marker's size, and wastes width."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from tta_core.figures import theme
from tta_core.figures.compose import Cell, compose
from tta_core.figures.live import Figure, State, resolve
from tta_core.figures.style import KEYS, Style
from tta_core.figures.theme import SMALL_SIZE, font, hidden_axis, scatter

_ROW, _STROKE, _SPACE, _GAP, _ABOVE = 15, 21, 4, 8, 3  # pixels


@dataclass(frozen=True)
class Entry:
    kind: str  # one of `KEYS`
    text: str  # in Plotly's markup
    marker: Figure | None = None
    line: Figure | None = None
    is_last: bool = False  # of its kind

    @property
    def diameter(self) -> float:
        return self.marker["size"] if self.marker else 0

    @property
    def mark_width(self) -> float:
        is_star = self.marker and self.marker.get("symbol") == "star"  # its points reach beyond its size
        return _STROKE if self.line else self.diameter * (1.3 if is_star else 1)


class Key:
    """Each entry once. Those of one kind stay on one row if they can."""

    def __init__(self, entries: Iterable[Entry], width: float, style: Style) -> None:
        wanted = {repr(entry): entry for entry in entries if entry.kind in style.keys}.values()
        ordered = sorted(wanted, key=lambda entry: (list(KEYS).index(entry.kind), entry.is_last))
        self._width, left = width, 0.0
        self._rows: list[list[tuple[float, Entry]]] = []
        for _, of_a_kind in groupby(ordered, lambda entry: entry.kind):
            rooms = [(entry, entry.mark_width + _SPACE + style.font.width(entry.text) + _GAP) for entry in of_a_kind]
            left += _GAP
            for place, (entry, room) in enumerate(rooms):
                needed = room if place else sum(each for _, each in rooms)
                if not self._rows or left + needed - _GAP > width:
                    self._rows.append([])
                    left = 1
                self._rows[-1].append((left, entry))
                left += room
        self._heights = [max(_ROW, *(entry.diameter + 2 for _, entry in row)) for row in self._rows]
        self.height = sum(self._heights) + _ABOVE if self._rows else 0

    def under(self, figure: Figure, height: float, state: State) -> Figure:
        """The figure and its key, `height` pixels high together."""
        above = height - self.height
        cells = [Cell(figure, "", (0, 0, self._width, above))]
        if self._rows:
            cells.append(Cell(resolve(self._figure(), state), "", (0, above, self._width, self.height)))
        return compose(cells, self._width, height)

    def _figure(self) -> Figure:
        data, xs, ys, top = [], [], [], float(_ABOVE)
        named = {"name": "key", "showlegend": False, "cliponaxis": False}
        for row, height in zip(self._rows, self._heights, strict=True):
            y, top = top + height / 2, top + height
            for left, entry in row:
                if entry.line:
                    data.append(scatter([left, left + _STROKE], [y, y], "lines", line=entry.line) | named)
                if entry.marker:
                    data.append(scatter([left + entry.mark_width / 2], [y], "markers", marker=entry.marker) | named)
                xs.append(left + entry.mark_width + _SPACE if entry.mark_width else left)
                ys.append(y)
        texts = [entry.text for row in self._rows for _, entry in row]
        data.append(theme.labels(xs, ys, texts, "middle right", font(SMALL_SIZE)) | named | {"name": "key labels"})
        return theme.figure(data, xaxis=hidden_axis(range=[0, self._width]), yaxis=hidden_axis(range=[self.height, 0]))


def legend_entries(figure: Figure) -> list[Entry]:
    """What a finished figure's own legend shows."""
    listed = [trace for trace in figure["data"] if trace.get("showlegend") and figure["layout"].get("showlegend")]
    return [Entry("legend", trace["name"], trace.get("marker"), trace.get("line")) for trace in listed]
