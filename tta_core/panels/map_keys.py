"""What explains the map: the classes' colours, the three marks, and the scale of sizes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, rounded
from tta_core.figures.palette import Palette
from tta_core.figures.theme import INK, MUTED, PAPER, SMALL_SIZE, font, hidden_axis, scatter
from tta_core.panels.focus import Focus

FULL_DIAMETER = 112  # pixels across a view that had all the trust, before the cap
MIN_DIAMETER, MAX_DIAMETER = 6.5, 56
CAPPED_TRUST = (MAX_DIAMETER / FULL_DIAMETER) ** 2
SHRINKS = {"wide": 1, "narrow": 1.6}
SHRINK = by("screen", SHRINKS)

OTHER, SUPPLIED = -1, -2  # entries of the class key that are no class

STAR = {"symbol": "star", "size": 18, "line": {"color": INK, "width": 1.3}}
LINES = {"against": {"color": MUTED, "width": 1.5, "dash": "4px,3px"}, "lead": {"color": INK, "width": 2.2}}
HEADS = {
    "against": {"symbol": "diamond", "size": 10, "color": PAPER, "line": {"color": MUTED, "width": 1.5}},
    "lead": {"symbol": "diamond", "size": 12, "color": INK, "line": {"color": PAPER, "width": 1.5}},
}
# On a key's short line, the pale rim of the lead's head would look like a dash.
KEYED_HEADS = {"against": HEADS["against"] | {"size": 8}, "lead": HEADS["lead"] | {"size": 8, "line": {"width": 0}}}
_LABELS = {"wide": 46, "narrow": 28}  # the letters of a method's label that fit
Grids = dict[str, tuple[int, int]]  # screen → columns of the class key, and the letters that fit in one
GRIDS: Grids = {"wide": (4, 24), "narrow": (3, 17)}
NARROW: Grids = dict.fromkeys(GRIDS, GRIDS["narrow"])


def diameters(trust: Any) -> NDArray[np.float64]:
    """Area shows trust, on one scale for every step and photo."""
    return (FULL_DIAMETER * np.sqrt(np.asarray(trust, dtype=np.float64))).clip(MIN_DIAMETER, MAX_DIAMETER)


def entries_for(focus: Focus, classes: Iterable[int]) -> list[tuple[int, str]]:
    present, coloured = set(classes), focus.palette.colours
    entries = [(index, focus.run.class_names[index]) for index in coloured if index in present]
    return [*entries, (OTHER, "other classes")] if present - coloured.keys() else entries


def keyed_classes(focus: Focus) -> list[tuple[int, str]]:
    run = focus.run
    entries = entries_for(focus, [*focus.palette.predicted, *run.outcomes.get(focus.name, ())])
    added = [
        name for name, some in (("extra image", run.recipe.extras), ("drawn crop", run.recipe.edits.boxes)) if some
    ]
    return [*entries, (SUPPLIED, " or ".join(added))] if added else entries


def key_rows(count: int, grids: Grids = GRIDS) -> dict[str, int]:
    return {screen: -(-count // columns) for screen, (columns, _) in grids.items()}


def class_key(
    palette: Palette, entries: list[tuple[int, str]], axes: str, *, shapes: Any, grids: Grids = GRIDS
) -> Figure:
    """A grid on axes `class_axes`. Plotly's own legend wraps at the width of a whole composed figure."""
    places = range(len(entries))
    return scatter(
        by(
            "screen",
            {screen: [place % columns / columns for place in places] for screen, (columns, _) in grids.items()},
        ),
        by("screen", {screen: [place // columns for place in places] for screen, (columns, _) in grids.items()}),
        "markers+text",
        text=by(
            "screen",
            {screen: [theme.class_label(name, width) for _, name in entries] for screen, (_, width) in grids.items()},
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
    rows = by("screen", {screen: [rows - 0.5, -0.5] for screen, rows in key_rows(count, grids).items()})
    return {
        f"xaxis{axes}": hidden_axis(range=[-0.02, 1], domain=x_domain, anchor=f"y{axes}"),
        f"yaxis{axes}": hidden_axis(range=rows, domain=y_domain, anchor=f"x{axes}"),
    }


def keys(focus: Focus, top: Any, bottom: Any) -> tuple[list[Figure], Figure]:
    """The traces and axes of the keys: the classes in the `top` domain, the marks and sizes in the `bottom` one."""
    palette, entries = focus.palette, keyed_classes(focus)
    shapes = by(
        "marks",
        {
            "dots": "circle",
            "crops": "circle",
            "shapes": ["circle" if index == SUPPLIED else palette.symbol(index) for index, _ in entries],
        },
    )
    classes = class_key(palette, entries, "3", shapes=shapes)
    shows_classes = by("colour", {"class": True, "inlierness": False, "entropy": False, "outcome": True})
    classes["visible"] = by("names", {"key": shows_classes, "map": False})

    def keyed(x: Any, y: Any, mode: str, **options: Any) -> Figure:
        return scatter(x, y, mode, xaxis="x2", yaxis="y2", cliponaxis=False, **options)

    def across(*places: float) -> Any:
        return by("screen", {"wide": [place / 2 for place in places], "narrow": places})

    named = {"original": "original", **({"against": focus.other.label} if focus.other else {}), "lead": focus.label}
    rows = dict(zip(named, (0.62, 0, -0.62), strict=False))
    star = STAR | {"size": 12, "color": palette(palette.predicted[0])}
    marks = [keyed(across(0.04), [rows["original"]], "markers", marker=star)]
    for role in list(rows)[1:]:
        marks.append(keyed(across(0, 0.08), [rows[role]] * 2, "lines", line=LINES[role]))
        marks.append(keyed(across(0.04), [rows[role]], "markers", marker=KEYED_HEADS[role]))
    texts = {screen: [theme.printed_label(x, width) for x in named.values()] for screen, width in _LABELS.items()}
    names = {"text": by("screen", texts), "textposition": "middle right", "textfont": font(SMALL_SIZE)}
    marks.append(keyed(across(*[0.095] * len(rows)), list(rows.values()), "text", **names, uid="path-key"))

    shares = (0.003, 0.02, 0.1, CAPPED_TRUST)
    sizes = keyed(
        by("screen", {"wide": [0.645, 0.69, 0.765, 0.84, 0.94], "narrow": [0.57, 0.63, 0.735, 0.825, 0.94]}),
        [by("screen", {"wide": 0.1, "narrow": 0.72}), 0.15, 0.15, 0, 0],
        "markers+text",
        text=["trust" if focus.is_live else focus.path.trust_name, "≤0.3%", "2%", "10%", f"≥{CAPPED_TRUST:.0%}"],
        textposition=[
            by("screen", {"wide": "middle left", "narrow": "middle right"}),
            "bottom center",
            "bottom center",
            "middle center",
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
    axes = class_axes(len(entries), "3", [0, 1], top) | {
        "xaxis2": hidden_axis(range=[0, 1], anchor="y2"),
        "yaxis2": hidden_axis(range=[-1, 1], domain=bottom, anchor="x2"),
    }
    return [classes, *marks, sizes], axes
