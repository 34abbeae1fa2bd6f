"""A setting's default, range and help stand once, and feed the controls, the flags and the validation."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from tta_core.arguments import checked
from tta_core.errors import ArgumentError, InputError

Value = int | float | str
NAMING = ("name", "label")  # the two fields of a method that are not settings
SWITCH = {"off": "Off", "on": "On"}


@dataclass(frozen=True)
class Spec:
    default: Value
    label: str
    help: str
    symbol: str = ""
    limits: tuple[float, float] | None = None
    stops: tuple[float, ...] = ()  # where a slider rests; any value within the limits can be typed
    choices: Mapping[str, str] | None = None  # value → label

    @property
    def is_number(self) -> bool:
        return not isinstance(self.default, str | bool)

    def check(self, value: object) -> Value:
        """The value as its default's type. Any may come as text, from a form or a flag."""
        name = f"{self.label} ({self.symbol})" if self.symbol else self.label
        read = self._number(name, value) if self.is_number else value
        text = self.show(read) if isinstance(read, Value) else str(read)
        if self.choices and text not in self.choices:
            raise InputError(f"{name} must be one of {', '.join(self.choices)}; got {value!r}.")
        if isinstance(self.default, bool):
            return text == "on"
        return read if self.is_number else text  # type: ignore[return-value]

    def _number(self, name: str, value: object) -> int | float:
        whole = isinstance(self.default, int)
        convert = int if whole else _real
        low, high = self.limits or (-math.inf, math.inf)
        if isinstance(value, (str, Integral if whole else Real)) and not isinstance(value, bool):
            with suppress(ValueError, ArithmeticError):
                if low <= (number := convert(value)) <= high and math.isfinite(number):  # type: ignore[arg-type]
                    return number
        kind = "a whole number" if whole else "a number"
        within = f" from {low:.10g} to {high:.10g}" if self.limits else ""
        raise InputError(f"{name} must be {kind}{within}; got {value!r}.")

    def show(self, value: Value) -> str:
        """The shortest text that `check` reads back as the same value."""
        if isinstance(value, bool):
            return "on" if value else "off"
        if not isinstance(value, float):
            return str(value)
        plain, fraction = format(Decimal(repr(float(value))).normalize(), "f"), f"{value * 255:g}/255"
        return fraction if _real(fraction) == value and len(fraction) + 4 < len(plain) else plain

    def stated(self, value: Value) -> str:
        """For a caption or a label: “λ = 4”, “steps 10”."""
        if self.symbol:
            return f"{self.symbol} = {self.show(value)}"
        first, space, rest = self.label.partition(" ")
        return f"{first.lower() if first.istitle() else first}{space}{rest} {self.show(value)}"


def whole_number(label: str, value: object, last: int) -> int:
    return int(Spec(0, label, "", limits=(0, last)).check(value))


def _real(value: str | float) -> float:
    """Also reads a fraction, since pixel bounds are written as 1/255."""
    numerator, slash, denominator = str(value).partition("/")
    return float(numerator) / float(denominator) if slash else float(value)


@checked
def setting(
    default: Value,
    label: str,
    help: str = "",
    *,
    symbol: str = "",
    limits: tuple[float, float] | None = None,
    stops: Iterable[float] = (),
    choices: Mapping[str, str] | Iterable[Value] | None = None,
) -> Any:
    """A dataclass field that carries its `Spec`."""
    spec = Spec(default, label, help, symbol, limits, tuple(stops))
    if choices is not None and not isinstance(choices, Mapping):
        choices = {spec.show(each): spec.show(each) for each in choices}
    return field(default=default, metadata={"spec": replace(spec, choices=choices)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of settings that checks itself when it is made."""

    PRESETS: ClassVar[Mapping[str, Mapping[str, Value]]] = {}  # name → the values that it sets

    def __new__(cls, *unnamed: object, **values: object) -> Self:
        """Comes before the dataclass's own `__init__`, whose error would not say which settings there are."""
        if unnamed or (unknown := values.keys() - {each.name for each in fields(cls)}):
            problem = "takes its settings by name" if unnamed else f"has no setting {min(unknown)!r}"
            raise ArgumentError(f"{cls.__name__} {problem}. It has {', '.join(cls.specs()) or 'none'}.")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.check(getattr(self, name)))

    @classmethod
    @cache
    def specs(cls) -> dict[str, Spec]:
        return {each.name: _spec_of(each) for each in fields(cls) if each.name not in NAMING}

    @classmethod
    def shared(cls, name: str) -> Any:
        """One of these settings, as a field of another group."""
        return setting(**vars(cls.specs()[name]))

    def flat(self) -> dict[str, Value]:
        return {name: getattr(self, name) for name in self.specs()}

    def stated(self) -> list[str]:
        return [spec.stated(getattr(self, name)) for name, spec in self.specs().items()]


def _spec_of(each: Field[Any]) -> Spec:
    """A field with a plain default is a setting too."""
    spec: Spec = each.metadata.get("spec") or Spec(each.default, each.name.replace("_", " ").capitalize(), "")  # type: ignore[arg-type]
    if not isinstance(spec.default, Value):
        raise InputError(f"The setting {each.name} needs a default that is a number, text, True or False.")
    if isinstance(spec.default, bool):
        return replace(spec, choices=SWITCH)
    return replace(spec, default=float(spec.default)) if each.type in (float, "float") else spec
