"""The markup, styles and script that play a scene in a browser. They hold no mathematics."""

from collections.abc import Mapping
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from tta_core.figures.panels import OPTIONS

FOLDER = Path(__file__).parent
HOST_SLOTS = ("actions", "source", "controls", "look", "overlays", "pin", "costly")
PLOTLY_SCRIPT = Path(str(files("plotly") / "package_data" / "plotly.min.js"))

# The small charts that share one card on each tab: panel → (button, caption).
CHARTS = {
    "chart": {
        "climb": ("Climb", "Each mode loop climbs a hill, which inlierness then reshapes."),
        "effective-views": ("Views", "How many views count: all at first, one if inlierness collapses."),
        "class-paths": ("Classes", "CLIP's prediction for the mode, along its path."),
        "affinity": ("Affinity", "Views that predict alike (W) support each other. Point at a row."),
        "grid": ("λ grid", "The answer, and the number of effective views, at each setting."),
        "template-votes": ("Votes", "MTA's answer: one solve for each template, then a vote."),
    },
    "tnt_chart": {
        "together": (
            "Together",
            "The tuning views around their mean, on a PCA. The larger β is, the harder they are drawn together.",
        ),
        "view-classes": ("Classes", "Each tuning view's prediction at this step."),
        "channels": ("Channels", "The noise, one colour channel at a time."),
        "histogram": ("Values", "Nearly every element starts on the bound ±ε."),
        "voters": ("K′", "The final vote with more or fewer of the most confident views."),
        "temperature": ("τ", "The final vote at other temperatures. Low τ is a plain vote."),
    },
}
# Each switch's choices, the default first. The theme and the room follow the viewer's device.
CHOICES = {key: list(choices) for key, choices in (OPTIONS | CHARTS).items() if key not in ("theme", "room")}
FIGURES = (
    *("map", "photo", "classes", "tnt-photo", "noise", "change", "loss", "votes", "compare", "box"),
    *(name for charts in CHARTS.values() for name in charts),
)


def read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def markup(**filled: str) -> str:
    """The whole page. A host fills the `HOST_SLOTS` with its own buttons and controls."""
    slots = dict.fromkeys(HOST_SLOTS, "") | filled
    slots |= {f"{key}_switch": switch(key, key.capitalize(), choices) for key, choices in OPTIONS.items()}
    slots |= {f"{key}s": _charts(key, charts) for key, charts in CHARTS.items()}
    for key, tab in (("step", "mta"), ("tnt_step", "tnt")):
        slots[f"{tab}_transport"] = Template(read("transport.html")).substitute(key=key, method=tab.upper())
    slots |= {tab: Template(read(f"{tab}.html")).substitute(slots) for tab in ("mta", "tnt", "compare")}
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
