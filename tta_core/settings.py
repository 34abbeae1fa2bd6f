"""A setting's default, range and help stand once, and feed the controls, the flags and the validation."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, ClassVar

from tta_core.errors import InputError

Value = int | float | str


@dataclass(frozen=True)
class Spec:
    default: Value
    label: str
    help: str
    symbol: str = ""
    limits: tuple[float, float] | None = None
    stops: tuple[float, ...] = ()  # where a slider rests; any value within the limits can be typed
    choices: Mapping[str, str] | None = None  # value → label

    def check(self, value: object) -> Value:
        """The value as this setting's type. Numbers may come as text, from a form or a flag."""
        name = f"{self.label} ({self.symbol})" if self.symbol else self.label
        if self.limits is None:
            if isinstance(value, bool) and self.choices and "on" in self.choices:
                return "on" if value else "off"
            if self.choices and value not in list(self.choices):
                raise InputError(f"{name} must be one of {', '.join(self.choices)}; got {value!r}.")
            return str(value)
        whole = isinstance(self.default, int)
        convert = int if whole else _real
        low, high = self.limits
        if isinstance(value, (str, Integral if whole else Real)) and not isinstance(value, bool):
            with suppress(ValueError, ArithmeticError):
                if low <= (number := convert(value)) <= high:  # type: ignore[arg-type]
                    return number
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} from {low:.10g} to {high:.10g}; got {value!r}.")

    def show(self, value: Value) -> str:
        """The shortest text that `check` reads back as the same value."""
        if not isinstance(value, float):
            return str(value)
        plain = format(Decimal(repr(value)).normalize(), "f")
        return min(
            (text for text in (plain, f"{value * 255:g}/255") if _real(text) == value),
            key=lambda text: len(text) + 4 * ("/" in text),
        )


def _real(value: str | float) -> float:
    """Also reads a fraction, since pixel bounds are written as 1/255."""
    numerator, slash, denominator = str(value).partition("/")
    return float(numerator) / float(denominator) if slash else float(value)


def setting(default: Value, label: str, help: str, **details: Any) -> Any:
    """A dataclass field that carries its `Spec`."""
    return field(default=default, metadata={"spec": Spec(default, label, help, **details)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of settings that checks itself when it is made."""

    PRESETS: ClassVar[Mapping[str, Mapping[str, Value]]] = {}  # name → the values that it sets

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.check(getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {each.name: each.metadata["spec"] for each in fields(cls)}
