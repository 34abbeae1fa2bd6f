"""The photo, lit where the trusted crops lie, with the selected view's box."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tta_core.figures import pictures, theme
from tta_core.figures.live import Asset, Figure, by, data_uri, digest
from tta_core.figures.theme import hidden_axis, scatter
from tta_core.panels.focus import Focus
from tta_core.panels.panel import NOTHING, PATH, Panel, Rows
from tta_core.panels.rows import grid_rows
from tta_core.run.record import Run
from tta_core.views import View

HEAT_CELLS = 72  # along the photo's long side
DARKEST = 0.86


def heat(run: Run, trust: NDArray[np.float32]) -> NDArray[np.float32]:
    """At each point of the photo, the total trust of the views that contain it: from 0 to 1."""
    boxes = np.array([[(view.left, view.width), (view.top, view.height)] for view in run.views], dtype=np.float32)
    covers = []
    for axis, length in enumerate(run.photo.size):
        cells = max(1, round(HEAT_CELLS * length / max(run.photo.size)))
        edges = np.linspace(0, length, cells + 1, dtype=np.float32)
        start, end = boxes[:, axis, :1], boxes[:, axis].sum(1, keepdims=True)
        covers.append((np.minimum(end, edges[1:]) - np.maximum(start, edges[:-1])).clip(min=0) * cells / length)
    across, down = covers  # views × cells: how much of each column and row a view covers
    on_photo = np.where([view.kind != "supplied" for view in run.views], trust, 0)
    return (down.T * on_photo) @ across


def _veil(run: Run, trust: NDArray[np.float32]) -> str:
    opacity = (255 * DARKEST * (1 - heat(run, trust).clip(0, 1))).round().astype(np.uint8)
    return data_uri(Image.fromarray(np.stack([np.full_like(opacity, 12), opacity], axis=-1)))


def _lit_figure(focus: Focus) -> Figure:
    run, source = focus.run, pictures.photo(focus.run).id
    veils = [Asset(f"veil-{digest(source, y)}", partial(_veil, run, y)) for y in focus.path.trust.numpy()]
    return photo_with(run, range(len(run.views)), overlays=[by("step", veils)])


def photo_with(run: Run, views: Sequence[int], *, overlays: Sequence[Any] = (), boxed: bool = False) -> Figure:
    """The views can be pointed at."""
    boxes = [_box(run.views[index], "white", 1.2) for index in views] if boxed else []
    pointable = [index for index in views if run.views[index].kind != "supplied"]
    width, height = run.photo.size
    place = {"xref": "x", "yref": "y", "y": 0, "sizex": width, "sizey": height, "sizing": "stretch"}
    centres = scatter(
        [run.views[index].left + run.views[index].width / 2 for index in pointable],
        [run.views[index].top + run.views[index].height / 2 for index in pointable],
        "markers",
        marker={"opacity": 0},
        customdata=pointable,
        hoverinfo="none",
    )
    selected = [[_box(view, "black", 4), _box(view, theme.HIGHLIGHT, 2)] for view in run.views]
    outline = [by("view", [both[layer] for both in selected]) for layer in (0, 1)]
    return theme.figure(
        [centres],
        # Plotly takes two images at exactly the same place for one.
        images=[
            {"source": source, "layer": "below", "x": 1e-6 * layer, **place}
            for layer, source in enumerate([pictures.photo(run), *overlays])
        ],
        shapes=by("selection", {"shown": boxes + outline, "hidden": boxes}),
        xaxis=hidden_axis(range=[0, width], constrain="domain"),
        yaxis=hidden_axis(range=[height, 0], constrain="domain", scaleanchor="x"),
        hoverdistance=-1,
    )


def _box(view: View, colour: str, width: float) -> Figure:
    corners = {"x0": view.left, "y0": view.top, "x1": view.left + view.width, "y1": view.top + view.height}
    return {"type": "rect", **corners, "line": {"color": colour, "width": width}, "visible": view.kind != "supplied"}


def box_rows(run: Run, views: Sequence[int]) -> Rows:
    return ({"view": index} | asdict(run.views[index]) for index in views)


PHOTO = Panel(
    name="photo",
    title="Where the trusted crops lie",
    caption="The photo, lit by the total {trust} of the crops that cover each point",
    needs=PATH,
    figure=_lit_figure,
    table=lambda focus, step: grid_rows(heat(focus.run, focus.path.trust[step].numpy()), "row", "column", "heat"),
    heights=(270, 480),
    needs_photo=True,
)
BOX = Panel(
    name="box",
    title="A view's box",
    caption="The photo",
    needs=NOTHING,
    figure=lambda focus: photo_with(focus.run, range(len(focus.run.views))),
    table=lambda focus, step: box_rows(focus.run, range(len(focus.run.views))),
    heights=(270, 480),
    needs_photo=True,
)
