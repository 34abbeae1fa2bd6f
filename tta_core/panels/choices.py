"""How a user asks for a figure: the keywords of `plot` and `save_figure`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from tta_core.errors import InputError
from tta_core.figures.style import STYLE_CHOICES, Style, short_text
from tta_core.panels.options import OPTIONS
from tta_core.viewpoint import Zoom

_KINDS: dict[str, tuple[Any, str]] = {  # the values themselves are checked against the run
    "method": (str, "a method's name"),
    "against": (str, "a method's name, or 'none'"),
    "size": (str, "column, double or slide"),
    "step": (Integral | str, "a whole number"),
    "steps": (Iterable, "a list of steps"),
    "view": (Integral | str, "a whole number"),
    "for_class": (Integral | str, "a class's name or index"),
    "rival": (Integral | str, "a class's name or index"),
    "callouts": (Iterable, "a list of views"),
    "labels": (Iterable, "a list with a text for each run"),
    "columns": (Integral | str, "a whole number"),
    "joint": (bool, "True or False"),
}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to draw a panel. `options` picks from `OPTIONS`."""

    method: str | None = None
    against: str | None = None
    size: str | None = None
    step: int | None = None  # None is the last
    steps: Sequence[int] = ()  # of a filmstrip
    view: int | None = None
    for_class: str | int | None = None
    rival: str | int | None = None
    callouts: Sequence[int] = ()
    labels: Sequence[str] = ()  # these three are for several runs
    columns: int | None = None
    joint: bool | None = None  # by default, two runs share a map if they can
    zooms: Mapping[str, Zoom] = field(default_factory=dict)  # by panel
    options: Mapping[str, str] = field(default_factory=dict)
    style: Style = field(default_factory=Style)

    @classmethod
    def of(cls, /, **keywords: Any) -> "Choices":
        """Each keyword is a field, an option or a part of the style. None leaves its default."""
        if unknown := keywords.keys() - {*_KINDS, *OPTIONS, *STYLE_CHOICES}:
            raise InputError(
                f"Unknown option {min(unknown)!r}. Choose from {', '.join([*_KINDS, *OPTIONS, *STYLE_CHOICES])}."
            )
        given = {name: value for name, value in keywords.items() if value is not None}
        own = {name: _of_its_kind(name, value) for name, value in given.items() if name in _KINDS}
        own["labels"] = [short_text("A label", each) for each in own.get("labels", ())]
        style = Style.of(**{name: value for name, value in given.items() if name in STYLE_CHOICES})
        return cls(**own, options={name: value for name, value in given.items() if name in OPTIONS}, style=style)

    @property
    def needs_a_size(self) -> bool:
        """Whether it asks for what only a figure of a known size can give."""
        style = self.style
        laid_out = (self.size, self.labels, self.columns, self.joint, style.title, style.text_size)
        return any((*laid_out, style.width, style.height)) or style.keys != Style().keys


def _of_its_kind(name: str, value: Any) -> Any:
    kind, expected = _KINDS[name]
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, kind) or (kind is Iterable and isinstance(value, str | bytes)):
        raise InputError(f"{name} must be {expected}; got {value!r:.60}.")
    return list(value) if kind is Iterable else value
