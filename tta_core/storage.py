"""Writing files so that a reader never sees half of one."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path

from platformdirs import user_cache_path

from tta_core.errors import InputError


def cache_folder() -> Path:
    return Path(os.environ.get("TTA_EXPLORER_CACHE") or user_cache_path("tta-explorer"))


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace the file in one step. If anything fails, what was there before stays.

    As with an ordinary write, a link is followed and the file keeps its permissions.
    """
    parts = [content] if isinstance(content, bytes) else content
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(b"".join(parts))
        return
    path = Path(os.path.realpath(path))
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o666 if mode is None else mode)) as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())  # else a power cut can leave the new name on a file of zeros
        if mode is not None:
            draft.chmod(mode)  # the umask may have narrowed it
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def write_errors(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def write_for_user(path: str | PathLike[str], content: bytes | Iterable[bytes]) -> None:
    with write_errors(path):
        write_atomically(Path(path), content)
