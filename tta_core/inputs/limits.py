"""The largest inputs accepted, and the one place that opens a user's file."""

import json
from os import PathLike
from pathlib import Path

from tta_core.errors import InputError

MEGABYTE = 1_000_000
MAX_IMAGE_BYTES = 100 * MEGABYTE
MAX_IMAGE_PIXELS = 220_000_000
MAX_CLASS_FILE_BYTES = 10 * MEGABYTE
MAX_SOURCE_BYTES = 2 * MEGABYTE  # of Python or YAML, whose parsers take far more time and memory
MAX_NAME_LENGTH = 2000
MAX_LABEL_FILE_BYTES = 100 * MEGABYTE
MAX_CLASSES = 25_000
MAX_ENSEMBLE_CLASSES = 1000
MAX_PROMPT_BYTES = 320 * MEGABYTE  # a CoOp checkpoint carries its classes' tokens: 1,000 × 77 × 1,024 floats at most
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


def decode_text(content: bytes, name: str) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
