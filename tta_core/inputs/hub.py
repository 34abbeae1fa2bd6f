"""The conventions of Hugging Face's data sets: which columns hold what, and labels that are numbers with names."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

from tta_core.errors import InputError
from tta_core.inputs.class_lists import ClassList
from tta_core.inputs.matching import Matched, match_labels

_IMAGE_COLUMNS = ("image", "img", "jpg", "png", "webp")
_LABEL_COLUMNS = ("label", "labels", "fine_label", "class", "category", "cls")


def image_column(columns: Collection[str]) -> str:
    return _column(columns, _IMAGE_COLUMNS)


def label_column(columns: Collection[str]) -> str:
    return _column(columns, _LABEL_COLUMNS)


def _column(columns: Collection[str], usual: tuple[str, ...]) -> str:
    if found := [name for name in usual if name in columns]:
        return found[0]
    raise InputError(f"The data set has no column called {' or '.join(usual)}. It has {', '.join(map(str, columns))}.")


def matched_labels(
    labels: Mapping[str, Any], names: list[str] | None, listed: ClassList | None
) -> tuple[Matched, dict[str, str]]:
    """The classes, and each image's label as text. All of a data set's own `names` count, even with no image."""
    written = {image: _text(image, label, names) for image, label in labels.items()}
    if names and len(set(names)) < len(names):  # as ImageNet's two cranes: only the numbers tell them apart
        if listed is None:
            raise InputError("The data set has two classes of one name. List its classes, in order, with --classes.")
        return matched_labels(labels, None, listed)
    counted = set(written.values()) if listed else {*written.values(), *(names or ())}
    return match_labels(sorted(counted), listed, folder=None), written


def _text(image: str, label: Any, names: list[str] | None) -> str:
    if getattr(label, "ndim", None) == 0:
        label = label.item()
    if isinstance(label, str) and label.strip():
        return label
    if not isinstance(label, Integral) or int(label) < 0 or (names and int(label) >= len(names)):
        raise InputError(
            f"Image {image} has the label {label!r:.60}, which is no class's name or number. "
            "A test split often has no labels; use another."
        )
    return names[int(label)] if names else str(int(label))
