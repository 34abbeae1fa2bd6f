"""A folder of a user's own embeddings and labels, as .npy files. The views are read an image at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tta_core.errors import InputError, first_line
from tta_core.inputs.class_lists import exact_names
from tta_core.inputs.classes import as_classes
from tta_core.inputs.datasets import Dataset
from tta_core.inputs.limits import MAX_CLASS_FILE_BYTES, decode_text, read_file

VIEWS, CLASSES, LABELS = "view_embeddings.npy", "class_embeddings.npy", "labels.npy"
NAMES, SCALE = "class_names.txt", "logit_scale.npy"  # these two may be left out


@dataclass(frozen=True, eq=False)
class LabelledEmbeddings(Dataset):
    """An image is named by its index."""

    KIND = "embeddings"

    root: Path
    class_embeddings: NDArray[np.float32] = field(kw_only=True, repr=False)
    logit_scale: float = field(kw_only=True)
    view_count: int = field(kw_only=True)
    mapped: Callable[[], NDArray[Any]] = field(kw_only=True, repr=False)

    def views(self, image: str) -> NDArray[np.float32]:
        """The file is mapped anew each time, or every page that was read would stay in this process's memory."""
        try:
            return np.array(self.mapped()[int(image)], dtype=np.float32, ndmin=2)
        except (OSError, ValueError) as error:
            raise InputError(f"{VIEWS} can no longer be read: {first_line(error)}") from error

    def content(self, image: str) -> bytes:
        return self.views(image).tobytes()


def read_embeddings(folder: Path) -> LabelledEmbeddings:
    views, classes, labels = (_array(folder / name) for name in (VIEWS, CLASSES, LABELS))
    if views.ndim not in (2, 3) or classes.ndim != 2 or views.shape[-1] != classes.shape[1] or not views.size:
        raise InputError(f"{VIEWS} must be images × N × D, and {CLASSES} K × D; got {views.shape} and {classes.shape}.")
    if labels.shape != (len(views),) or labels.dtype.kind == "f" or labels.min() < 0 or labels.max() >= len(classes):
        raise InputError(f"{LABELS} must hold {len(views):,} whole numbers from 0 to {len(classes) - 1}.")
    scale = _array(folder / SCALE) if (folder / SCALE).exists() else np.array(100)
    if scale.size != 1:
        raise InputError(f"{SCALE} must hold one number.")
    names = [f"class {index}" for index in range(len(classes))]
    if (folder / NAMES).exists():
        names = decode_text(read_file(folder / NAMES, MAX_CLASS_FILE_BYTES), NAMES).splitlines()
    if len(kept := exact_names(names)) != len(classes):
        raise InputError(f"{NAMES} has {len(kept):,} names for {len(classes):,} class embeddings.")
    order: Literal["C", "F"] = "F" if np.isfortran(views) else "C"
    return LabelledEmbeddings(
        folder.resolve(),
        LABELS,
        as_classes(kept),
        {str(index): label for index, label in enumerate(labels.tolist())},
        class_embeddings=np.array(classes, dtype=np.float32),
        logit_scale=float(scale.item()),
        view_count=views.shape[1] if views.ndim == 3 else 1,
        mapped=lambda: np.memmap(views.filename, views.dtype, "r", views.offset, views.shape, order),
    )


def _array(path: Path) -> Any:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path.name} cannot be read as an array: {first_line(error)}") from error
    if array.dtype.kind not in "fiu":
        raise InputError(f"{path.name} must hold numbers.")
    return array
