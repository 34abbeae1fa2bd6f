"""The markup, styles and script that play a scene in a browser. They hold no mathematics."""

import re
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from tta_core.figures.theme import COLOURS
from tta_core.panels.options import OPTIONS
from tta_core.panels.registry import PANELS
from tta_core.player.scene import CHART_SWITCHES
from tta_core.viewpoint import MAP_TAB, NOISE_TAB, TABS

FOLDER = Path(__file__).parent
HOST_SLOTS = ("actions", "source", "controls", "look", "overlays", "pin", "costly", "hands", "scenes", "deck_button")
SLIDE_COUNT = 10
PLOTLY_SCRIPT = Path(str(files("plotly") / "package_data" / "plotly.min.js"))

# The small charts that share one card on a tab: switch → panel → (button, note).
CHARTS = {
    key: {panel.name: panel.chart for panel in PANELS.values() if panel.chart and panel.needs.tab == tab}
    for tab, key in CHART_SWITCHES.items()
    if tab in TABS
}
SWITCHES = OPTIONS | {  # these choose what the player shows, and no figure reads them
    "photo": {"evidence": "Evidence", "coverage": "Coverage", "plain": "Plain"},
    "tnt_photo": {"evidence": "Evidence", "gradient": "Gradient", "boxes": "Boxes"},
    "learn": {str(slide): str(slide) for slide in range(SLIDE_COUNT + 1)},  # 0 is closed
    "more": {name: name for name in ("none", "hands", "settings", "maths", "charts", "views")},
}
# Each switch's choices, the default first. The theme and the screen follow the viewer's device.
CHOICES = {key: list(choices) for key, choices in (SWITCHES | CHARTS).items() if key not in ("theme", "screen")}


def read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def styles() -> str:
    """With the figures' colours as variables."""
    light, dark = ("".join(f"--{name}: {pair[theme]}; " for name, pair in COLOURS.items()) for theme in (0, 1))
    return f'.tta {{ {light}}}\n.tta[data-theme="dark"] {{ {dark}}}\n{read("player.css")}'


def markup(*, has_story: bool = False, **filled: str) -> str:
    """The whole page. A host fills the `HOST_SLOTS` with its own buttons and controls."""
    slots = dict.fromkeys(HOST_SLOTS, "") | filled
    slots |= {
        f"{key}_switch": switch(key, key.rpartition("_")[2].capitalize(), choices) for key, choices in SWITCHES.items()
    }
    slots["learn_button"] = '<button type="button" data-learn>Learn</button>' if has_story else ""
    slots["learn"] = Template(read("learn.html")).substitute(slots) if has_story else ""
    slots |= {f"{key}s": _charts(key, charts) for key, charts in CHARTS.items()}
    for key, tab in (("step", MAP_TAB), ("tnt_step", NOISE_TAB)):
        slots[f"{tab}_transport"] = Template(read("transport.html")).substitute(key=key)
    slots |= {part: Template(read(f"{part}.html")).substitute(slots) for part in (*TABS, "answers", "depth")}
    return Template(read("player.html")).substitute(slots)


def switch(key: str, label: str, choices: Mapping[str, str]) -> str:
    buttons = "".join(
        f'<button type="button" data-set="{key}" value="{value}">{escape(text)}</button>'
        for value, text in choices.items()
    )
    return f'<div class="switch" role="group" aria-label="{label}">{buttons}</div>'


def _charts(key: str, charts: Mapping[str, tuple[str, str]]) -> str:
    panels = "".join(
        f'<figure data-when="{key}={name}"><div data-figure="{name}" role="img" aria-label="{escape(caption)}"></div>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
        for name, (_, caption) in charts.items()
    )
    return switch(key, "Chart", {name: button for name, (button, _) in charts.items()}) + panels


PANEL_NAMES = re.findall(r'data-figure="([^"]+)"', markup())
