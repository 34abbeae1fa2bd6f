"""The playground: points in a plane, the classes' regions, the hill that the mode climbs, and its path."""

from functools import partial
from typing import Any

import numpy as np
import torch
from contourpy import LineType, contour_generator
from PIL import Image, ImageColor
from torch import Tensor

from tta_core.figures import theme
from tta_core.figures.live import Asset, Figure, First, by, data_uri, digest, rounded
from tta_core.figures.theme import INK, MUTED, PAPER, SMALL_SIZE, font, hidden_axis, scatter
from tta_core.methods.roster import Roster
from tta_core.panels.focus import Focus
from tta_core.panels.map import paths_of
from tta_core.panels.map_keys import HEADS, LINES, SHRINK, STAR, diameters
from tta_core.panels.panel import Need, Panel, Rows
from tta_core.panels.rows import view_rows
from tta_core.plane import REACH, SCENES, PlaygroundSettings, lifted
from tta_core.viewpoint import PLANE_TAB

_LEVELS = (0.35, 0.5, 0.65, 0.8, 0.9, 0.97)  # of the hill's top
_ACROSS, _DOWN = (torch.linspace(-reach, reach, round(150 * reach)) for reach in REACH)
_GRID = lifted(torch.stack(torch.meshgrid(_ACROSS, _DOWN, indexing="xy"), -1))  # rows × columns × 3
_CIRCLE = torch.linspace(0, 2 * torch.pi, 33)
Line = list[float | None]


def _regions(focus: Focus) -> str:
    """Each class's colour, the stronger the surer."""
    scores, tops = focus.run.embeddings.probabilities(_GRID.flip(0)).max(-1)
    colours = np.array([ImageColor.getrgb(focus.palette(index)) for index in range(len(focus.run.class_names))])
    opacity = 90 * (scores - 1 / len(colours)).numpy()
    return data_uri(Image.fromarray(np.dstack([colours[tops.numpy()], opacity]).round().astype(np.uint8)))


def _line(values: Tensor | np.ndarray) -> Line:
    """A NaN lifts the pen."""
    return [None if np.isnan(value) else value for value in rounded(values, 3)]


def _contours(hill: Tensor) -> tuple[Line, Line]:
    lines = contour_generator(_ACROSS, _DOWN, hill / hill.max().clamp(min=1e-30), line_type=LineType.ChunkCombinedNan)
    pieces = [piece for level in _LEVELS for piece in (lines.lines(level)[0][0], [[np.nan] * 2]) if piece is not None]
    x, y = np.concatenate(pieces).T
    return _line(x), _line(y)


def _hills(focus: Focus) -> tuple[object, object]:
    """Contours of Σ y h² K(m) at each step's y. While a point is dragged, only the step on screen has its own."""
    f, trust = focus.run.embeddings.views, focus.path.trust
    h2 = focus.trace.view_details(0)["bandwidth"].square()
    bumps = h2 * torch.exp(-(2 - 2 * _GRID @ f.T) / h2)
    steps = [min(step, len(trust) - 1) for step in focus.frames] or range(len(trust))
    ids = [digest(f, h2, (200 * trust[step]).round()) for step in steps]
    lines = {name: _contours(bumps @ trust[step]) for name, step in dict(zip(ids, steps, strict=True)).items()}
    x, y = ([Asset(f"hill-{name}-{axis}", partial(list, lines[name][axis])) for name in ids] for axis in (0, 1))
    return by("step", x), by("step", y)


def _bandwidths(focus: Focus) -> list[Figure]:
    places, radii = focus.run.embeddings.views, focus.trace.view_details(0)["bandwidth"]
    turn = torch.cat([_CIRCLE, torch.tensor([torch.nan])])
    x, y = (places[:, axis, None] + radii[:, None] * wave for axis, wave in enumerate((turn.cos(), turn.sin())))
    faint = {"line": {"color": MUTED, "width": 0.6}, "opacity": 0.4, "uid": "bandwidths"}
    faint["visible"] = by("bandwidths", {"one": False, "all": True})
    every = (
        [scatter(_line(x.flatten()), _line(y.flatten()), "lines", **faint)]
        if focus.options.get("bandwidths") == "all" or not focus.frames
        else []
    )
    centres = rounded(
        torch.stack([places[:, 0] - radii, places[:, 0] + radii, places[:, 1] - radii, places[:, 1] + radii])
    )
    corners = {name: by("view", values) for name, values in zip(("x0", "x1", "y0", "y1"), centres, strict=True)}
    return [*every, {"type": "circle", **corners, "line": {"color": INK, "width": 1, "dash": "3px,3px"}}]


def _at(places: Tensor, mode: str, **options: Any) -> Figure:
    return scatter(rounded(places[:, 0]), rounded(places[:, 1]), mode, **options)


def plane_figure(focus: Focus) -> Figure:
    run, palette = focus.run, focus.palette
    places, classes = run.embeddings.views[:, :2], run.embeddings.classes[:, :2]
    *circles, own_circle = _bandwidths(focus)
    dots = {"size": by("step", rounded(diameters(focus.path.trust), 1)), "sizeref": SHRINK, "opacity": 0.9}
    dots |= {"color": list(map(palette, palette.predicted)), "line": {"color": PAPER, "width": 0.8}}
    data = [
        scatter(*_hills(focus), "lines", line={"color": MUTED, "width": 0.9}, opacity=0.7, uid="hill"),
        *circles,
        _at(
            places,
            "markers",
            marker=dots,
            customdata=list(range(len(places))),
            hoverinfo="none",
            uid="views",
        ),
        _at(places[:1], "markers", marker=STAR | {"color": palette(palette.predicted[0])}, uid="original"),
        _at(
            classes,
            "markers+text",
            text=[f"<b>{name}</b>" for name in run.class_names],
            textposition="bottom center",
            marker={
                "symbol": "square",
                "size": 15,
                "color": list(map(palette, range(len(classes)))),
                "line": {"color": INK, "width": 1.5},
            },
            cliponaxis=False,
            uid="classes",
        ),
    ]
    for role, (each, rows) in paths_of(focus).items():
        path = torch.nn.functional.normalize(each.path.weights @ run.embeddings.views, dim=1)[:, :2].T
        xs, ys = rounded(path)
        so_far = by("step", [row + 1 for row in rows])
        data.append(scatter(First(so_far, xs), First(so_far, ys), "lines", line=LINES[role], uid=f"{role}-path"))
        name: dict[str, Any] = {
            "text": [theme.printed_label(each.label)],
            "textfont": font(SMALL_SIZE),
            "cliponaxis": False,
        }
        name["textposition"] = "top center" if role == "lead" else "bottom center"
        x, y = ([by("step", each)] for each in rounded(path[:, rows]))
        data.append(scatter(x, y, "markers+text", marker=HEADS[role], **name, uid=f"{role}-point"))
    regions = Asset(f"regions-{digest(classes, palette.colours)}", partial(_regions, focus))
    box = {"x": -REACH[0], "y": REACH[1], "sizex": 2 * REACH[0], "sizey": 2 * REACH[1], "sizing": "stretch"}
    return theme.figure(
        data,
        images=[{"source": regions, "xref": "x", "yref": "y", "layer": "below", **box}],
        shapes=by("selection", {"shown": [own_circle], "hidden": []}),
        xaxis=hidden_axis(range=[-REACH[0], REACH[0]], constrain="domain"),
        yaxis=hidden_axis(range=[-REACH[1], REACH[1]], constrain="domain", scaleanchor="x"),
    )


def _rows(focus: Focus, step: int) -> Rows:
    for (x, y, _), row in zip(focus.run.embeddings.views, view_rows(focus, step), strict=True):
        yield {"x": x, "y": y} | row


def plane_story(focus: Focus) -> dict[str, Any]:
    """A scene's caption is true only of its own points, at the usual settings."""
    recipe = focus.run.recipe
    scene, usual = recipe.playground.scene, Roster()
    is_as_given = recipe.playground == PlaygroundSettings(scene=scene) and focus.method == usual[focus.name]
    return {"scene_caption": SCENES[scene].caption if is_as_given else "These points and settings are your own."}


def _is_on_a_plane(focus: Focus) -> bool:
    return focus.run.is_plane and "bandwidth" in focus.trace.view_details(0)


PLANE = Panel(
    name="plane",
    title="The plane",
    caption="Points in a plane, with area showing {trust}, over the classes' regions and the contours of the density "
    "that {label} climbs; the star is the start, the solid line is the path of {label}{against}",
    needs=Need("a playground run with a mode", _is_on_a_plane, PLANE_TAB),
    figure=plane_figure,
    table=_rows,
    heights=(262, 550),
    draws_against=True,
)
