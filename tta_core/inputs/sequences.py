"""A data set in Python: any sequence of (image, label), as torchvision's are, or of dicts, as Hugging Face's are."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Protocol, runtime_checkable

import numpy as np
from PIL import Image

from tta_core.errors import InputError, first_line
from tta_core.inputs.class_lists import ClassSource, load_class_list
from tta_core.inputs.datasets import Dataset, checksum_of
from tta_core.inputs.hub import image_column, label_column, matched_labels
from tta_core.inputs.images import at_working_size, decode_image, load_image
from tta_core.progress import OnProgress, Progress


@runtime_checkable
class Items(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class LabelledSequence(Dataset):
    """An image is named by its index."""

    KIND = "sequence"

    items: Items = field(default=(), repr=False)
    checksums: Mapping[str, str] = field(default_factory=dict, repr=False)
    _one_reader: threading.Lock = field(default_factory=threading.Lock, repr=False)  # it may share an open file

    def photo(self, image: str) -> tuple[Image.Image, str]:
        with self._one_reader:
            photo = _picture(_pair(self.items, int(image))[0], image)
        if (checksum := checksum_of(photo.tobytes())) != self.checksums.get(image):
            raise InputError(f"Item {image} is not the same each time that it is read. Remove any random transform.")
        return at_working_size(photo), checksum

    def checksum(self, image: str) -> str | None:
        return self.checksums.get(image)


def read_sequence(items: Items, classes: ClassSource | None, on_progress: OnProgress) -> LabelledSequence:
    """Reads every item once, since nothing else gives its label, or tells it from another data set's."""
    if isinstance(items, Mapping):
        raise InputError(f"Give one split of the data set, such as data[{next(iter(items), 'test')!r}].")
    if not (hasattr(items, "__len__") and hasattr(items, "__getitem__") and len(items)):
        raise InputError("The data must be a path, or a sequence of (image, label) that is not empty.")
    labels, checksums = {}, {}
    for index in range(len(items)):
        on_progress(Progress("Reading the labels", index, len(items)))
        image, labels[str(index)] = _pair(items, index)
        _check_kind(image)
        try:
            checksums[str(index)] = checksum_of(_picture(image, str(index)).tobytes())
        except InputError:
            continue  # the evaluation lists it as unreadable
    listed = None if classes is None else load_class_list(classes)
    matched, written = matched_labels(labels, _declared_names(items), listed)
    images = {image: matched.index[label] for image, label in written.items()}
    return LabelledSequence(None, matched.by, matched.classes, images, written, items, checksums)


def _pair(items: Items, index: int) -> tuple[Any, Any]:
    try:
        item = items[index]
    except Exception as error:  # the data set's own code
        raise InputError(f"Item {index} of the data set cannot be read: {first_line(error)}") from error
    if isinstance(item, Mapping):
        return item[image_column(item)], item[label_column(item)]
    if not (isinstance(item, tuple | list) and len(item) == 2):
        raise InputError(f"Item {index} of the data set is not a pair of an image and a label.")
    return item[0], item[1]


def _check_kind(image: object) -> None:
    """Floats may have been normalised, and nothing says how."""
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] in ((), (3,), (4,)):
        return
    if not isinstance(image, Image.Image | str | PathLike | bytes):
        raise InputError(
            f"An image must be a PIL image, a path, a file's bytes or an H × W × 3 array of uint8; got a "
            f"{type(image).__name__}. Leave out the data set's transform: the views are cut from the whole photo."
        )


def _picture(image: Any, name: str) -> Image.Image:
    if isinstance(image, bytes):
        return decode_image(image, f"Item {name}")
    try:
        return load_image(Image.fromarray(image) if isinstance(image, np.ndarray) else image)
    except OSError as error:  # Pillow decodes an opened file only now
        raise InputError(f"Item {name} is a damaged image: {first_line(error)}") from error


def _declared_names(items: Any) -> list[str] | None:
    """What its numbers stand for, as Hugging Face's and torchvision's data sets say it."""
    if isinstance(features := getattr(items, "features", None), Mapping):
        return getattr(features[label_column(features)], "names", None)
    if hasattr(items, "indices") and hasattr(items, "dataset"):  # torch's Subset
        return _declared_names(items.dataset)
    if getattr(items, "target_transform", None):  # its numbers no longer follow its names
        return None
    names = getattr(items, "wnids", None) or getattr(items, "classes", None)
    return list(names) if isinstance(names, list | tuple) and all(isinstance(x, str) for x in names) else None
