"""Errors whose message is written for the user, and is shown without a traceback."""


class TTAError(Exception):
    """Base of every error that TTA Explorer raises on purpose."""


class InputError(TTAError, ValueError):
    """A file, class list or setting cannot be used."""


class ArgumentError(InputError, TypeError):
    """A function was called with an argument of the wrong kind, or one that it does not take."""


class MethodError(TTAError, RuntimeError):
    """A method's code has a mistake."""


class ExportError(TTAError, RuntimeError):
    """A figure could not be drawn."""


class ModelError(TTAError, RuntimeError):
    """The model could not be fetched, loaded or run."""


def first_line(error: Exception) -> str:
    """Of a library's error, for quoting in one of ours."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
