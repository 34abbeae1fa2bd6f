"""What `--method` names: a built-in method, or a class in a file or a module, with any settings after commas.

This is the only place that imports a user's code, so only the person who starts the process can name any.
"""

import hashlib
import importlib
import importlib.util
import re
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from tta_core.errors import InputError, MethodError, TTAError, first_line
from tta_core.methods.base import Method
from tta_core.methods.roster import FOR_EVALUATION
from tta_core.settings import NAMING

FORMS = "NAME, FILE.py:CLASS or MODULE:CLASS, with any ,SETTING=VALUE after it"


def method_from(text: str) -> str | Method:
    """A bare name stays a name."""
    where, *pairs = re.split(r",\s*(?=[\w-]+=)", text)
    source, colon, name = where.rpartition(":")
    if not colon and where.endswith(".py"):
        raise InputError(f"Name the method's class too, as in {where}:MyMethod.")
    if not (colon or pairs):
        return where
    kind = _class_in(source, name) if colon else type(FOR_EVALUATION[where])
    values = {key.replace("-", "_"): value for key, _, value in (pair.partition("=") for pair in pairs)}
    if unknown := values.keys() - {*kind.specs(), *NAMING}:
        raise InputError(
            f"{kind.label} has no setting {min(unknown)!r}. Choose from {', '.join([*kind.specs(), *NAMING])}."
        )
    return kind(**values)


def _class_in(source: str, name: str) -> type[Method]:
    try:
        module = _from_file(Path(source).resolve()) if source.endswith(".py") else _from_package(source)
    except TTAError:
        raise
    except Exception as error:  # whatever the user's code raises
        raise MethodError(f"Could not import {source}: {type(error).__name__}: {first_line(error)}") from error
    methods = {
        key: each
        for key, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, Method) and each is not Method
    }
    if name not in methods:
        raise MethodError(f"{source} has no Method called {name}. It has {', '.join(methods) or 'none'}.")
    return methods[name]


@cache
def _from_file(path: Path) -> ModuleType:
    """As Python runs a script, with its folder on the path, but last, so that it shadows no library."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    name = f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)  # a GPU's worker finds its classes there
    sys.path.append(str(path.parent))
    spec.loader.exec_module(module)
    return module


def _from_package(name: str) -> ModuleType:
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)
