"""One look for every figure: Okabe and Ito's colour-blind-safe palette, on light or dark."""

import html
import re
import unicodedata
from typing import Any

from tta_core.figures.live import By, Figure, by


def themed(light: Any, dark: Any) -> By:
    return by("theme", {"light": light, "dark": dark})


FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"
TEXT_SIZE, SMALL_SIZE = 12, 11
LAMBDA_Y = f'λ<sub><span style="font-size:{SMALL_SIZE}px">y</span></sub>'  # a plain subscript would print too small
LIFTED = {"mode": "markers+text", "marker": {"size": 3, "opacity": 0}}  # keeps a label off the edge that it names
CLEAR = "rgba(0,0,0,0)"
HIGHLIGHT = "#ffd21f"
COLOURS = {  # light and dark. The player's styles have each as a variable of the same name.
    "page": ("#f3f5f8", "#0e1218"),
    "paper": ("#ffffff", "#171c25"),
    "well": ("#eef1f5", "#232a36"),
    "rule": ("#e0e5ec", "#2d3542"),
    "ink": ("#1a2230", "#eef1f6"),
    "muted": ("#566071", "#a3adbd"),
    "agrees": ("#6a4bb8", "#b39cf0"),
    "near": ("#0b7268", "#5fd0c2"),
    "alarm": ("#b3261e", "#ff9d94"),
    "highlight": (HIGHLIGHT, HIGHLIGHT),
}
INK, MUTED, RULE, PAPER = (themed(*COLOURS[name]) for name in ("ink", "muted", "rule", "paper"))
AGREES, NEAR, ALARM = (themed(*COLOURS[name]) for name in ("agrees", "near", "alarm"))
VEIL = themed("rgba(255,255,255,0.72)", "rgba(23,28,37,0.72)")  # behind a label that may lie over marks

CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
PALETTES = {  # one run takes the first six, and several runs may take all
    "okabe-ito": (*CLASS_COLOURS, "#882255", "#999933", "#7b6bd6", "#8c613c"),
    "tol": ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#44aa99", "#7b6bd6"),
    "tableau": ("#4e79a7", "#f28e2b", "#e15759", "#76b7b2", "#59a14f", "#edc948", "#b07aa1", "#ff9da7", "#9c755f"),
}
OTHER_COLOUR = "#a9b1bc"
# One for each colour and one for the rest, with the size that gives it the area of a circle of size 1.
SYMBOLS = {
    "circle": 1.0,
    "square": 0.886,
    "triangle-up": 1.347,
    "triangle-down": 1.347,
    "cross": 0.991,
    "x": 0.991,
    "triangle-left": 1.347,
    "triangle-right": 1.347,
    "pentagon": 1.149,
    "hourglass": 1.253,
    "circle-open": 1.0,
}
# Amounts get a hue that no class has.
AMOUNT_SCALE = [[0, "#f3f0fa"], [0.5, "#9c86cf"], [1, "#3d1f85"]]


def escaped(text: str) -> str:
    """A user's text for a Plotly label, with nothing read as HTML or TeX."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def plain(text: str, width: int = 30) -> str:
    """Escaped, and cut to `width` Latin letters."""
    used = 0
    for position, character in enumerate(text):
        used += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used > width:
            text = text[: position - 1].rstrip() + "…"
            break
    return escaped(text)


def class_label(name: str, width: int = 30) -> str:
    """A long name loses its middle, since those that begin alike mostly differ at the end."""
    name = name.replace("_", " ")
    if len(name) > width:
        name = re.sub(r" \(.*\)$", "", name)  # such as ImageNet's "ram (adult male sheep)"
    if len(name) > width and name.isascii():
        ending = (width - 1) * 2 // 5
        name = f"{name[: width - 1 - ending].rstrip()}…{name[-ending:].lstrip()}"
    return plain(name, width)


def printed_label(label: str, width: int = 30) -> str:
    """A method's label, which may hold a symbol with a subscript."""
    return plain(label, width).replace("λ_y", LAMBDA_Y)


def bars(values: object, rows: list[float], colours: object, width: float, **options: object) -> Figure:
    shape = {"type": "bar", "orientation": "h", "width": width, "hoverinfo": "skip", "showlegend": False}
    return shape | {"x": values, "y": rows, "marker": {"color": colours, "line": {"width": 0}}} | options


def percent(share: float) -> str:
    if 0 < share < 0.0005:
        return "0%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 <= share < 0.9995 else f"{share:.0%}"


def font(size: int = TEXT_SIZE, colour: Any = INK) -> dict[str, Any]:
    return {"size": size, "color": colour}


def margin(left: int = 0, right: int = 0, top: int = 0, bottom: int = 0) -> dict[str, int]:
    return {"l": left, "r": right, "t": top, "b": bottom}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "font": font(SMALL_SIZE, MUTED), "standoff": 4},
        "tickfont": font(SMALL_SIZE, MUTED),
        "gridcolor": RULE,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 3,
        "fixedrange": True,
        **options,
    }


def hidden_axis(**options: Any) -> dict[str, Any]:
    return {"visible": False, "fixedrange": True, **options}


def legend(**options: Any) -> dict[str, Any]:
    """A row above the plot."""
    place = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "tracegroupgap": 0}
    return {**place, "font": font(SMALL_SIZE), "itemclick": False, "itemdoubleclick": False, **options}


def colour_bar(title: Any, **options: Any) -> dict[str, Any]:
    text = font(SMALL_SIZE, MUTED)
    heading = {"text": title, "side": "right", "font": text}
    return {"title": heading, "tickfont": text, "thickness": 8, "outlinewidth": 0, "xpad": 4, "ypad": 0, **options}


def scatter(x: Any, y: Any, mode: str, **options: Any) -> dict[str, Any]:
    """A trace that is in the legend only if it has a name, and that ignores the pointer unless told otherwise."""
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "mode": mode,
        "showlegend": "name" in options,
        "hoverinfo": "skip",
    } | options


def labels(x: Any, y: Any, text: Any, position: str, text_font: dict[str, Any], **options: Any) -> dict[str, Any]:
    return scatter(x, y, "text", text=text, textposition=position, textfont=text_font, cliponaxis=False, **options)


def vertical_line(x: Any, **line: Any) -> dict[str, Any]:
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": MUTED, "width": 1} | line,
    }


def figure(data: list[dict[str, Any]], **layout: Any) -> Figure:
    base = {
        "font": {"family": FONT, **font()},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "margin": margin(),
        "showlegend": False,
        "hovermode": "closest",
        "dragmode": False,
        "hoverlabel": {"bgcolor": PAPER, "bordercolor": RULE, "font": {"family": FONT, **font()}},
    }
    return {"data": data, "layout": base | layout}
