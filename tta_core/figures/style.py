"""What an author may change about a figure's look. Each value may also come as text, from a flag or a form."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from PIL import ImageColor

from tta_core.errors import InputError
from tta_core.figures.text import FONTS, Font
from tta_core.figures.theme import PALETTES
from tta_core.settings import Spec

KEYS = {"classes": "Classes", "marks": "Marks", "sizes": "Sizes", "legend": "Legend"}
MAX_TEXT = 200
_TEXT_SIZE = Spec(7.0, "The text size, in points,", "", limits=(4, 40))
_INCHES = (0.5, 30)
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}  # TeX's point, in which it reports \columnwidth
_MOST_COLOURS = max(map(len, PALETTES.values()))


@dataclass(frozen=True, kw_only=True)
class Style:
    title: str | None = None  # None leaves a slide its headline
    font: Font = FONTS["sans"]
    text_size: float | None = None  # of the smallest text, in points
    colours: Sequence[str] = next(iter(PALETTES.values()))
    class_colours: Mapping[str, str] = field(default_factory=dict)
    width: float | None = None  # these two are in inches
    height: float | None = None
    class_names: Mapping[str, str] = field(default_factory=dict)  # as the run has it → as it is printed
    keys: Collection[str] = tuple(KEYS)

    @classmethod
    def of(cls, **given: Any) -> "Style":
        """From the `STYLE_CHOICES`. None leaves the default."""
        checked: dict[str, Any] = {}
        for name, value in given.items():
            if value is None:
                continue
            checked |= _palette(value) if name == "palette" else {name: _CHECKS[name](value)}
        return cls(**checked)


def short_text(what: str, value: object) -> str:
    if not isinstance(value, str) or len(value) > MAX_TEXT:
        raise InputError(f"{what} must be text of at most {MAX_TEXT} characters; got {value!r:.60}.")
    return " ".join("".join(letter if letter.isprintable() else " " for letter in value).split())


def _inches(what: str, value: object) -> float:
    inches = float(value) if isinstance(value, Real) and not isinstance(value, bool) else 0.0
    if isinstance(value, str) and (parts := re.fullmatch(rf"\s*(\d*\.?\d+)\s*({'|'.join(_PER_INCH)})?\s*", value)):
        inches = float(parts[1]) / _PER_INCH[parts[2] or "in"]
    if not _INCHES[0] <= inches <= _INCHES[1]:
        raise InputError(
            f"The {what} must be from {_INCHES[0]} to {_INCHES[1]} inches, as a number or with a unit, "
            f"such as 8.3cm, 83mm or 237pt; got {value!r:.60}."
        )
    return inches


def _pairs(what: str, value: object, example: str) -> dict[str, object]:
    """A mapping, or text with a NAME=VALUE on each line."""
    if isinstance(value, str) and all("=" in line for line in value.splitlines() if line.strip()):
        parts = (line.partition("=") for line in value.splitlines() if line.strip())
        value = {name.strip(): other.strip() for name, _, other in parts}
    if not isinstance(value, Mapping) or not all(isinstance(name, str) for name in value):
        raise InputError(f"{what} must pair each class's name with its new one, as in {example}; got {value!r:.60}.")
    return dict(value)


def _class_names(value: object) -> dict[str, str]:
    pairs = _pairs("The class names", value, "ram=sheep or {'ram': 'sheep'}")
    names = {name: short_text("A class's name", printed) for name, printed in pairs.items()}
    if not all(names.values()):
        raise InputError("A class's printed name cannot be empty.")
    return names


def _colour(value: object) -> str:
    if isinstance(value, str):
        with suppress(ValueError):
            return "#{:02x}{:02x}{:02x}".format(*(min(255, part) for part in ImageColor.getrgb(value.strip())))
    raise InputError(
        f"The palette must be one of {', '.join(PALETTES)}, or colours such as #0072b2 and teal; got {value!r:.60}."
    )


def _palette(value: object) -> dict[str, Any]:
    if isinstance(value, str) and value in PALETTES:
        return {"colours": PALETTES[value]}
    if isinstance(value, Mapping) or (isinstance(value, str) and "=" in value):
        lines = value.replace(",", "\n") if isinstance(value, str) else value
        pairs = _pairs("The palette", lines, "llama=teal or {'llama': 'teal'}")
        if len(pairs) > _MOST_COLOURS:
            raise InputError(f"At most {_MOST_COLOURS} classes can have a colour; got {len(pairs)}.")
        return {"class_colours": {name: _colour(colour) for name, colour in pairs.items()}}
    listed = value.split(",") if isinstance(value, str) else value
    colours = list(dict.fromkeys(map(_colour, listed if isinstance(listed, list | tuple) else [value])))
    if len(colours) < 2:
        raise InputError(f"A palette needs at least two different colours; got {value!r:.60}.")
    return {"colours": tuple(colours[:_MOST_COLOURS])}


def _keys(value: object) -> tuple[str, ...]:
    if isinstance(value, bool):
        return tuple(KEYS) if value else ()
    names = [x for x in value.replace(",", " ").split() if x != "none"] if isinstance(value, str) else value
    if not isinstance(names, list | tuple | set) or not all(isinstance(x, str) and x in KEYS for x in names):
        raise InputError(f"The keys must be some of {', '.join(KEYS)}, or none; got {value!r:.60}.")
    return tuple(name for name in KEYS if name in names)


_CHECKS = {
    "title": lambda value: short_text("The title", value),
    "font": lambda value: FONTS[str(Spec("", "The font", "", choices=dict.fromkeys(FONTS, "")).check(value))],
    "text_size": _TEXT_SIZE.check,
    "width": lambda value: _inches("width", value),
    "height": lambda value: _inches("height", value),
    "class_names": _class_names,
    "keys": _keys,
}
STYLE_CHOICES = (*_CHECKS, "palette")
