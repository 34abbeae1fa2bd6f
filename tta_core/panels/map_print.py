"""The map on paper: as high as its points need, with a key that takes as little room as it can."""

from collections.abc import Iterable

from tta_core.figures import theme
from tta_core.figures.key import Entry
from tta_core.figures.live import Figure
from tta_core.figures.theme import MUTED, PAPER
from tta_core.panels.focus import Focus
from tta_core.panels.map_keys import KEYED_HEADS, LINES, OTHER, SHRINKS, STAR, SUPPLIED, diameters, keyed_classes

_SHARES_KEYED = (0.01, 0.1)
_DOT = 8  # pixels


def class_entry(focus: Focus, index: int, text: str, *, is_shaped: bool) -> Entry:
    symbol = focus.palette.symbol(index) if is_shaped else "circle"
    marker = {"symbol": symbol, "size": _DOT * theme.SYMBOLS[symbol], "color": focus.palette(index)}
    return Entry("classes", theme.escaped(text), marker, is_last=index == OTHER)


def class_entries(focus: Focus, keyed: Iterable[tuple[int, str]], *, is_shaped: bool = True) -> list[Entry]:
    outlined = {"size": _DOT, "color": PAPER, "line": {"color": theme.INK, "width": 2}}
    return [
        Entry("classes", text, outlined, is_last=True)
        if index == SUPPLIED
        else class_entry(focus, index, text if index == OTHER else focus.class_name(index), is_shaped=is_shaped)
        for index, text in keyed
    ]


def has_shapes(focus: Focus) -> bool:
    return (focus.options["marks"], focus.options["colour"]) == ("shapes", "class")


def keyed_colours(focus: Focus) -> list[Entry]:
    if focus.options["colour"] not in ("class", "outcome") or focus.options["names"] != "key":
        return []
    return class_entries(focus, keyed_classes(focus), is_shaped=has_shapes(focus))


ORIGINAL = Entry("marks", "original", STAR | {"size": 11, "color": PAPER, "line": {"color": theme.INK, "width": 1}})


def path_entry(role: str, label: str) -> Entry:
    return Entry("marks", theme.printed_label(label, 200), KEYED_HEADS[role], LINES[role])


def mark_entries(focus: Focus) -> list[Entry]:
    against = [path_entry("against", focus.other.label)] if focus.other else []
    return [ORIGINAL, path_entry("lead", focus.label), *against]


def size_entries(focus: Focus, scale: float = 1) -> list[Entry]:
    if focus.options["marks"] == "crops":
        return []
    ring = {"color": theme.CLEAR, "line": {"color": MUTED, "width": 1}}
    sizes = scale * diameters(_SHARES_KEYED) / SHRINKS[focus.options["screen"]]
    return [
        Entry("sizes", f"{share:.0%}{'' if place else f' {focus.path.trust_name}'}", ring | {"size": size})
        for place, (share, size) in enumerate(zip(_SHARES_KEYED, sizes.tolist(), strict=True))
    ]


def map_key(focus: Focus) -> list[Entry]:
    return [*keyed_colours(focus), *mark_entries(focus), *size_entries(focus)]


def miniature(drawn: Figure, scale: float) -> Figure:
    """A finished map, with smaller marks."""
    for trace in drawn["data"]:
        marker, line = trace.get("marker", {}), trace.get("line", {})
        if "sizeref" in marker:
            marker["sizeref"] /= scale
        elif "size" in marker:
            marker["size"] *= 0.8 * scale
        for stroke in (marker.get("line", {}), line):
            if isinstance(stroke.get("width"), float):
                stroke["width"] *= 0.8 * scale
    return drawn


def framed(drawn: Figure, colour: str) -> Figure:
    """A small map's largest marks need more room at its edges."""
    for axis in (drawn["layout"]["xaxis"], drawn["layout"]["yaxis"]):
        axis["range"] = [end + 0.04 * (end - other) for end, other in (axis["range"], axis["range"][::-1])]
    frame = {"type": "rect", "xref": "paper", "yref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
    drawn["layout"]["shapes"].append(frame | {"line": {"color": colour, "width": 1}})
    return drawn
