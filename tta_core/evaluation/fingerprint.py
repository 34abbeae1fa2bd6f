"""Tells whether a user's method has been edited, so that an evaluation never mixes two versions of it."""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType

_CONSTANTS = (int, float, str, bytes, type(None))


def fingerprint(kind: type) -> str:
    """Of its compiled code, with the functions and constants of its own module that it names.

    A notebook's class has no source file, and a script's file also holds what is no part of the method.
    """
    own = [each for each in kind.__mro__ if each.__module__.partition(".")[0] not in ("tta_core", "builtins")]
    members = [value for each in own for name, value in vars(each).items() if _is_written(name)]
    parts = _parts(tuple(members), {each.__module__ for each in own}, set())
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def _is_written(name: str) -> bool:
    return not name.startswith("__") and name not in ("label", "summary")


def _parts(value: object, modules: set[str], seen: set[int]) -> Iterator[object]:
    if isinstance(value, _CONSTANTS):
        yield value
        return
    if id(value) in seen:
        return
    inner: list[object] = []
    if isinstance(value, tuple | list):
        inner = list(value)
    elif isinstance(value, dict):
        inner = [*value, *value.values()]
    elif isinstance(value, CodeType):
        inner = [value.co_code, *value.co_names, *value.co_consts]
    elif isinstance(value, property):
        inner = [value.fget]
    elif hasattr(value, "__wrapped__"):  # a static method, or a function under torch.no_grad
        inner = [value.__wrapped__]
    elif isinstance(value, FunctionType) and value.__module__ in modules:
        inner = [value.__code__, value.__defaults__, *map(value.__globals__.get, _names(value.__code__))]
    seen = seen | {id(value)}
    for each in inner:
        yield from _parts(each, modules, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
