"""The map: views sized by inlierness, with the paths of MTA's mode and of MeanShift's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tta_core.figures import pictures, theme
from tta_core.figures.live import By, Figure, First, by, digest, rounded
from tta_core.figures.palette import Palette
from tta_core.figures.theme import INK, MUTED, PAPER, SMALL_SIZE, font, hidden_axis, scatter
from tta_core.methods.common import entropy
from tta_core.methods.mta import MTATrace, Phase
from tta_core.projection import Points, place_mode
from tta_core.run.record import Run

FULL_DIAMETER = 112  # pixels across a view that had all the inlierness, before the cap
MIN_DIAMETER, MAX_DIAMETER = 6.5, 56
CAPPED_INLIERNESS = (MAX_DIAMETER / FULL_DIAMETER) ** 2
SIZE_KEY = (0.003, 0.02, 0.1, CAPPED_INLIERNESS)
STRONGEST_PULLS = 6
_SHRINK = by("room", {"wide": 1, "narrow": 1.6})


def diameters(inlierness: Any) -> NDArray[np.float64]:
    """Area shows inlierness, on one scale for every step and photo."""
    return (FULL_DIAMETER * np.sqrt(np.asarray(inlierness, dtype=np.float64))).clip(MIN_DIAMETER, MAX_DIAMETER)


def meanshift_rows(mta: MTATrace, meanshift: MTATrace) -> list[int]:
    """For each step of MTA, MeanShift's row at the same round and mode update."""
    rounds, is_mode = mta.rounds.numpy(), mta.phases.numpy() == Phase.MODE
    moves = is_mode.cumsum()
    moves_this_round = moves - (moves - is_mode)[np.searchsorted(rounds, rounds)]
    starts, ends = (np.searchsorted(meanshift.rounds.numpy(), rounds, side) - 1 for side in ("left", "right"))
    rows = np.minimum(starts + moves_this_round, ends).clip(min=0)
    rows[-1] = len(meanshift.rounds) - 1
    return rows.tolist()


class _Plane:
    """One projection, scaled to a unit box, with both paths on it."""

    def __init__(self, run: Run, layout: Points) -> None:
        points = layout - (layout.min(0) + layout.max(0)) / 2
        span = np.ptp(points, axis=0).max()
        self.points = points / span if span > 1e-4 else np.zeros_like(points)
        self.mta = place_mode(run.trace("mta").mode_weights.numpy(), self.points)
        self.meanshift = place_mode(run.trace("meanshift").mode_weights.numpy(), self.points)

    def ranges(self, axis: int) -> By:
        def around(values: Points, least: float, border: float) -> list[float]:
            middle, reach = (values.min() + values.max()) / 2, max(float(np.ptp(values)) / 2, least) * 1.06 + border
            return rounded([middle - reach, middle + reach])

        return by(
            "zoom", {"all": around(self.points[:, axis], 0.1, 0.035), "path": around(self.mta[:, axis], 0.02, 0.03)}
        )


def map_figure(run: Run) -> Figure:
    trace, palette = run.trace("mta"), Palette(run)
    layouts = {"umap": run.layout("umap" if run.has_umap else "pca"), "pca": run.layout("pca")}
    planes = {name: _Plane(run, layout) for name, layout in layouts.items()}
    sizes = diameters(trace.inlierness)
    # Large points go underneath, so that none hides a small one.
    order = np.argsort(-sizes[-1], kind="stable")

    def xy(pick: Callable[[_Plane, int], Any]) -> tuple[By, By]:
        x, y = (by("projection", {name: pick(plane, axis) for name, plane in planes.items()}) for axis in (0, 1))
        return x, y

    def path(method: str, rows: list[int], name: str, line: dict[str, Any], head: dict[str, Any]) -> list[Figure]:
        so_far = by("step", [row + 1 for row in rows])
        trail = xy(lambda plane, axis: First(so_far, rounded(getattr(plane, method)[:, axis])))
        tip = xy(lambda plane, axis: [by("step", rounded(getattr(plane, method)[rows, axis]))])
        dots = {"size": 2.2 * line["width"], "color": line["color"]}
        return [
            scatter(*trail, "lines+markers", line=line, marker=dots, uid=f"{method}-path"),
            scatter(*tip, "markers", marker=head, uid=f"{method}-mode"),
            scatter([None], [None], "lines+markers", line=line, marker=head | {"size": 9}, name=name, legend="legend2"),
        ]

    star = {"symbol": "star", "size": 18, "color": palette(palette.predicted[0]), "line": {"color": INK, "width": 1.3}}
    pulls = xy(lambda plane, axis: by("step", _pull_lines(trace, plane, axis)))
    ring = {"symbol": "circle-open", "color": INK, "line": {"width": 1.6}, "sizeref": _SHRINK}
    data = [
        scatter(*pulls, "lines", line={"color": MUTED, "width": 0.8}, opacity=0.55, uid="pulls"),
        scatter(
            *xy(lambda plane, axis: rounded(plane.points[order, axis])),
            "markers",
            marker=_view_markers(run, palette, sizes, order),
            customdata=order.tolist(),
            hoverinfo="none",
            uid="views",
        ),
        scatter(*xy(lambda plane, axis: rounded(plane.points[:1, axis])), "markers", marker=star, uid="original"),
        scatter([None], [None], "markers", marker=star | {"size": 12}, name="original", legend="legend2"),
        *path(
            "meanshift",
            meanshift_rows(trace, run.trace("meanshift")),
            "MeanShift",
            {"color": MUTED, "width": 1.5, "dash": "4px,3px"},
            {"symbol": "diamond", "size": 10, "color": PAPER, "line": {"color": MUTED, "width": 1.5}},
        ),
        *path(
            "mta",
            list(range(len(sizes))),
            "MTA's mode",
            {"color": INK, "width": 2.2},
            {"symbol": "diamond", "size": 12, "color": INK, "line": {"color": PAPER, "width": 1.5}},
        ),
        scatter(
            *xy(lambda plane, axis: [by("view", rounded(plane.points[:, axis]))]),
            "markers",
            marker=ring | {"size": [by("step view", (sizes + 11).round().astype(int).tolist())]},
            visible=by("selection", {"shown": True, "hidden": False}),
            uid="selected",
        ),
        *_class_key(run, palette),
        _size_key(),
    ]
    x_range, y_range = xy(_Plane.ranges)
    # The viewer's own zoom lasts until the map itself changes.
    revision = {name: {zoom: digest(layout, zoom) for zoom in ("all", "path")} for name, layout in layouts.items()}
    return theme.figure(
        data,
        xaxis={"visible": False, "range": x_range},
        yaxis={"visible": False, "range": y_range, "scaleanchor": "x", "domain": [0.14, 1]},
        xaxis2=hidden_axis(
            range=by("room", {"wide": [-1.2, 3.6], "narrow": [-1.1, 3.6]}),
            domain=by("room", {"wide": [0.5, 1], "narrow": [0.36, 1]}),
            anchor="y2",
        ),
        yaxis2=hidden_axis(range=[-1, 1], domain=[0, 0.14], anchor="x2"),
        images=by("marks", {"dots": [], "crops": _crops(run, planes, sizes, order)}),
        showlegend=True,
        legend=theme.legend(),
        legend2=theme.legend(y=0, orientation="v"),
        margin=theme.margin(top=28),
        dragmode="zoom",
        hoverdistance=16,
        uirevision=by("projection zoom", revision),
    )


def _view_markers(run: Run, palette: Palette, sizes: NDArray[np.float64], order: NDArray[np.intp]) -> By:
    doubt = entropy(run.embeddings.logits(run.embeddings.views).log_softmax(1)).numpy()
    inlierness = run.trace("mta").inlierness.numpy()
    shape = {
        "size": by("marks", {"dots": by("step", rounded(sizes[:, order], 1)), "crops": 8}),
        "sizeref": _SHRINK,
        "opacity": 0.88,
    }

    def scale(title: str, values: Any, top: float, **ticks: Any) -> dict[str, Any]:
        bar = theme.colour_bar(title, len=0.6, y=1, yanchor="top", **ticks)
        colours = {
            "color": values,
            "cmin": 0,
            "cmax": max(top, 1e-3),
            "colorscale": theme.AMOUNT_SCALE,
            "colorbar": bar,
        }
        return shape | colours | {"line": {"color": MUTED, "width": 0.6}}

    by_class = [palette(palette.predicted[view]) for view in order]
    markers = {
        "class": shape | {"color": by_class, "line": {"color": PAPER, "width": 0.8}},
        "inlierness": scale(
            "inlierness", by("step", rounded(inlierness[:, order])), rounded(inlierness.max()), tickformat=".0%"
        ),
        "entropy": scale("entropy (nats)", rounded(doubt[order], 3), rounded(doubt.max())),
    }
    return by("colour", markers)


def _pull_lines(trace: MTATrace, plane: _Plane, axis: int) -> list[list[float]]:
    """For each step, one line that runs from the mode out to each of its heaviest views and back."""
    weights = trace.mode_weights.numpy()
    heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :STRONGEST_PULLS]
    matters = np.take_along_axis(weights, heaviest, 1) > weights.max(1, keepdims=True) / 20
    mode = np.broadcast_to(plane.mta[:, axis, None], heaviest.shape)
    ends = np.where(matters, plane.points[heaviest, axis], mode)
    segments = np.stack([mode, ends, ends], axis=2).reshape(len(weights), -1).astype(np.float64).round(4).astype(object)
    segments[:, 2::3] = None
    return segments.tolist()


def _crops(run: Run, planes: dict[str, _Plane], sizes: NDArray[np.float64], order: NDArray[np.intp]) -> list[Figure]:
    thumbnails, sides = pictures.thumbnails(run), rounded(np.maximum(sizes, 9).T / 330, 3)
    return [
        {
            "source": thumbnails[view],
            **{
                name: by("projection", {key: rounded(plane.points[view, axis]) for key, plane in planes.items()})
                for axis, name in enumerate("xy")
            },
            **dict.fromkeys(("sizex", "sizey"), by("step", sides[view])),
            **{"xref": "x", "yref": "y", "xanchor": "center", "yanchor": "middle", "layer": "below"},
        }
        for view in order
    ]


def _class_key(run: Run, palette: Palette) -> list[Figure]:
    present = set(palette.predicted)
    entries = [(run.class_names[index], colour) for index, colour in palette.colours.items() if index in present]
    if present - palette.colours.keys():
        entries.append(("other classes", theme.OTHER_COLOUR))
    shown = by("colour", {"class": True, "inlierness": False, "entropy": False})
    return [
        scatter(
            [None], [None], "markers", marker={"size": 10, "color": colour}, name=theme.plain(name, 22), visible=shown
        )
        for name, colour in entries
    ]


def _size_key() -> Figure:
    texts = [f"≤{SIZE_KEY[0]:.1%}", *(f"{share:.0%}" for share in SIZE_KEY[1:-1]), f"≥{SIZE_KEY[-1]:.0%}"]
    inside = by("room", {"wide": "middle center", "narrow": "bottom center"})
    return scatter(
        [0.3, 0.6, 1.35, 2.1, 3.1],
        [0] * 5,
        "markers+text",
        text=["inlierness", *texts],
        textposition=["middle left", "bottom center", "bottom center", inside, "middle center"],
        textfont=font(SMALL_SIZE, MUTED),
        marker={
            "size": [0, *rounded(diameters(SIZE_KEY), 1)],
            "sizeref": _SHRINK,
            "color": theme.CLEAR,
            "opacity": 1,
            "line": {"color": MUTED, "width": 1},
        },
        xaxis="x2",
        yaxis="y2",
        cliponaxis=False,
        visible=by("marks", {"dots": True, "crops": False}),
        uid="size-key",
    )
