"""Classes, and the prompts made from them. A class is its index, never its name."""

import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Final, Literal

from tta_core.errors import InputError

IMAGENET: Final = "imagenet"
Classes = Literal["imagenet"] | tuple[str, ...]
_PREVIEWED = 5


def as_classes(names: Sequence[str]) -> Classes:
    return IMAGENET if len(names) == 1000 and tuple(names) == class_names(IMAGENET) else tuple(names)


def class_names(classes: Classes) -> tuple[str, ...]:
    if classes != IMAGENET:
        return classes
    from open_clip import IMAGENET_CLASSNAMES  # a second to import, and stored runs hold their own names

    return tuple(IMAGENET_CLASSNAMES)


def preview(classes: Classes) -> str:
    """The count and the first names, by which a user can tell that a list was read as they meant it."""
    names = class_names(classes)
    shown = ", ".join(f"“{name[:60]}”".replace("_", " ") for name in names[:_PREVIEWED])
    return f"{len(names):,} classes: {shown}" + (", …" if len(names) > _PREVIEWED else "")


def spoken(name: str) -> str:
    """Names that are the same here give CLIP the same prompt."""
    return unicodedata.normalize("NFC", " ".join(name.replace("_", " ").split())).casefold()


def index_of(name: str, names: Sequence[str]) -> int:
    """Spaces matter only where they must, so that SeaLake, as its list spells it, finds Sea Lake."""
    known = list(map(spoken, names))
    for wanted, among in (spoken(name), known), (spoken(name).replace(" ", ""), [n.replace(" ", "") for n in known]):
        if wanted in among:
            return among.index(wanted)
    near = "".join(f" Did you mean “{each}”?" for each in get_close_matches(spoken(name)[:100], known, 1))
    raise InputError(f"“{name[:60]}” is not one of the classes.{near}")


def ensemble_templates() -> list[str]:
    from open_clip import OPENAI_IMAGENET_TEMPLATES

    return [template("{}") for template in OPENAI_IMAGENET_TEMPLATES]


def prompts(names: Sequence[str], template: str) -> tuple[str, ...]:
    return tuple(template.replace("{}", name.replace("_", " ")) for name in names)
