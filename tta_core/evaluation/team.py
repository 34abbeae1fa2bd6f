"""The processes that `torchrun` starts for one evaluation. They share a disk, and meet only between its stages."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

from tta_core.errors import ModelError, TTAError, first_line
from tta_core.model.device import Device

_PATIENCE = timedelta(days=20)  # one process may wait for another's whole part


def is_shared() -> bool:
    return distributed.is_available() and distributed.is_torchelastic_launched() and os.environ["WORLD_SIZE"] != "1"


def is_leader() -> bool:
    return not is_shared() or os.environ["RANK"] == "0"


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    group: Any = None

    @classmethod
    def joined(cls) -> "Team":
        if not is_shared():
            return cls()
        with _lost_contact():
            if not distributed.is_initialized():
                distributed.init_process_group("gloo", timeout=_PATIENCE)
            group = distributed.new_group(backend="gloo", timeout=_PATIENCE)  # the caller's own may be NCCL's
        return cls(distributed.get_rank(), distributed.get_world_size(), group)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def part[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def device(self, asked: Device) -> Device:
        """Each takes a GPU of its own."""
        if self.size > 1 and str(asked) in ("None", "auto", "cuda") and torch.cuda.is_available():
            return f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
        return asked

    def gathered(self, value: Any) -> list[Any]:
        """Everyone's value, the leader's first."""
        values = [value] * self.size
        if self.size > 1:
            with _lost_contact():
                distributed.all_gather_object(values, value, self.group)
        return values

    @contextmanager
    def stage(self) -> Iterator[None]:
        """At its end all wait for each other, and one's error is everyone's."""
        try:
            yield
        except TTAError as error:
            self.gathered(type(error)(str(error)))
            raise
        if errors := [error for error in self.gathered(None) if error]:
            raise errors[0]


@contextmanager
def _lost_contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ModelError(
            f"Lost contact with the evaluation's other processes. The same command goes on. ({first_line(error)})"
        ) from error
