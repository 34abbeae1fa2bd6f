"""Checks a public function's arguments against its annotations, so that a wrong one is named before any work."""

import inspect
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from types import UnionType
from typing import Any, Protocol, Union, get_args, get_origin, runtime_checkable

from tta_core.errors import ArgumentError

_WORDS = {  # by the type's name, so that none has to be imported
    "NoneType": "None",
    "bool": "True or False",
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "PathLike": "a path",
    "Callable": "a function",
    "Image": "a PIL image",
    "Tensor": "a tensor",
    "device": "a torch.device",
    "Items": "a sequence of (image, label)",
    "_Model": "a model from load_model",
    "_Array": "a tensor or an array of numbers",
}
_BRIEF = reprlib.Repr()
_BRIEF.maxother = _BRIEF.maxstring = 60


@runtime_checkable
class _Model(Protocol):
    """Annotations name `Model` in quotes, because it is slow to import."""

    def encode_images(self, pixels: Any) -> Any: ...


class _Array:
    """Stands for `Tensor | ArrayLike`, which NumPy spells as half a dozen private types."""


def checked[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A `**settings` parameter is left to the function, whose settings know their own ranges."""
    signature, names = inspect.signature(function), {**inspect.unwrap(function).__globals__, "Model": _Model}
    hints = {
        name: eval(each.annotation, names) if isinstance(each.annotation, str) else each.annotation
        for name, each in signature.parameters.items()
        if each.annotation is not each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }

    @wraps(function)
    def checking(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise ArgumentError(f"{function.__name__}: {error}. It takes {_outline(signature)}.") from None
        for name, value in given.items():
            check_argument(name, value, hints.get(name, Any))
        return function(*args, **kwargs)

    return checking


def check_argument(name: str, value: object, hint: Any) -> None:
    if not _fits(value, hint):
        raise ArgumentError(f"{name} must be {_in_words(hint)}; got {_BRIEF.repr(value)}.")


def _outline(signature: inspect.Signature) -> str:
    parameters = [each.replace(annotation=each.empty, default=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature([each for each in parameters if each.name not in ("self", "cls")]))


def _options(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) not in (Union, UnionType):
        return (hint,)
    options = get_args(hint)
    return (_Array,) if any(getattr(each, "__name__", "") == "Tensor" for each in options) else options


def _fits(value: Any, hint: Any) -> bool:
    return any(_fits_one(value, option) for option in _options(hint))


def _fits_one(value: Any, hint: Any) -> bool:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Any:
        return True
    if kind is _Array:
        return _is_array(value)
    if kind in (bool, int, float):
        number = value.item() if getattr(value, "shape", None) in ((), (1,)) else value  # NumPy's or torch's
        return isinstance(number, Real if kind is float else Integral) and (kind is not bool or number in (0, 1))
    if kind is type:
        return isinstance(value, type) and issubclass(value, parts[0])
    if not (parts and issubclass(kind, Iterable)):
        return isinstance(value, kind)
    if issubclass(kind, Mapping):
        return isinstance(value, Mapping) and all(_fits(k, parts[0]) and _fits(v, parts[1]) for k, v in value.items())
    value = value.tolist() if hasattr(value, "tolist") else value  # an array, a tensor or a column
    if isinstance(value, list | tuple | set):
        has_length = kind is not tuple or ... in parts or len(value) == len(parts)
        return has_length and all(_fits(each, parts[0]) for each in value)
    # Looking inside anything else could use it up. Text is iterable too, but is never meant as its letters.
    is_iterable = isinstance(value, {Iterable: Iterable, list: list}.get(kind, Collection))
    return is_iterable and not isinstance(value, str | bytes)


def _is_array(value: object) -> bool:
    import torch

    try:
        torch.as_tensor(value)
    except (TypeError, ValueError, RuntimeError):
        return False
    return True


def _in_words(hint: Any) -> str:
    options = _options(hint)
    is_path = any(get_origin(each) is PathLike for each in options)
    *others, last = dict.fromkeys(_one_in_words(each) for each in options if not (is_path and each is str))
    return f"{', '.join(others)} or {last}" if others else last


def _one_in_words(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is type:
        return _one_in_words(parts[0])
    if kind.__name__ in _WORDS:
        return _WORDS[kind.__name__]
    if not parts:
        return f"{'an' if kind.__name__[0] in 'AEIOU' or kind.__name__[:2] == 'MT' else 'a'} {kind.__name__}"
    whole, each = ("a dict", parts[1]) if issubclass(kind, Mapping) else ("a list", parts[0])
    if kind is tuple and ... not in parts:
        whole = f"a tuple of {len(parts)}"
    return whole if each is Any else f"{whole} (each {_in_words(each)})"
