"""What MTA's loop leaves out: when to stop, solving many problems as one batch, and keeping each step."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import torch
from torch import Tensor

from tta_core.methods.common import only_original

_FEW_UPDATES = 25


@dataclass(frozen=True)
class Form:
    """Where the authors' code and their appendix differ."""

    keeps_diagonal: bool
    normalises_mode: bool
    tolerance: float
    max_updates: int
    max_rounds: int


FORMS = {
    "released": Form(keeps_diagonal=True, normalises_mode=True, tolerance=1e-6, max_updates=5, max_rounds=5),
    "appendix": Form(keeps_diagonal=False, normalises_mode=False, tolerance=1e-5, max_updates=30, max_rounds=30),
}


class Phase(IntEnum):
    START = 0
    INLIERNESS = 1
    MODE = 2


class Row(NamedTuple):
    y: Tensor
    m: Tensor
    a: Tensor
    phase: Phase
    round: int


def squared_distances(m: Tensor, f: Tensor) -> Tensor:
    """‖f_p − m‖² for each view p."""
    if m.ndim > 1 and m.is_cpu:  # one product for the whole batch; float64 keeps small distances exact
        return torch.cdist(m.double(), f.double(), compute_mode="use_mm_for_euclid_dist").square().float()
    return (f - m[..., None, :]).square().sum(-1)


def stops_early(device: torch.device, form: Form) -> bool:
    """Asking a GPU whether a loop has stopped makes it wait. Where the updates are few, it runs them all instead."""
    return device.type == "cpu" or form.max_rounds * form.max_updates > _FEW_UPDATES


class Driver:
    """Leading axes of y and m are separate problems. Each stands still from where it would have stopped alone."""

    def __init__(self, form: Form, *, keeps_steps: bool = False) -> None:
        self.form, self._keeps_steps = form, keeps_steps
        self._kept: list[tuple[Row, Tensor]] = []

    def rounds(self, y: Tensor, m: Tensor) -> Iterator[None]:
        """Until a whole round changes nothing."""
        self._unsettled = self._moving = torch.ones(1, dtype=torch.bool, device=m.device)
        self._keep(Row(y, m, only_original(len(y), y.device), Phase.START, 0))
        for number in range(1, self.form.max_rounds + 1):
            self._round, before = number, self.now
            yield
            self._unsettled = self._changed(self.now.y, before.y) | self._changed(self.now.m, before.m)
            if self._has_stopped(self._unsettled):
                return

    def updates(self) -> Iterator[None]:
        """Until an update changes nothing."""
        self._moving = self._unsettled
        for _ in range(self.form.max_updates):
            yield
            if self._has_stopped(self._moving):
                return

    def take_inlierness(self, y: Tensor) -> Tensor:
        before = self.now
        self._keep(Row(torch.where(self._moving, y, before.y), before.m, before.a, Phase.INLIERNESS, self._round))
        self._moving = self._moving & self._changed(y, before.y)
        return self.now.y

    def take_mode(self, m: Tensor, a: Tensor) -> Tensor:
        before = self.now
        m, a = torch.where(self._moving, m, before.m), torch.where(self._moving, a, before.a)
        self._keep(Row(before.y, m, a, Phase.MODE, self._round))
        self._moving = self._moving & self._changed(m, before.m)
        return m

    @property
    def steps(self) -> list[Row]:
        """Of a single problem, without the updates that came after their loop had stopped."""
        rows, moving = zip(*self._kept, strict=True)
        return list(compress(rows, torch.cat(moving).tolist()))

    @property
    def converged(self) -> bool:
        return not self._unsettled.any()

    def _keep(self, row: Row) -> None:
        self.now = row
        if self._keeps_steps:
            self._kept.append((row, self._moving))

    def _changed(self, now: Tensor, before: Tensor) -> Tensor:
        return (now - before).norm(dim=-1, keepdim=True) >= self.form.tolerance

    def _has_stopped(self, moving: Tensor) -> bool:
        return stops_early(moving.device, self.form) and not moving.any()
