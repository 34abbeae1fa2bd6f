"""Figures that go out to Plotly to be edited, and come back to be printed."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tta_core.errors import InputError
from tta_core.figures.live import Figure
from tta_core.figures.sheet import NARROW, Sheet, density_of, inches_of
from tta_core.figures.style import Style
from tta_core.figures.theme import SMALL_SIZE, TEXT_SIZE

if TYPE_CHECKING:
    import plotly.graph_objects

_CHOICES = ("size", "width", "height", "text_size", "font")
_USUAL_SHAPES = {"narrow": 1, "wide": 0.62}  # height over width, for a figure that has none


def for_plotly(figure: Figure) -> "plotly.graph_objects.Figure":
    """Ordinary text takes `layout.font`, and a title that is added makes room for itself."""
    import plotly.graph_objects

    base = figure["layout"]["font"]
    figure = _inheriting(figure, base["color"])
    layout = figure["layout"] | {"font": base | {"size": SMALL_SIZE}}
    layout["margin"].pop("autoexpand", None)
    if "title" not in layout:
        title = {"automargin": True, "yref": "container", "y": 1, "yanchor": "top", "pad": {"t": 6, "b": 6}}
        layout["template"] = {"layout": {"title": title}}
    return plotly.graph_objects.Figure(figure | {"layout": layout})


def _inheriting(node: Any, ink: str, key: str = "") -> Any:
    if isinstance(node, list):
        return [_inheriting(each, ink) for each in node]
    if not isinstance(node, dict):
        return node
    if key.endswith("font"):
        usual = [("size", SMALL_SIZE), ("size", TEXT_SIZE), ("color", ink)]
        return {name: value for name, value in node.items() if (name, value) not in usual}
    return {name: _inheriting(value, ink, name) for name, value in node.items()}


def is_plotlys(given: object) -> bool:
    return hasattr(given, "to_plotly_json") and hasattr(given, "layout")


def from_plotly(edited: Any, choices: dict[str, Any]) -> Figure:
    """At the size that `plot` gave it, unless another is asked for. Any other Plotly figure is two columns wide."""
    if unknown := choices.keys() - {*_CHOICES}:
        raise InputError(
            f"A Plotly figure is saved as it is, with {', '.join(_CHOICES)} at most. Give {min(unknown)} to plot."
        )
    figure = json.loads(edited.to_json())
    layout, size = figure.setdefault("layout", {}), choices.get("size")
    style = Style.of(**{name: value for name, value in choices.items() if name != "size"})
    shape = layout["height"] / layout["width"] if layout.get("width") and layout.get("height") else None
    if shape and (density := density_of(figure)) and size is None:
        across, down = inches_of(figure)
        own_height = down * (style.width or across) / across
        points = style.text_size or 72 * SMALL_SIZE / density[0]
        style = replace(style, width=style.width or across, height=style.height or own_height, text_size=points)
    sheet = Sheet.of("double" if size is None else size, style)
    if choices.get("font"):
        layout.setdefault("font", {})["family"] = style.font.family
    usual = _USUAL_SHAPES["narrow" if sheet.width < NARROW else "wide"]
    return sheet.holding(figure, sheet.width * (shape or usual))
