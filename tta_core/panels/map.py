"""The map: the views sized by the trust that a method gives them, with its path and one other's."""

import html
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tta_core.figures import pictures, theme
from tta_core.figures.live import By, Figure, First, by, resolve, rounded
from tta_core.figures.theme import INK, MUTED, PAPER, SMALL_SIZE, font, scatter
from tta_core.methods.common import entropy
from tta_core.methods.traces import Path
from tta_core.panels import map_keys, map_print
from tta_core.panels.class_labels import label_places
from tta_core.panels.focus import Focus
from tta_core.panels.map_keys import HEADS, LINES, SHRINK, STAR, diameters
from tta_core.panels.options import OPTIONS
from tta_core.panels.panel import PATH, Panel, Rows
from tta_core.panels.rows import view_rows
from tta_core.projection import Points, place_mode
from tta_core.run.record import Run

STRONGEST_PULLS = 6
_AMOUNTS = {"inlierness": False, "entropy": False}  # the colourings that show no class
# Shares of the figure's height or width.
_KEY_ROW, _KEY_STRIP, _LABEL_ROW = 0.045, 0.15, 0.056
_GUTTER = {"wide": 0.17, "narrow": 0.22}
_MAP_PIXELS = {"wide": 380, "narrow": 230}  # the least that the points take, for the room that a name needs
MAX_NAMED = 4
_COLOUR_BAR = 28  # pixels


def rows_beside(lead: Path, other: Path) -> list[int]:
    """For each step of the lead, the other's row: at the same place in their loops, or as far along its way."""
    steps, last = len(lead.weights) - 1, len(other.weights) - 1
    if lead.clock and other.clock:
        return [*(bisect_right(other.clock, time) - 1 for time in lead.clock[:-1]), last]
    return [-(-step * last // steps) for step in range(steps + 1)]


def paths_of(focus: Focus) -> dict[str, tuple[Focus, list[int]]]:
    """By role, the method and its row at each step. The lead is last, and so on top."""
    paths = {"against": (focus.other, rows_beside(focus.path, focus.other.path))} if focus.other else {}
    return paths | {"lead": (focus, list(range(len(focus.path.weights))))}


class _Plane:
    """One projection, scaled to a unit box, with the paths on it."""

    def __init__(self, focus: Focus, layout: Points) -> None:
        fitted = layout[: focus.run.fitted_count] if focus.extent is None else focus.extent
        middle, span = (fitted.min(0) + fitted.max(0)) / 2, np.ptp(fitted, axis=0).max()
        self.points, self._extent = (
            (each - middle) / span if span > 1e-4 else np.zeros_like(each)
            for each in (layout, layout if focus.extent is None else fitted)
        )
        self.paths = {
            role: place_mode(each.path.weights.numpy(), self.points) for role, (each, _) in paths_of(focus).items()
        }
        ghost = focus.run.ghosts.get(focus.name)
        self.ghost = self.points[:0] if ghost is None else place_mode(ghost.numpy(), self.points)

    def ranges(self, axis: int) -> By:
        def around(values: Points, least: float, border: float) -> list[float]:
            middle, reach = (values.min() + values.max()) / 2, max(float(np.ptp(values)) / 2, least) * 1.06 + border
            return rounded([middle - reach, middle + reach])

        return by(
            "zoom",
            {"all": around(self._extent[:, axis], 0.1, 0.045), "path": around(self.paths["lead"][:, axis], 0.02, 0.03)},
        )


def map_figure(focus: Focus, *, with_keys: bool = True) -> Figure:
    run, palette, callouts = focus.run, focus.palette, focus.callouts
    planes = {name: _Plane(focus, layout) for name, layout in focus.layouts.items()}
    sizes = diameters(focus.path.trust)
    # Large points go underneath, so that none hides a small one.
    order = np.argsort(-sizes[-1], kind="stable")

    def xy(pick: Callable[[_Plane, int], Any]) -> tuple[By, By]:
        x, y = (by("projection", {name: pick(plane, axis) for name, plane in planes.items()}) for axis in (0, 1))
        return x, y

    def at(view: int) -> tuple[By, By]:
        return xy(lambda plane, axis: rounded(plane.points[view, axis]))

    def path(role: str, rows: list[int]) -> list[Figure]:
        so_far = by("step", [row + 1 for row in rows])
        trail = xy(lambda plane, axis: First(so_far, rounded(plane.paths[role][:, axis])))
        tip = xy(lambda plane, axis: [by("step", rounded(plane.paths[role][rows, axis]))])
        dots = {"size": 4.8 if role == "lead" else 3.3, "color": LINES[role]["color"]}
        return [
            scatter(*trail, "lines+markers", line=LINES[role], marker=dots, uid=f"{role}-path"),
            scatter(*tip, "markers", marker=HEADS[role], uid=f"{role}-point"),
        ]

    pulls = xy(lambda plane, axis: by("step", _pull_lines(focus.path, plane, axis)))
    ring = {"symbol": "circle-open", "color": INK, "line": {"width": 1.6}, "sizeref": SHRINK}
    star = STAR | {"color": palette(palette.predicted[0])}
    ghost = xy(lambda plane, axis: rounded(plane.ghost[:, axis]))
    ghost_tip = xy(lambda plane, axis: rounded(plane.ghost[-1:, axis]))
    data = [
        scatter(*ghost, "lines", line={"color": INK, "width": 5}, opacity=0.2, uid="ghost-path"),
        scatter(
            *ghost_tip,
            "markers+text",
            text=["before"],
            textposition="top center",
            textfont=font(SMALL_SIZE),
            marker=HEADS["lead"],
            opacity=0.45,
            uid="ghost-point",
        ),
        scatter(*pulls, "lines", line={"color": MUTED, "width": 0.8}, opacity=0.55, uid="pulls"),
        scatter(
            *xy(lambda plane, axis: rounded(plane.points[order, axis])),
            "markers",
            marker=_view_markers(focus, sizes, order),
            customdata=order.tolist(),
            hoverinfo="none",
            uid="views",
        ),
        scatter(*xy(lambda plane, axis: rounded(plane.points[:1, axis])), "markers", marker=star, uid="original"),
        *(trace for role, (_, rows) in paths_of(focus).items() for trace in path(role, rows)),
        scatter(
            *xy(lambda plane, axis: [by("view", rounded(plane.points[:, axis]))]),
            "markers",
            marker=ring | {"size": [by("step view", (sizes + 11).round().astype(int).tolist())]},
            visible=by("selection", {"shown": True, "hidden": False}),
            uid="selected",
        ),
    ]
    rows = map_keys.key_rows(len(map_keys.keyed_classes(focus)))
    tops = {screen: 1 - _KEY_ROW * count if with_keys else 1 for screen, count in rows.items()}
    bottom = _KEY_STRIP if with_keys else 0
    key_data, key_axes = map_keys.keys(
        focus, by("screen", {screen: [top, 1] for screen, top in tops.items()}), [0, bottom]
    )
    pictured, leaders, names = _callouts(focus, {view: at(view) for view in callouts}, planes, tops, bottom)
    crops = _crops(run, sizes, {view: at(view) for view in order if view in run.embeddings.kept})
    is_named = by(
        "names colour",
        {"map": dict.fromkeys(("class", "outcome"), True) | _AMOUNTS, "key": dict.fromkeys(OPTIONS["colour"], False)},
    )
    names += [label | {"visible": is_named} for label in _class_labels(focus, planes)]
    x_range, y_range = xy(_Plane.ranges)
    x_domain = by("screen", {screen: [0, 1 - gutter if callouts else 1] for screen, gutter in _GUTTER.items()})
    under_key = by("screen", {screen: [bottom, top] for screen, top in tops.items()})
    whole = by("colour", {"class": [bottom, 1], "outcome": [bottom, 1]} | dict.fromkeys(_AMOUNTS, under_key))
    y_domain = by("names", {"key": under_key, "map": whole})
    return theme.figure(
        data + key_data if with_keys else data,
        xaxis={"visible": False, "range": x_range, "domain": x_domain},
        yaxis={"visible": False, "range": y_range, "domain": y_domain, "scaleanchor": "x"},
        images=by("marks", {"dots": pictured, "shapes": pictured, "crops": crops + pictured}),
        shapes=leaders,
        annotations=names,
        dragmode=by("screen", {"wide": "zoom", "narrow": False}),  # on a phone, a drag scrolls the page
        hoverdistance=16,
        **(key_axes if with_keys else {}),
    )


def printed_map(focus: Focus) -> Figure:
    figure = map_figure(focus, with_keys=False)
    if focus.options["colour"] in _AMOUNTS and "legend" in focus.style.keys:
        figure["layout"]["margin"]["t"] = _COLOUR_BAR
        next(each for each in figure["data"] if each["uid"] == "views")["marker"]["colorbar"]["yanchor"] = "bottom"
    return figure


def map_height(focus: Focus, width: float) -> float:
    """That at which the points fill the width."""
    (layout,) = focus.layouts.values()
    ranges = focus.zoom or [resolve(_Plane(focus, layout).ranges(axis), focus.options) for axis in (0, 1)]
    across, down = (max(abs(end - start), 1e-9) for start, end in ranges)
    bar = _COLOUR_BAR if focus.options["colour"] in _AMOUNTS else 0
    height = min(max(down / across, 0.4), 0.8) * width + bar
    return max(height, 75 * max(len(focus.callouts), 3.5)) if focus.callouts else height


def _class_labels(focus: Focus, planes: dict[str, _Plane]) -> list[Figure]:
    """The answers' names, and the commonest classes', among the views that have their colours."""
    run, palette = focus.run, focus.palette
    is_outcome = focus.options.get("colour") == "outcome"
    tops = np.array(run.outcomes.get(focus.name, palette.predicted) if is_outcome else palette.predicted)
    common = [index for index in palette.colours if (tops == index).sum() >= (1 if is_outcome else 3)]
    wanted = dict.fromkeys([focus.trace.answer, int(tops[0]), *common])
    classes = [index for index in wanted if index in palette.colours and index in tops][:MAX_NAMED]
    texts = [focus.class_label(index, 17) for index in classes]
    weights = 0.3 + 30 * focus.path.trust.amax(0).numpy()
    weights[run.embeddings.start] += 3
    ends = [each.path.weights[-1].numpy() for each, _ in paths_of(focus).values()]  # a name there would pass for theirs
    weights, tops = np.append(weights, [6] * len(ends)), np.append(tops, [-1] * len(ends))
    members, lengths = [tops == index for index in classes], [len(html.unescape(text)) + 3 for text in texts]
    places = {
        name: {
            screen: label_places(
                np.vstack([plane.points, *(end @ plane.points for end in ends)]), members, lengths, weights, x
            )
            for screen, x in _MAP_PIXELS.items()
        }
        for name, plane in planes.items()
    }

    def at(label: int, axis: int) -> By:
        return by(
            "projection screen", {x: {y: each[label][axis] for y, each in own.items()} for x, own in places.items()}
        )

    style = {"showarrow": False, "bgcolor": theme.VEIL, "borderpad": 1, "font": font()}
    return [
        {"text": f'<span style="color:{palette(index)}">●</span> <b>{text}</b>', "x": at(label, 0), "y": at(label, 1)}
        | style
        for label, (index, text) in enumerate(zip(classes, texts, strict=True))
    ]


def _view_markers(focus: Focus, sizes: NDArray[np.float64], order: NDArray[np.intp]) -> Figure:
    run, palette, trust = focus.run, focus.palette, focus.path.trust.numpy()
    doubt = entropy(run.embeddings.logits(run.embeddings.views).log_softmax(1)).numpy()
    classes = [palette.predicted[view] for view in order]
    outcomes, kept = focus.run.outcomes.get(focus.name, palette.predicted), set(run.embeddings.kept)
    symbols = [palette.symbol(index) for index in classes]
    same_area = sizes[:, order] * [theme.SYMBOLS[symbol] for symbol in symbols]

    def coloured(by_class: Any, by_trust: Any, by_entropy: Any, by_outcome: Any = None) -> By:
        amounts = {"inlierness": by_trust, "entropy": by_entropy}
        return by("colour", {"class": by_class, **amounts, "outcome": by_class if by_outcome is None else by_outcome})

    def crossed_out(symbols: Sequence[str]) -> list[str]:
        return [symbol if view in kept else "x-thin-open" for view, symbol in zip(order, symbols, strict=True)]

    dots = crossed_out(["circle"] * len(order))
    round_sizes = by("step", rounded(sizes[:, order], 1))
    supplied, edge = [run.views[view].kind in ("supplied", "drawn") for view in order], coloured(PAPER, MUTED, MUTED)
    return {
        "size": by(
            "marks",
            {
                "dots": round_sizes,
                "shapes": coloured(by("step", rounded(same_area, 1)), round_sizes, round_sizes, round_sizes),
                "crops": 6,
            },
        ),
        "symbol": by(
            "marks", {"dots": dots, "shapes": coloured(crossed_out(symbols), dots, dots, dots), "crops": dots}
        ),
        "sizeref": SHRINK,
        "opacity": 0.88,
        "color": coloured(
            list(map(palette, classes)),
            by("step", rounded(trust[:, order])),
            rounded(doubt[order], 3),
            [palette(outcomes[view]) for view in order],
        ),
        "line": {
            "color": [INK if each else edge for each in supplied],
            "width": [2 if each or view not in kept else 0.8 for view, each in zip(order, supplied, strict=True)],
        }
        if any(supplied) or len(kept) < len(order)
        else {"color": edge, "width": 0.8},
        "cmin": 0,
        "cmax": coloured(1, rounded(trust.max()), rounded(max(doubt.max(), 1e-3))),
        "colorscale": theme.AMOUNT_SCALE,
        "showscale": coloured(False, True, True),
        "colorbar": theme.colour_bar(
            coloured("", focus.path.trust_name, "entropy (nats)"),
            orientation="h",
            len=0.7,
            y=1,
            yanchor="top",
            x=0.04,
            xanchor="left",
            tickformat=coloured("", ".0%", ""),
        ),
    }


def _pull_lines(path: Path, plane: _Plane, axis: int) -> list[list[float]]:
    """For each step, one line that runs from the point out to each of its heaviest views and back."""
    weights = path.weights.numpy()
    heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :STRONGEST_PULLS]
    matters = np.take_along_axis(weights, heaviest, 1) > weights.max(1, keepdims=True) / 20
    point = np.broadcast_to(plane.paths["lead"][:, axis, None], heaviest.shape)
    ends = np.where(matters, plane.points[heaviest, axis], point)
    segments = (
        np.stack([point, ends, ends], axis=2).reshape(len(weights), -1).astype(np.float64).round(4).astype(object)
    )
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
    focus: Focus, places: dict[int, tuple[By, By]], planes: dict[str, _Plane], tops: dict[str, float], bottom: float
) -> tuple[list[Figure], list[Figure], list[Figure]]:
    """Crops down the right edge, in the order of their points so that the lines to them seldom cross."""
    images, leaders, names = [], [], []
    ceiling = 1 if focus.is_live and focus.options.get("names") != "key" else min(tops.values())
    height = (ceiling - bottom) / max(len(places), 3)
    edge = by("screen", {screen: 1 - gutter + 0.01 for screen, gutter in _GUTTER.items()})
    width = by("screen", {screen: gutter - 0.01 for screen, gutter in _GUTTER.items()})
    on_paper = {"xref": "paper", "yref": "paper", "x": edge, "xanchor": "left"}
    for view, (x, y) in places.items():
        ranks = {
            name: sorted(places, key=lambda each: -plane.points[each, 1]).index(view) for name, plane in planes.items()
        }
        label, top, middle = (
            by("projection", {name: ceiling - rank * height - drop for name, rank in ranks.items()})
            for drop in (0, _LABEL_ROW, _LABEL_ROW + height / 3)
        )
        shares = [
            f"{'trust' if focus.is_live else f'view {view}:'} {theme.percent(share)}"
            for share in focus.path.trust[:, view].tolist()
        ]
        names.append(
            on_paper
            | {"y": label, "yanchor": "top", "text": by("step", shares), "showarrow": False, "font": font(SMALL_SIZE)}
        )
        images.append(
            on_paper
            | {
                "y": top,
                "source": (pictures.thumbnails if focus.is_live else pictures.exact_views)(focus.run)[view],
                "sizex": width,
                "sizey": height - _LABEL_ROW - 0.01,
            }
        )
        ends = {"xref": ["x", "paper"], "yref": ["y", "paper"], "x0": x, "y0": y, "x1": edge, "y1": middle}
        leaders.append({"type": "line", **ends, "line": {"color": MUTED, "width": 0.8, "dash": "1px,2px"}})
    return images, leaders, names


def map_rows(focus: Focus, steps: Sequence[int]) -> Rows:
    """The views at each of the steps, and the paths as far as the last, on the one layout that the focus has."""
    (points,) = focus.layouts.values()
    for step in steps:
        for row, (x, y) in zip(view_rows(focus, step), points, strict=True):
            yield {"mark": "view", "step": step, "x": x, "y": y} | row
    for each, rows in reversed(paths_of(focus).values()):
        for step, (x, y) in enumerate(place_mode(each.path.weights[rows[: max(steps) + 1]].numpy(), points)):
            yield {"mark": each.name, "step": step, "x": x, "y": y}


MAP = Panel(
    name="map",
    title="The views and the path",
    caption="The views on a {projection} of their embeddings, with area showing {trust}; the star is the original, "
    "the solid line is the path of {label}{against}",
    needs=PATH,
    figure=map_figure,
    table=lambda focus, step: map_rows(focus, [step]),
    printed=printed_map,
    key=map_print.map_key,
    fit=map_height,
    least_width=170,
    needs_layout=True,
    draws_against=True,
)
