"""How visitors share the server: a queue for the one model, and a limit on heavy requests at once."""

import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager

from tta_core.errors import TTAError
from tta_core.progress import Progress

MAX_WAITING = 16


class JobQueue:
    """First come, first served, and of bounded length."""

    def __init__(self) -> None:
        self._people: list[object] = []
        self._moved = threading.Condition()

    @contextmanager
    def place(self) -> Iterator[Generator[Progress, None, None]]:
        """Holds a place until the block ends. Its value yields the position until it is this visitor's turn."""
        person = object()
        with self._moved:
            if len(self._people) > MAX_WAITING:
                raise TTAError(f"The server is busy, with {MAX_WAITING} runs waiting. Try again in a minute.")
            self._people.append(person)
        try:
            yield self._waiting(person)
        finally:
            with self._moved:
                self._people.remove(person)
                self._moved.notify_all()

    def _waiting(self, person: object) -> Generator[Progress, None, None]:
        while ahead := self._people.index(person):
            yield Progress(f"Waiting for the model, with {ahead} ahead of you")
            with self._moved:
                self._moved.wait_for(lambda: self._people[0] is person, timeout=0.5)


class Turnstile:
    """Lets only a few requests do something heavy at once."""

    def __init__(self, count: int, patience: float) -> None:
        self._slots, self._patience = threading.Semaphore(count), patience
        self._inside: dict[str, object] = {}

    @contextmanager
    def for_one(self, visitor: str) -> Iterator[None]:
        """So that no one visitor can take every place."""
        if self._inside.setdefault(visitor, mine := object()) is not mine:
            raise TTAError("Your last export is still being made. Try again when it is done.")
        try:
            with self:
                yield
        finally:
            del self._inside[visitor]

    def __enter__(self) -> None:
        if not self._slots.acquire(timeout=self._patience):
            raise TTAError("The server is busy. Try again in a moment.")

    def __exit__(self, *error: object) -> None:
        self._slots.release()
