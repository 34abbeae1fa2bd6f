"""Writing files so that a reader never sees half of one."""

import secrets
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step. If anything fails, what was there before stays."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
