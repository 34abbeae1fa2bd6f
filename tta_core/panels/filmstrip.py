"""The map at several steps, side by side."""

from collections.abc import Sequence
from dataclasses import replace

from tta_core.figures import theme
from tta_core.figures.compose import Cell, compose
from tta_core.figures.live import Figure, resolve
from tta_core.figures.sheet import NARROW
from tta_core.panels import galleries, map_print
from tta_core.panels.focus import Focus
from tta_core.panels.map import MAP, map_figure, map_height, map_rows
from tta_core.panels.panel import PATH, Panel
from tta_core.panels.steps import Motion
from tta_core.panels.still import Still, named

_CROPS_HEIGHT, _WORDS_HEIGHT = 104, 46


def _frames(focus: Focus) -> Sequence[int]:
    stops = Motion(focus).stops
    return focus.frames or sorted({*stops[:3], stops[-1]})


def _bare_map(focus: Focus) -> Figure:
    return map_figure(replace(focus, callouts=()), with_keys=False)


def _grid(focus: Focus, width: float) -> tuple[int, int]:
    columns = min(len(_frames(focus)), 2 if width < NARROW else 4)
    return columns, -(-len(_frames(focus)) // columns)


def _height(focus: Focus, width: float) -> float:
    columns, rows = _grid(focus, width)
    frame = map_height(replace(focus, callouts=()), min(width / columns, 260)) + _WORDS_HEIGHT
    return rows * frame + (_CROPS_HEIGHT if focus.callouts else 0)


def _compose(still: Still, _: int, width: float, height: float) -> Figure:
    focus, (columns, rows) = still.focus, _grid(still.focus, width)
    below = _CROPS_HEIGHT if focus.callouts else 0
    across, down = width / columns, (height - below) / rows
    scores, tops = focus.step_scores.max(1)
    cells = []
    for place, step in enumerate(_frames(focus)):
        figure = map_print.miniature(still.frame(MAP.name, _bare_map, step), 1)
        map_print.framed(figure, resolve(theme.RULE, still.state))
        lines = focus.class_lines(int(tops[step]), across - 40)
        figure["layout"]["margin"] |= {"t": 2 + 14 * len(lines), "b": 4}
        answer = f"{'<br>'.join(lines)} {theme.percent(float(scores[step]))}"
        note = {
            "xref": "paper",
            "yref": "paper",
            "x": 0,
            "y": 1,
            "xanchor": "left",
            "yanchor": "bottom",
            "borderpad": 0,
            "align": "left",
        }
        figure["layout"]["annotations"].append(note | {"text": answer, "showarrow": False, "yshift": 4})
        figure["layout"]["annotations"] += resolve(_view_numbers(figure, focus.callouts), still.state)
        box = place % columns * across + 1, place // columns * down, across - 7, down
        cells.append(Cell(figure, f"<b>Step {step}</b>", box))
    if focus.callouts:
        crops = resolve(galleries.callouts_figure(focus.run, focus.callouts), still.state)
        cells.append(Cell(named("crops", crops), "", (0, height - below, width, below)))
    return compose(cells, width, height)


def _view_numbers(drawn_map: Figure, views: Sequence[int]) -> list[Figure]:
    dots = next(trace for trace in drawn_map["data"] if trace["uid"] == "views")
    places = {view: {"x": x, "y": y} for view, x, y in zip(dots["customdata"], dots["x"], dots["y"], strict=True)}
    line = {"ax": 0, "ay": -20, "arrowhead": 0, "arrowwidth": 0.8, "arrowcolor": theme.INK}
    tag = {"font": theme.font(theme.SMALL_SIZE), "bgcolor": theme.PAPER, "borderpad": 0}
    return [places[view] | line | tag | {"text": f"<b>{view}</b>"} for view in views]


FILMSTRIP = Panel(
    name="filmstrip",
    title="Filmstrip",
    caption=MAP.caption,
    needs=PATH,
    compose=_compose,
    key=MAP.key,
    fit=_height,
    least_width=700,
    frames=_frames,
    table=lambda focus, step: map_rows(focus, _frames(focus)),
    size="double",
    needs_layout=True,
    draws_against=True,
)
