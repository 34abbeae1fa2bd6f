"""The page's controls, made from each setting's own label, range and help."""

import html
from collections.abc import Iterable
from pathlib import Path
from string import Template

import numpy as np

from tta_core.export import FORMATS
from tta_core.figures import pictures
from tta_core.figures.sheet import SIZES
from tta_core.figures.style import KEYS
from tta_core.figures.text import FONTS
from tta_core.figures.theme import PALETTES
from tta_core.methods.base import Method
from tta_core.methods.built_in import AT_PAPERS_SETTINGS
from tta_core.methods.roster import Roster, flat_names
from tta_core.panels.options import OPTIONS
from tta_core.panels.registry import PANELS
from tta_core.plane import SCENES
from tta_core.run.file import load_photo
from tta_core.run.recipe import Recipe
from tta_core.settings import Spec
from tta_core.ui.examples import EXAMPLES, how_chosen
from tta_core.ui.store import KEPT_MINUTES
from tta_core.viewpoint import MAP_TAB, NOISE_TAB

FOLDER = Path(__file__).parent
_TEMPLATE_MARKS = {ord(mark): f"&#{ord(mark)};" for mark in "$`{}\\"}
_MOST_STOPS = 51


def read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def escape(text: str) -> str:
    """Gradio reads the markup as a template, and a user's method brings text of its own."""
    return html.escape(text).translate(_TEMPLATE_MARKS)


def label_of(spec: Spec) -> str:
    letter, _, subscript = escape(spec.symbol).partition("_")
    lowered = f"<sub>{subscript}</sub>" if subscript else ""
    return f"{escape(spec.label)} <i>{letter}{lowered}</i>" if letter else escape(spec.label)


def control(name: str, spec: Spec, stops: Iterable[float] = ()) -> str:
    label = escape(spec.label)
    identity = f'id="tta-{name}" name="{name}" aria-describedby="tta-{name}-help"'
    if spec.choices:
        options = "".join(f'<option value="{escape(x)}">{escape(text)}</option>' for x, text in spec.choices.items())
        field = f"<select {identity}>{options}</select>"
    else:
        field = (
            f'<input {identity} type="text" autocomplete="off" class="{"number" if spec.is_number else "sentence"}">'
        )
    if rests := [spec.show(stop) for stop in spec.stops or stops]:
        field += (
            f'<input type="range" max="{len(rests) - 1}" data-stops="{" ".join(rests)}" aria-label="{label} slider">'
        )
    hint = escape(spec.help)
    return (
        f'<div class="control" title="{hint}"><label for="tta-{name}">{label_of(spec)}</label>{field}'
        f'<span id="tta-{name}-help" hidden>{hint}</span></div>'
    )


def stops_within(spec: Spec) -> list[float]:
    """For a setting that has limits but names no stops: evenly spaced, or by ratio if they span over two decades."""
    if spec.choices or not spec.limits or not np.isfinite(spec.limits).all():
        return []
    low, high = spec.limits
    spaced = (np.geomspace if 0 < 100 * low < high else np.linspace)(low, high, _MOST_STOPS)
    inner = [round(x) if isinstance(spec.default, int) else float(f"{x:.3g}") for x in spaced.tolist()]
    return sorted({x for x in (*inner, low, high, float(spec.default)) if low <= x <= high}, key=float)


def _method_controls(method: Method) -> str:
    specs = {flat: method.specs()[name] for name, flat in flat_names(method).items()}
    is_second = method.label == type(method).label and method.name != type(method).name
    heading = f"{method.label}, again" if is_second else method.label  # its full label changes with these controls
    fields = "".join(control(flat, spec, map(type(spec.default), stops_within(spec))) for flat, spec in specs.items())  # type: ignore[arg-type]
    return f"<fieldset><legend>{escape(heading)}</legend>{fields}</fieldset>"


def controls(methods: Roster) -> str:
    """MTA's and TNT's have places of their own in the markup."""
    labels = methods[MAP_TAB].specs()["preset"].choices or {}  # both papers have an appendix and released code
    presets = "".join(f'<option value="{name}">{labels[name]}</option>' for name in methods[NOISE_TAB].PRESETS)
    slots = {name: control(name, spec) for name, spec in Recipe().specs.items()}
    placed = {method.name for method in AT_PAPERS_SETTINGS}
    others = [method for method in methods.owners if method.name not in placed]
    for slot, is_added in ("added_methods", True), ("other_methods", False):
        slots[slot] = "".join(_method_controls(each) for each in others if (each in methods.added) == is_added)
    return Template(read("controls.html")).substitute(slots, tnt_presets=presets, minutes=KEPT_MINUTES)


def source_picker() -> str:
    buttons = "".join(
        f'<button type="button" data-example="{name}" title="{escape(example.title)}">'
        f'<img src="{pictures.icon(load_photo(example.path))}" alt="Example: {escape(example.title)}"></button>'
        for name, example in EXAMPLES.items()
    )
    return Template(read("source.html")).substitute(examples=buttons, chosen=escape(how_chosen()))


def scene_buttons() -> str:
    buttons = (
        f'<button type="button" class="button" data-scene="{name}">{x.title}</button>' for name, x in SCENES.items()
    )
    return f'<div class="tools" role="group" aria-label="Scenes">{"".join(buttons)}</div>'


def costly_methods(methods: Roster) -> str:
    buttons = "".join(
        f'<button type="button" class="button" data-method="{method.name}" data-helper="{method.helper or ""}" '
        f'title="{escape(method.summary)}">'
        f"Run {escape(methods.label(method.name))}<small></small></button>"
        for method in methods
        if method.tunes
    )
    return f'<div class="row">{buttons}</div>'


def export_dialog() -> str:
    panels = "".join(
        f'<option value="{name}" data-tab="{each.needs.tab}">{escape(each.title)}</option>'
        for name, each in PANELS.items()
    )
    sizes = "".join(
        f'<option value="{name}"{" selected" if name == "double" else ""}>{size.label}</option>'
        for name, size in SIZES.items()
    )
    buttons = {
        kind: f'<button type="button" class="button" data-format="{kind}">{each.label}</button>'
        for kind, each in FORMATS.items()
    }
    menus = {
        "fonts": {name: font.label for name, font in FONTS.items()},
        "palettes": {name: name.title() for name in PALETTES},
        "themes": OPTIONS["theme"],
    }
    options = {
        key: "".join(f'<option value="{x}">{y}</option>' for x, y in menu.items()) for key, menu in menus.items()
    }
    keys = "".join(
        f'<label><input type="checkbox" data-key="{name}" checked> {label}</label>' for name, label in KEYS.items()
    )
    return Template(read("export.html")).substitute(buttons | options, panels=panels, sizes=sizes, keys=keys)
