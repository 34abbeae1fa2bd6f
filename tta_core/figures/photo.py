"""The photo, lit where the inliers look, with the selected view's box."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tta_core.figures import pictures, theme
from tta_core.figures.live import Asset, Figure, by, data_uri, digest
from tta_core.figures.theme import hidden_axis, scatter
from tta_core.run.record import Run
from tta_core.views import View

HEAT_CELLS = 72  # along the photo's long side
DARKEST = 0.86


def heat(run: Run, inlierness: NDArray[np.float32]) -> NDArray[np.float32]:
    """At each point of the photo, the total inlierness of the views that contain it: from 0 to 1."""
    boxes = np.array([[(view.left, view.width), (view.top, view.height)] for view in run.views], dtype=np.float32)
    covers = []
    for axis, length in enumerate(run.photo.size):
        cells = max(1, round(HEAT_CELLS * length / max(run.photo.size)))
        edges = np.linspace(0, length, cells + 1, dtype=np.float32)
        start, end = boxes[:, axis, :1], boxes[:, axis].sum(1, keepdims=True)
        covers.append((np.minimum(end, edges[1:]) - np.maximum(start, edges[:-1])).clip(min=0) * cells / length)
    across, down = covers  # views × cells: how much of each column and row a view covers
    on_photo = [view.kind != "supplied" for view in run.views]
    return (down.T * inlierness * on_photo) @ across


def _veil(run: Run, inlierness: NDArray[np.float32]) -> str:
    opacity = (255 * DARKEST * (1 - heat(run, inlierness).clip(0, 1))).round().astype(np.uint8)
    return data_uri(Image.fromarray(np.stack([np.full_like(opacity, 12), opacity], axis=-1)))


def photo_figure(run: Run) -> Figure:
    source = pictures.photo(run).id
    veils = [Asset(f"veil-{digest(source, y)}", partial(_veil, run, y)) for y in run.trace("mta").inlierness.numpy()]
    return _photo(run, list(range(len(run.views))), [by("step", veils)], [])


def tnt_photo_figure(run: Run) -> Figure:
    selected = run.trace("tnt").selected_views.tolist() if "tnt" in run.traces else []
    return _photo(run, selected, [], [_box(run.views[index], "white", 1.2) for index in selected])


def box_figure(run: Run) -> Figure:
    return _photo(run, list(range(len(run.views))), [], [])


def _photo(run: Run, views: list[int], overlays: list[Any], boxes: list[Figure]) -> Figure:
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
