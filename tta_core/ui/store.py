"""Visitors' photos and runs: in memory only, under keys that nobody can guess, bounded in size and age.

It is only a cache. The browser keeps the files, and sends again whatever is forgotten here.
"""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import torch
from PIL import Image

from tta_core.inputs.limits import MEGABYTE
from tta_core.run.recipe import Attachment, Recipe
from tta_core.run.record import Run

KEPT_MINUTES = 30
MAX_BYTES = 600 * MEGABYTE
MAX_RUNS = 8
_OVERHEAD = MEGABYTE // 10


@dataclass
class Source:
    """A photo, and the runs that one visitor has of it."""

    image: Image.Image
    recipe: Recipe = field(default_factory=Recipe)  # the one that came with it
    stored: tuple[Run, ...] = ()  # those that came with it
    computed: tuple[Run, ...] = ()  # the newest first

    @property
    def runs(self) -> tuple[Run, ...]:
        return (*self.computed, *self.stored)

    def keep(self, run: Run) -> None:
        """Keeps its finished results, and the earlier runs that have any that it lacks."""
        run = replace(run, traces={name: trace for name, trace in run.traces.items() if trace.finished}, growth=None)
        self.computed = (run, *(each for each in self.computed if not _covers(run, each)))[:MAX_RUNS]


def _covers(new: Run, old: Run) -> bool:
    if not old.traces and old.recipe.views.views < new.recipe.views.views:  # it was on the way to the new one
        return (old.recipe.series_key, old.recipe.prompts_key, old.provenance) == (
            new.recipe.series_key,
            new.recipe.prompts_key,
            new.provenance,
        )
    costly = [name for name in old.traces if not old.recipe.methods[name].is_quick]
    return (
        new.embeddings is old.embeddings
        and len(new.repeats) >= len(old.repeats)
        and all(new.traces.get(name) is old.traces[name] for name in costly)
    )


Entry = Source | Attachment


def _parts(entry: Entry) -> dict[int, int]:
    """The bytes in each large object, by identity, since entries share them."""
    if isinstance(entry, Attachment):
        return {id(entry): len(entry.content)}
    records = [
        record
        for run in entry.runs
        for record in (run.embeddings, *run.traces.values(), *run.repeats, run.patches)
        if record
    ]
    tensors = [value for record in records for value in vars(record).values() if torch.is_tensor(value)]
    parts = {id(image): 4 * image.width * image.height for image in (entry.image, *(run.photo for run in entry.runs))}
    parts |= {id(extra): len(extra.content) for run in entry.runs for extra in run.recipe.extras}
    return parts | {tensor.data_ptr(): tensor.nbytes for tensor in tensors}


class Store:
    def __init__(self, max_bytes: int = MAX_BYTES, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_bytes, self._clock = max_bytes, clock
        self._entries: dict[str, tuple[Entry, float]] = {}  # least recently used first
        self._lock = threading.Lock()

    def put(self, key: str, entry: Entry) -> None:
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = entry, self._clock()
        self.tidy()

    def get(self, key: str) -> Entry | None:
        with self._lock:
            if key not in self._entries:
                return None
            entry, _ = self._entries.pop(key)
            self._entries[key] = entry, self._clock()
            return entry

    def drop(self, secrets: Iterable[str]) -> None:
        """Forgets each entry whose key begins with one of these."""
        starts = tuple(secrets)
        with self._lock:
            self._entries = {key: each for key, each in self._entries.items() if not key.startswith(starts)}

    def tidy(self) -> None:
        """Forget what is too old, then the least recently used until the rest fits."""
        with self._lock:
            size, counted = 0, set[int]()
            for rank, (key, (entry, used)) in enumerate(reversed(list(self._entries.items()))):
                parts = _parts(entry)
                size += _OVERHEAD + sum(parts[part] for part in parts.keys() - counted)
                counted |= parts.keys()
                if self._clock() - used > 60 * KEPT_MINUTES or (size > self._max_bytes and rank):
                    del self._entries[key]
