"""The largest inputs accepted, and the one place that opens a user's file."""

from os import PathLike
from pathlib import Path

from tta_core.errors import InputError

MEGABYTE = 1_000_000
MAX_IMAGE_BYTES = 100 * MEGABYTE
MAX_IMAGE_PIXELS = 220_000_000
MAX_CLASS_FILE_BYTES = 10 * MEGABYTE
MAX_CLASSES = 25_000
MAX_ENSEMBLE_CLASSES = 1000
MAX_PROMPT_BYTES = 100 * MEGABYTE  # a CoOp checkpoint for ImageNet carries some 70 MB beside its prompt
MAX_RUN_BYTES = 512 * MEGABYTE  # unpacked

FilePath = str | PathLike[str]


def too_large(name: str, limit: int) -> InputError:
    return InputError(f"{name} is larger than the limit of {limit // MEGABYTE} MB.")


def read_file(path: FilePath, limit: int) -> bytes:
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path.name or path}: {error.strerror}.") from error
    if len(content) > limit:
        raise too_large(path.name, limit)
    if not content:
        raise InputError(f"{path.name} is empty.")
    return content
