"""The map: views sized by inlierness, with the paths of MTA's mode and of MeanShift's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tta_core.figures import map_keys, pictures, theme
from tta_core.figures.live import By, Figure, First, by, rounded
from tta_core.figures.map_keys import HEADS, LINES, SHRINK, STAR, diameters
from tta_core.figures.palette import Palette
from tta_core.figures.theme import INK, MUTED, PAPER, SMALL_SIZE, font, scatter
from tta_core.methods.common import entropy
from tta_core.methods.mta import MTATrace, Phase
from tta_core.projection import Points, place_mode
from tta_core.run.record import Run

STRONGEST_PULLS = 6
MAX_CALLOUTS = 4
# Shares of the figure's height or width.
_KEY_ROW, _KEY_STRIP = 0.045, 0.14
_GUTTER = {"wide": 0.14, "narrow": 0.22}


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


def map_figure(run: Run, callouts: Sequence[int] = (), *, with_keys: bool = True) -> Figure:
    trace, palette = run.trace("mta"), Palette(run)
    layouts = {"umap": run.layout("umap" if run.has_umap else "pca"), "pca": run.layout("pca")}
    planes = {name: _Plane(run, layout) for name, layout in layouts.items()}
    sizes = diameters(trace.inlierness)
    # Large points go underneath, so that none hides a small one.
    order = np.argsort(-sizes[-1], kind="stable")

    def xy(pick: Callable[[_Plane, int], Any]) -> tuple[By, By]:
        x, y = (by("projection", {name: pick(plane, axis) for name, plane in planes.items()}) for axis in (0, 1))
        return x, y

    def at(view: int) -> tuple[By, By]:
        return xy(lambda plane, axis: rounded(plane.points[view, axis]))

    def path(method: str, rows: list[int]) -> list[Figure]:
        so_far = by("step", [row + 1 for row in rows])
        trail = xy(lambda plane, axis: First(so_far, rounded(getattr(plane, method)[:, axis])))
        tip = xy(lambda plane, axis: [by("step", rounded(getattr(plane, method)[rows, axis]))])
        dots = {"size": 4.8 if method == "mta" else 3.3, "color": LINES[method]["color"]}
        return [
            scatter(*trail, "lines+markers", line=LINES[method], marker=dots, uid=f"{method}-path"),
            scatter(*tip, "markers", marker=HEADS[method], uid=f"{method}-mode"),
        ]

    pulls = xy(lambda plane, axis: by("step", _pull_lines(trace, plane, axis)))
    ring = {"symbol": "circle-open", "color": INK, "line": {"width": 1.6}, "sizeref": SHRINK}
    star = STAR | {"color": palette(palette.predicted[0])}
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
        *path("meanshift", meanshift_rows(trace, run.trace("meanshift"))),
        *path("mta", list(range(len(sizes)))),
        scatter(
            *xy(lambda plane, axis: [by("view", rounded(plane.points[:, axis]))]),
            "markers",
            marker=ring | {"size": [by("step view", (sizes + 11).round().astype(int).tolist())]},
            visible=by("selection", {"shown": True, "hidden": False}),
            uid="selected",
        ),
    ]
    rows = map_keys.key_rows(len(map_keys.keyed_classes(run, palette)))
    tops = {room: 1 - _KEY_ROW * count * with_keys for room, count in rows.items()}
    bottom = _KEY_STRIP * with_keys
    key_data, key_axes = map_keys.keys(run, by("room", {room: [top, 1] for room, top in tops.items()}), [0, bottom])
    pictured, leaders, names = _callouts(run, {view: at(view) for view in callouts}, planes, tops, bottom)
    crops = _crops(run, sizes, {view: at(view) for view in order})
    x_range, y_range = xy(_Plane.ranges)
    x_domain = by("room", {room: [0, 1 - gutter * bool(callouts)] for room, gutter in _GUTTER.items()})
    y_domain = by("room", {room: [bottom, top] for room, top in tops.items()})
    return theme.figure(
        data + key_data * with_keys,
        xaxis={"visible": False, "range": x_range, "domain": x_domain},
        yaxis={"visible": False, "range": y_range, "domain": y_domain, "scaleanchor": "x"},
        images=by("marks", {"dots": pictured, "shapes": pictured, "crops": crops + pictured}),
        shapes=leaders,
        annotations=names,
        dragmode=by("room", {"wide": "zoom", "narrow": False}),  # on a phone, a drag scrolls the page
        hoverdistance=16,
        **(key_axes if with_keys else {}),
    )


def _view_markers(run: Run, palette: Palette, sizes: NDArray[np.float64], order: NDArray[np.intp]) -> Figure:
    doubt = entropy(run.embeddings.logits(run.embeddings.views).log_softmax(1)).numpy()
    inlierness = run.trace("mta").inlierness.numpy()
    classes = [palette.predicted[view] for view in order]
    symbols = [palette.symbol(index) for index in classes]
    same_area = sizes[:, order] * [theme.SYMBOLS[symbol] for symbol in symbols]

    def coloured(by_class: Any, by_inlierness: Any, by_entropy: Any) -> By:
        return by("colour", {"class": by_class, "inlierness": by_inlierness, "entropy": by_entropy})

    round_sizes = by("step", rounded(sizes[:, order], 1))
    supplied, edge = [run.views[view].kind == "supplied" for view in order], coloured(PAPER, MUTED, MUTED)
    return {
        "size": by(
            "marks",
            {
                "dots": round_sizes,
                "shapes": coloured(by("step", rounded(same_area, 1)), round_sizes, round_sizes),
                "crops": 6,
            },
        ),
        "symbol": by("marks", {"dots": "circle", "shapes": coloured(symbols, "circle", "circle"), "crops": "circle"}),
        "sizeref": SHRINK,
        "opacity": 0.88,
        "color": coloured(
            list(map(palette, classes)), by("step", rounded(inlierness[:, order])), rounded(doubt[order], 3)
        ),
        "line": {
            "color": [INK if each else edge for each in supplied],
            "width": [2 if each else 0.8 for each in supplied],
        }
        if any(supplied)
        else {"color": edge, "width": 0.8},
        "cmin": 0,
        "cmax": coloured(1, rounded(inlierness.max()), rounded(max(doubt.max(), 1e-3))),
        "colorscale": theme.AMOUNT_SCALE,
        "showscale": coloured(False, True, True),
        "colorbar": theme.colour_bar(
            coloured("", "inlierness", "entropy (nats)"),
            orientation="h",
            len=0.7,
            y=1,
            yanchor="top",
            x=0.04,
            xanchor="left",
            tickformat=coloured("", ".0%", ""),
        ),
    }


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


def _crops(run: Run, sizes: NDArray[np.float64], places: dict[int, tuple[By, By]]) -> list[Figure]:
    if not run.has_photo:
        return []
    thumbnails, sides = pictures.thumbnails(run), rounded(sizes.clip(13, 42).T / 300, 3)
    anchored = {"xref": "x", "yref": "y", "xanchor": "center", "yanchor": "middle", "layer": "below"}
    return [
        {
            "source": thumbnails[view],
            "x": x,
            "y": y,
            **dict.fromkeys(("sizex", "sizey"), by("step", sides[view])),
            **anchored,
        }
        for view, (x, y) in places.items()
    ]


def _callouts(
    run: Run, places: dict[int, tuple[By, By]], planes: dict[str, _Plane], tops: dict[str, float], bottom: float
) -> tuple[list[Figure], list[Figure], list[Figure]]:
    """Crops down the right edge, in the order of their points so that the lines to them seldom cross."""
    images, leaders, names = [], [], []
    height = (min(tops.values()) - bottom) / max(len(places), 3)
    edge = by("room", {room: 1 - gutter + 0.01 for room, gutter in _GUTTER.items()})
    width = by("room", {room: gutter - 0.01 for room, gutter in _GUTTER.items()})
    on_paper = {"xref": "paper", "yref": "paper", "x": edge, "xanchor": "left"}
    for view, (x, y) in places.items():
        ranks = {
            name: sorted(places, key=lambda each: -plane.points[each, 1]).index(view) for name, plane in planes.items()
        }
        label, top, middle = (
            by("projection", {name: min(tops.values()) - rank * height - drop for name, rank in ranks.items()})
            for drop in (0, 0.042, 0.042 + height / 3)
        )
        shares = [f"view {view}: {theme.percent(share)}" for share in run.trace("mta").inlierness[:, view].tolist()]
        names.append(
            on_paper
            | {"y": label, "yanchor": "top", "text": by("step", shares), "showarrow": False, "font": font(SMALL_SIZE)}
        )
        images.append(
            on_paper | {"y": top, "source": pictures.exact_views(run)[view], "sizex": width, "sizey": height - 0.05}
        )
        ends = {"xref": ["x", "paper"], "yref": ["y", "paper"], "x0": x, "y0": y, "x1": edge, "y1": middle}
        leaders.append({"type": "line", **ends, "line": {"color": MUTED, "width": 0.8, "dash": "1px,2px"}})
    return images, leaders, names
