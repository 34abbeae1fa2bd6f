"""The page's controls, made from each setting's own label, range and help."""

from html import escape
from pathlib import Path
from string import Template

from tta_core.export import FORMATS
from tta_core.figures import pictures
from tta_core.figures.still import FIGURES, SIZES
from tta_core.methods import METHODS
from tta_core.methods.tnt import TNTSettings
from tta_core.run.file import load_photo
from tta_core.run.recipe import SPECS
from tta_core.ui.examples import EXAMPLES
from tta_core.ui.store import KEPT_MINUTES

FOLDER = Path(__file__).parent


def read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def control(name: str) -> str:
    spec = SPECS[name]
    letter, _, subscript = spec.symbol.partition("_")
    symbol = f" <i>{letter}{f'<sub>{subscript}</sub>' if subscript else ''}</i>" if letter else ""
    identity = f'id="tta-{name}" name="{name}" aria-describedby="tta-{name}-help"'
    if spec.choices:
        options = "".join(f'<option value="{value}">{label}</option>' for value, label in spec.choices.items())
        field = f"<select {identity}>{options}</select>"
    else:
        field = f'<input {identity} type="text" autocomplete="off" class="{"number" if spec.limits else "sentence"}">'
    if spec.stops:
        stops = " ".join(map(spec.show, spec.stops))
        field += (
            f'<input type="range" max="{len(spec.stops) - 1}" data-stops="{stops}" aria-label="{spec.label} slider">'
        )
    hint = escape(spec.help)
    return (
        f'<div class="control" title="{hint}"><label for="tta-{name}">{spec.label}{symbol}</label>{field}'
        f'<span id="tta-{name}-help" hidden>{hint}</span></div>'
    )


def controls() -> str:
    labels = SPECS["mta_preset"].choices or {}  # both papers have an appendix and released code
    presets = "".join(f'<option value="{name}">{labels[name]}</option>' for name in TNTSettings.PRESETS)
    slots = {name: control(name) for name in SPECS}
    return Template(read("controls.html")).substitute(slots, tnt_presets=presets, minutes=KEPT_MINUTES)


def source_picker() -> str:
    buttons = "".join(
        f'<button type="button" data-example="{name}" title="{escape(example.title)}">'
        f'<img src="{pictures.icon(load_photo(example.path))}" alt="Example: {escape(example.title)}"></button>'
        for name, example in EXAMPLES.items()
    )
    return Template(read("source.html")).substitute(examples=buttons)


def costly_methods() -> str:
    buttons = "".join(
        f'<button type="button" class="button" data-method="{name}" data-helper="{method.helper or ""}" '
        f'title="{escape(method.summary)}">'
        f"Run {method.label}<small></small></button>"
        for name, method in METHODS.items()
        if method.tune
    )
    return f'<div class="row">{buttons}</div>'


def export_dialog() -> str:
    panels = "".join(
        f'<option value="{name}" data-tab="{each.tab or each.method}">{escape(each.title)}</option>'
        for name, each in FIGURES.items()
    )
    sizes = "".join(
        f'<option value="{name}"{" selected" * (name == "double")}>{size.label}</option>'
        for name, size in SIZES.items()
    )
    buttons = {
        kind: f'<button type="button" class="button" data-format="{kind}">{each.label}</button>'
        for kind, each in FORMATS.items()
    }
    return Template(read("export.html")).substitute(buttons, panels=panels, sizes=sizes)
