"""Visitors' photos and runs: in memory only, under tokens that nobody can guess, bounded in size and age."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from PIL import Image

from tta_core.errors import InputError
from tta_core.inputs.limits import MEGABYTE
from tta_core.run.recipe import Recipe
from tta_core.run.record import Run

KEPT_MINUTES = 30
MAX_BYTES = 1000 * MEGABYTE


@dataclass
class Source:
    """A photo, the run on it so far, and the work asked for."""

    image: Image.Image
    run: Run | None = None
    wanted: tuple[Recipe, tuple[str, ...]] | None = None  # None once the work is done or cancelled

    @property
    def size(self) -> int:
        size = 4 * self.image.width * self.image.height + MEGABYTE // 10
        records = [self.run.embeddings, *self.run.traces.values()] if self.run else []
        return size + sum(value.nbytes for each in records for value in vars(each).values() if torch.is_tensor(value))


class Store:
    def __init__(self, max_bytes: int = MAX_BYTES, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_bytes, self._clock = max_bytes, clock
        self._entries: dict[str, tuple[Source, float]] = {}  # least recently used first
        self._lock = threading.Lock()

    def add(self, source: Source) -> str:
        token = secrets.token_urlsafe(16)
        with self._lock:
            self._entries[token] = source, self._clock()
        self.tidy()
        return token

    def get(self, token: str) -> Source:
        with self._lock:
            if token not in self._entries:
                raise InputError("This photo is no longer on the server. Upload it again.")
            source, _ = self._entries.pop(token)
            self._entries[token] = source, self._clock()
            return source

    def tidy(self) -> None:
        """Forget what is too old, then the least recently used until the rest fits."""
        with self._lock:
            size = 0
            for age_rank, (token, (source, used)) in enumerate(reversed(list(self._entries.items()))):
                size += source.size
                if self._clock() - used > 60 * KEPT_MINUTES or (size > self._max_bytes and age_rank):
                    del self._entries[token]
