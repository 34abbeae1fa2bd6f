"""Writing files so that a reader never sees half of one."""

import secrets
from os import PathLike
from pathlib import Path

from tta_core.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step. If anything fails, what was there before stays."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_for_user(path: str | PathLike[str], content: bytes) -> None:
    try:
        write_atomically(Path(path), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
