"""The map at several steps, side by side."""

from collections.abc import Sequence
from dataclasses import replace

from tta_core.figures import theme
from tta_core.figures.compose import Cell, compose
from tta_core.figures.live import Figure, resolve
from tta_core.panels import galleries, map_keys
from tta_core.panels.focus import Focus
from tta_core.panels.map import MAP, map_figure, map_rows
from tta_core.panels.panel import PATH, Panel
from tta_core.panels.steps import Motion
from tta_core.panels.still import Still

_CROPS_HEIGHT = 104


def _frames(focus: Focus) -> Sequence[int]:
    stops = Motion(focus).stops
    return focus.frames or sorted({*stops[:3], stops[-1]})


def _bare_map(focus: Focus) -> Figure:
    return map_figure(replace(focus, callouts=()), with_keys=False)


def _compose(still: Still, _: int) -> Figure:
    focus, steps, tall = still.focus, _frames(still.focus), still.size == "column"
    columns = min(len(steps), 2 if tall else 4)
    rows, key_height = -(-len(steps) // columns), 104 if tall else 56
    crops_height = _CROPS_HEIGHT if focus.callouts else 0
    below = key_height + crops_height
    width, height = still.canvas((rows * 165 + below, rows * 180 + below))
    across, down = width / columns, (height - below) / rows
    scores, tops = focus.step_scores.max(1)
    cells = []
    for place, step in enumerate(steps):
        figure = still.frame(MAP.name, _bare_map, step)
        figure["layout"]["margin"] |= {"t": 16, "b": 4}
        for axis in (figure["layout"]["xaxis"], figure["layout"]["yaxis"]):  # room for the largest points
            axis["range"] = [end + 0.07 * (end - other) for end, other in (axis["range"], axis["range"][::-1])]
        for trace in figure["data"]:
            if trace["uid"] in ("original", "lead-point", "against-point", "lead-path"):
                trace["marker"]["size"] *= 0.7
        frame = {"type": "rect", "xref": "paper", "yref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
        figure["layout"]["shapes"].append(frame | {"line": {"color": resolve(theme.RULE, still.state), "width": 1}})
        answer = f"{theme.class_label(focus.run.class_names[int(tops[step])], 21)} {theme.percent(float(scores[step]))}"
        note = {
            "xref": "paper",
            "yref": "paper",
            "x": 0,
            "y": 1,
            "xanchor": "left",
            "yanchor": "bottom",
            "borderpad": 0,
        }
        figure["layout"]["annotations"].append(note | {"text": answer, "showarrow": False, "yshift": 4})
        figure["layout"]["annotations"] += resolve(_view_numbers(figure, focus.callouts), still.state)
        box = place % columns * across + 1, place // columns * down, across - 7, down
        cells.append(Cell(figure, f"<b>Step {step}</b>", box))
    if focus.callouts:
        crops = resolve(galleries.callouts_figure(focus.run, focus.callouts), still.state)
        cells.append(Cell(crops, "", (0, height - below, width, crops_height)))
    keys = resolve(map_keys.keys_figure(focus, stacked=tall), still.state)
    return compose([*cells, Cell(keys, "", (0, height - key_height, width, key_height))], width, height)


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
    frames=_frames,
    table=lambda focus, step: map_rows(focus, _frames(focus)),
    size="double",
    needs_layout=True,
    draws_against=True,
)
