"""The photo, lit where the trusted crops lie, with the selected view's box."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tta_core.figures import pictures, theme
from tta_core.figures.live import Asset, By, Figure, by, data_uri, digest
from tta_core.figures.theme import hidden_axis, scatter
from tta_core.panels.focus import Focus
from tta_core.panels.panel import NOTHING, PATH, Panel, Rows
from tta_core.panels.rows import grid_rows
from tta_core.run.record import Run
from tta_core.views import View

HEAT_CELLS = 72  # along the photo's long side
_KEY_LINE = 16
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
    run, source = focus.run, digest(focus.run.photo.size, focus.run.views)
    veils = [Asset(f"veil-{digest(source, y)}", partial(_veil, run, y)) for y in focus.path.trust.numpy()]
    return photo_with(
        run,
        range(len(run.views)),
        overlay={"source": by("step", veils), "x": 1e-6, "y": 0, "sizex": run.photo.width, "sizey": run.photo.height},
    )


def plain_figure(focus: Focus) -> Figure:
    return photo_with(focus.run, range(len(focus.run.views)), centre_crop=True)


def photo_with(
    run: Run,
    views: Sequence[int],
    *,
    overlay: Figure | By | None = None,
    faded: bool = False,
    boxed: bool = False,
    centre_crop: bool = False,
    key: Sequence[str | By] = (),
) -> Figure:
    """The views can be pointed at. The overlay is a layout image, and the key goes under the photo."""
    pointable = [index for index in views if run.views[index].kind != "supplied"]
    width, height = run.photo.size
    centres = scatter(
        [run.views[index].left + run.views[index].width / 2 for index in pointable],
        [run.views[index].top + run.views[index].height / 2 for index in pointable],
        "markers",
        marker={"opacity": 0},
        customdata=pointable,
        hoverinfo="none",
    )
    boxes = [_box(run.views[index], "white", 1.2) for index in views] if boxed else []
    if centre_crop:
        boxes += [_box(run.views[0], "white", 2.6), _box(run.views[0], theme.COLOURS["ink"][0], 1.2, dash="4px,3px")]
    selected = [[_box(view, "black", 4), _box(view, theme.HIGHLIGHT, 2)] for view in run.views]
    outline = [by("view", [both[layer] for both in selected]) for layer in (0, 1)]
    whole = {"source": pictures.faded_photo(run) if faded else pictures.photo(run), "x": 0, "y": 0}
    names = [{"text": text, "yshift": -2 - _KEY_LINE * line} for line, text in enumerate(key)]
    under = {"xref": "x", "yref": "y domain", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top", "borderpad": 0}
    return theme.figure(
        [centres],
        # Plotly takes two images at exactly the same place for one, so an overlay lies a hair to the right.
        images=[_on_axes(each) for each in (whole | {"sizex": width, "sizey": height}, overlay) if each],
        shapes=by("selection", {"shown": boxes + outline, "hidden": boxes}),
        annotations=[name | under | {"showarrow": False} for name in names],
        xaxis=hidden_axis(range=[0, width], constrain="domain"),
        yaxis=hidden_axis(range=[height, 0], constrain="domain", scaleanchor="x"),
        margin=theme.margin(bottom=_KEY_LINE * len(key) + 2),
        hoverdistance=-1,
    )


def keyed(label: str, colour: str) -> str:
    return f'<span style="color:{colour}">■</span> {label}'


def photo_height(focus: Focus, width: float, key_lines: int = 0) -> float:
    across, down = focus.run.photo.size
    return min(width * min(down / across, 1.2), 480) + _KEY_LINE * key_lines + 2


def _on_axes(image: Figure | By) -> Figure | By:
    if isinstance(image, By):
        return By(image.keys, [_on_axes(cast(Figure, each)) for each in image.values])
    return image | {"xref": "x", "yref": "y", "layer": "below", "sizing": "stretch"}


def _box(view: View, colour: str, width: float, **line: str) -> Figure:
    corners = {"x0": view.left, "y0": view.top, "x1": view.left + view.width, "y1": view.top + view.height}
    return {
        "type": "rect",
        **corners,
        "line": {"color": colour, "width": width, **line},
        "visible": view.kind != "supplied",
    }


def box_rows(run: Run, views: Sequence[int]) -> Rows:
    return ({"view": index} | asdict(run.views[index]) for index in views)


PHOTO = Panel(
    name="photo",
    title="Coverage by the trusted crops",
    caption="The photo, lit by the total {trust} of the crops that cover each point",
    needs=PATH,
    figure=_lit_figure,
    table=lambda focus, step: grid_rows(heat(focus.run, focus.path.trust[step].numpy()), "row", "column", "heat"),
    fit=photo_height,
    least_width=110,
    needs_photo=True,
)
PLAIN = Panel(
    name="plain",
    title="The photo",
    caption="The photo; the dashed square is the original view",
    needs=PATH,
    figure=plain_figure,
    table=lambda focus, step: box_rows(focus.run, range(len(focus.run.views))),
    fit=photo_height,
    least_width=110,
    needs_photo=True,
)
BOX = Panel(
    name="box",
    title="A view's box",
    caption="The photo",
    needs=NOTHING,
    figure=lambda focus: photo_with(focus.run, range(len(focus.run.views))),
    table=lambda focus, step: box_rows(focus.run, range(len(focus.run.views))),
    fit=photo_height,
    least_width=110,
    needs_photo=True,
)
