"""What explains the map: the classes' colours, the three marks, and the scale of sizes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, rounded
from tta_core.figures.palette import Palette
from tta_core.figures.theme import INK, MUTED, PAPER, SMALL_SIZE, font, hidden_axis, scatter
from tta_core.run.record import Run

FULL_DIAMETER = 112  # pixels across a view that had all the inlierness, before the cap
MIN_DIAMETER, MAX_DIAMETER = 6.5, 56
CAPPED_INLIERNESS = (MAX_DIAMETER / FULL_DIAMETER) ** 2
SHRINK = by("room", {"wide": 1, "narrow": 1.6})

OTHER, SUPPLIED = -1, -2  # entries of the class key that are no class

STAR = {"symbol": "star", "size": 18, "line": {"color": INK, "width": 1.3}}
LINES = {"meanshift": {"color": MUTED, "width": 1.5, "dash": "4px,3px"}, "mta": {"color": INK, "width": 2.2}}
HEADS = {
    "meanshift": {"symbol": "diamond", "size": 10, "color": PAPER, "line": {"color": MUTED, "width": 1.5}},
    "mta": {"symbol": "diamond", "size": 12, "color": INK, "line": {"color": PAPER, "width": 1.5}},
}
Grids = dict[str, tuple[int, int]]  # room → columns of the class key, and the letters that fit in one
GRIDS: Grids = {"wide": (4, 24), "narrow": (3, 17)}
NARROW: Grids = dict.fromkeys(GRIDS, GRIDS["narrow"])


def diameters(inlierness: Any) -> NDArray[np.float64]:
    """Area shows inlierness, on one scale for every step and photo."""
    return (FULL_DIAMETER * np.sqrt(np.asarray(inlierness, dtype=np.float64))).clip(MIN_DIAMETER, MAX_DIAMETER)


def keyed_classes(run: Run, palette: Palette) -> list[tuple[int, str]]:
    present = set(palette.predicted)
    entries = [(index, run.class_names[index]) for index in palette.colours if index in present]
    entries += [(OTHER, "other classes")] * bool(present - palette.colours.keys())
    return entries + [(SUPPLIED, "extra image")] * bool(run.recipe.extras)


def key_rows(count: int, grids: Grids = GRIDS) -> dict[str, int]:
    return {room: -(-count // columns) for room, (columns, _) in grids.items()}


def class_key(
    palette: Palette, entries: list[tuple[int, str]], axes: str, *, shapes: Any, grids: Grids = GRIDS
) -> Figure:
    """A grid on axes `class_axes`. Plotly's own legend wraps at the width of a whole composed figure."""
    places = range(len(entries))
    return scatter(
        by("room", {room: [place % columns / columns for place in places] for room, (columns, _) in grids.items()}),
        by("room", {room: [place // columns for place in places] for room, (columns, _) in grids.items()}),
        "markers+text",
        text=by(
            "room", {room: [theme.plain(name, width) for _, name in entries] for room, (_, width) in grids.items()}
        ),
        textposition="middle right",
        textfont=font(SMALL_SIZE),
        marker={
            "size": 9,
            "color": [PAPER if index == SUPPLIED else palette(index) for index, _ in entries],
            "line": {
                "color": [INK if index == SUPPLIED else PAPER for index, _ in entries],
                "width": [2 if index == SUPPLIED else 0.8 for index, _ in entries],
            },
            "symbol": shapes,
        },
        xaxis=f"x{axes}",
        yaxis=f"y{axes}",
        cliponaxis=False,
        uid="class-key",
    )


def class_axes(count: int, axes: str, x_domain: Any, y_domain: Any, grids: Grids = GRIDS) -> dict[str, Any]:
    rows = by("room", {room: [rows - 0.5, -0.5] for room, rows in key_rows(count, grids).items()})
    return {
        f"xaxis{axes}": hidden_axis(range=[-0.02, 1], domain=x_domain, anchor=f"y{axes}"),
        f"yaxis{axes}": hidden_axis(range=rows, domain=y_domain, anchor=f"x{axes}"),
    }


def keys(run: Run, top: Any, bottom: Any, x_domains: tuple[Any, Any] = ([0, 1], [0, 1])) -> tuple[list[Figure], Figure]:
    """The traces and axes of the keys: the classes in the `top` domain, the marks and sizes in the `bottom` one."""
    palette = Palette(run)
    entries = keyed_classes(run, palette)
    shapes = by(
        "marks",
        {
            "dots": "circle",
            "crops": "circle",
            "shapes": ["circle" if index == SUPPLIED else palette.symbol(index) for index, _ in entries],
        },
    )
    classes = class_key(palette, entries, "3", shapes=shapes)
    classes["visible"] = by("colour", {"class": True, "inlierness": False, "entropy": False})

    def keyed(x: Any, y: Any, mode: str, **options: Any) -> Figure:
        return scatter(x, y, mode, xaxis="x2", yaxis="y2", cliponaxis=False, **options)

    def across(*places: float) -> Any:
        return by("room", {"wide": [place / 2 for place in places], "narrow": places})

    rows = {"original": 0.62, "meanshift": 0.0, "mta": -0.62}
    marks = [
        keyed(
            across(0.04),
            [rows["original"]],
            "markers",
            marker=STAR | {"size": 12, "color": palette(palette.predicted[0])},
        )
    ]
    for method in ("meanshift", "mta"):
        marks.append(keyed(across(0, 0.08), [rows[method]] * 2, "lines", line=LINES[method]))
        marks.append(keyed(across(0.04), [rows[method]], "markers", marker=HEADS[method] | {"size": 9}))
    names = {
        "text": ["original", "MeanShift", "MTA's mode"],
        "textposition": "middle right",
        "textfont": font(SMALL_SIZE),
    }
    marks.append(keyed(across(*[0.095] * 3), list(rows.values()), "text", **names))

    shares = (0.003, 0.02, 0.1, CAPPED_INLIERNESS)
    sizes = keyed(
        by("room", {"wide": [0.645, 0.69, 0.765, 0.84, 0.94], "narrow": [0.54, 0.61, 0.715, 0.81, 0.935]}),
        [0.1] * 5,
        "markers+text",
        text=["inlierness", "≤0.3%", "2%", "10%", f"≥{CAPPED_INLIERNESS:.0%}"],
        textposition=[
            "middle left",
            "bottom center",
            "bottom center",
            by("room", {"wide": "middle center", "narrow": "bottom center"}),
            "middle center",
        ],
        textfont=font(SMALL_SIZE, MUTED),
        marker={
            "size": [0, *rounded(diameters(shares), 1)],
            "sizeref": SHRINK,
            "color": theme.CLEAR,
            "opacity": 1,
            "line": {"color": MUTED, "width": 1},
        },
        visible=by("marks", {"dots": True, "shapes": True, "crops": False}),
    )
    axes = class_axes(len(entries), "3", x_domains[0], top) | {
        "xaxis2": hidden_axis(range=[0, 1], domain=x_domains[1], anchor="y2"),
        "yaxis2": hidden_axis(range=[-1, 1], domain=bottom, anchor="x2"),
    }
    return [classes, *marks, sizes], axes


def keys_figure(run: Run, *, stacked: bool) -> Figure:
    """The keys alone, for several maps to share."""
    data, axes = keys(run, [0.52, 1], [0, 0.52]) if stacked else keys(run, [0, 1], [0, 1], ([0, 0.52], [0.54, 1]))
    return theme.figure(data, xaxis=hidden_axis(), yaxis=hidden_axis(), **axes)
