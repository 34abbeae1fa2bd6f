"""Class embeddings on disk, so that a class list is encoded once. A cache that fails only costs time."""

import hashlib
import json
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from tta_core import storage
from tta_core.inputs.limits import MEGABYTE

if TYPE_CHECKING:
    from tta_core.model.clip import Model

CACHE_VERSION = 2
MAX_CACHE_BYTES = 512 * MEGABYTE


def cache_folder() -> Path:
    return storage.cache_folder() / "classes"


def _path(model: "Model", texts: Sequence[str]) -> Path:
    key = json.dumps([CACHE_VERSION, model.name, model.text_checksum, list(texts)])
    return cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()}.safetensors"


def _checksum(embeddings: Tensor) -> Tensor:
    """safetensors checks only a file's length, and a crash or a failing disk can leave zeros in it."""
    layout = zlib.crc32(f"{embeddings.dtype} {list(embeddings.shape)}".encode())
    return torch.tensor(zlib.crc32(embeddings.contiguous().view(torch.uint8).numpy().data, layout))


def recall(model: "Model", texts: Sequence[str]) -> Tensor | None:
    path = _path(model, texts)
    try:
        stored = safetensors.torch.load(path.read_bytes())
        embeddings, checksum = stored["embeddings"], stored["checksum"]
    except (OSError, SafetensorError, KeyError):
        return None
    if not torch.equal(checksum, _checksum(embeddings)):
        return None
    with suppress(OSError):
        os.utime(path)
    return embeddings


def remember(model: "Model", texts: Sequence[str], embeddings: Tensor) -> None:
    """Store them, and drop the lists unused for longest once the cache is full."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        stored = {"embeddings": embeddings.contiguous(), "checksum": _checksum(embeddings)}
        storage.write_atomically(_path(model, texts), safetensors.torch.save(stored))
        size = 0
        for path in sorted(cache_folder().glob("*.safetensors"), key=lambda path: -path.stat().st_mtime):
            size += path.stat().st_size
            if size > MAX_CACHE_BYTES:
                path.unlink()
