"""Visitors' photos and runs: in memory only, under tokens that nobody can guess, bounded in size and age."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import torch
from PIL import Image

from tta_core.errors import InputError
from tta_core.inputs.limits import MEGABYTE
from tta_core.run.device_work import FirstLook
from tta_core.run.recipe import Attachment, Recipe
from tta_core.run.record import Run

KEPT_MINUTES = 30
MAX_BYTES = 600 * MEGABYTE
_OVERHEAD = MEGABYTE // 10


@dataclass(frozen=True)
class Order:
    slot: str
    model: str
    recipe: Recipe
    methods: tuple[str, ...]
    earlier: Run | None = None


@dataclass
class Source:
    """A photo, its latest runs, and the work asked for. All of a photo's tickets share one dict of runs."""

    image: Image.Image
    runs: dict[str, Run] = field(default_factory=dict)  # at the visitor's "own" settings, and at the "papers'"
    key: str = field(default_factory=secrets.token_hex)  # the same for all of a photo's tickets
    order: Order | None = None  # None once the work is done or cancelled
    look: FirstLook | None = None  # while the work is under way


Entry = TypeVar("Entry", Source, Attachment)


def _parts(entry: Source | Attachment) -> dict[int, int]:
    """The bytes in each large object, by identity, since entries share them."""
    if isinstance(entry, Attachment):
        return {id(entry): len(entry.content)}
    runs = list(entry.runs.values())
    records = [record for run in runs for record in (run.embeddings, *run.traces.values(), *run.repeats)]
    tensors = [value for record in records for value in vars(record).values() if torch.is_tensor(value)]
    parts = {id(image): 4 * image.width * image.height for image in (entry.image, *(run.photo for run in runs))}
    parts |= {id(extra): len(extra.content) for run in runs for extra in run.recipe.extras}
    return parts | {tensor.data_ptr(): tensor.nbytes for tensor in tensors}


class Store:
    def __init__(self, max_bytes: int = MAX_BYTES, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_bytes, self._clock = max_bytes, clock
        self._entries: dict[str, tuple[Source | Attachment, float]] = {}  # least recently used first
        self._lock = threading.Lock()

    def add(self, entry: Source | Attachment) -> str:
        token = secrets.token_urlsafe(16)
        with self._lock:
            self._entries[token] = entry, self._clock()
        self.tidy()
        return token

    def get(self, token: str, kind: type[Entry]) -> Entry:
        with self._lock:
            entry, _ = self._entries.get(token, (None, 0))
            if not isinstance(entry, kind):
                raise InputError(
                    f"This {'photo' if kind is Source else 'file'} is no longer on the server. Upload it again."
                )
            del self._entries[token]
            self._entries[token] = entry, self._clock()
            return entry

    def tidy(self) -> None:
        """Forget what is too old, then the least recently used until the rest fits."""
        with self._lock:
            size, counted = 0, set[int]()
            for rank, (token, (entry, used)) in enumerate(reversed(list(self._entries.items()))):
                parts = _parts(entry)
                size += _OVERHEAD + sum(parts[key] for key in parts.keys() - counted)
                counted |= parts.keys()
                if self._clock() - used > 60 * KEPT_MINUTES or (size > self._max_bytes and rank):
                    del self._entries[token]
