"""What every printed figure gets last: its font and background, a border, a title, and a film's words."""

from collections.abc import Sequence

from tta_core.figures import theme
from tta_core.figures.live import Figure, State, resolve
from tta_core.figures.sheet import Sheet
from tta_core.figures.style import Style
from tta_core.figures.text import LINE

_BORDERS = {False: 2, True: 14}  # so that no letter touches the edge; a slide has no page around it
_TITLE_SIZES = {False: 13, True: 20}
_NOTE_SIZE, _SPACE = 13, 6


def in_style(figure: Figure, style: Style, state: State) -> Figure:
    layout = figure["layout"] | {"template": {}, "paper_bgcolor": resolve(theme.PAPER, state)}
    return figure | {"layout": layout | {"font": layout["font"] | {"family": style.font.family}}}


def without_legends(figure: Figure) -> Figure:
    for trace in figure["data"]:
        trace["showlegend"] = False
        for scaled in (trace, trace.get("marker", {})):
            if "colorbar" in scaled:
                scaled["showscale"] = False
    return figure


class Frame:
    """The `notes` are a film's, one for each step. Each has the room of the longest, so that nothing jumps."""

    def __init__(self, sheet: Sheet, style: Style, title: str, notes: Sequence[str] = ()) -> None:
        self._sheet, self._style, self._border = sheet, style, _BORDERS[sheet.is_slide]
        self._title_size, width = _TITLE_SIZES[sheet.is_slide], self.width_within(sheet)
        self._title = style.font.wrap(title, width / 1.08, self._title_size) if title else []  # as in bold
        self._notes = [style.font.wrap(note, width, _NOTE_SIZE) for note in notes]
        self._above = self._border + _room(len(self._title), self._title_size)
        self._below = self._border + _room(max(map(len, self._notes), default=0), _NOTE_SIZE)

    @staticmethod
    def width_within(sheet: Sheet) -> int:
        return sheet.width - 2 * _BORDERS[sheet.is_slide]

    def height_within(self, wanted: float) -> float:
        return self._sheet.height - self._above - self._below if self._sheet.height else round(wanted)

    def around(self, figure: Figure, height: float, state: State, step: int = 0) -> Figure:
        """The figure is `height` high, as `height_within` gave."""
        layout, border, total = dict(figure["layout"]), self._border, height + self._above + self._below
        added = {"l": border, "r": border, "t": self._above, "b": self._below}
        layout["margin"] = layout["margin"] | {side: layout["margin"][side] + more for side, more in added.items()}
        if self._title:
            place = {"x": border / self._sheet.width, "y": 1 - (border + self._title_size) / total, "yanchor": "bottom"}
            text = "<br>".join(f"<b>{line}</b>" for line in self._title)
            layout["title"] = place | {"text": text, "xanchor": "left", "font": {"size": self._title_size}}
        if self._notes:
            note = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top"}
            note |= {"align": "left", "showarrow": False, "yshift": -_SPACE, "font": {"size": _NOTE_SIZE}}
            layout["annotations"] = [*layout["annotations"], note | {"text": "<br>".join(self._notes[step])}]
        framed = figure | {"layout": layout}
        framed = framed if "legend" in self._style.keys else without_legends(framed)
        return self._sheet.holding(in_style(framed, self._style, state), total)


def _room(lines: int, size: int) -> int:
    return round(lines * LINE * size) + _SPACE if lines else 0
