"""MTA: MeanShift for test-time augmentation (Zanella and Ben Ayed, CVPR 2024), its Algorithm 2.

With view embeddings f_p, their predictions s_p, affinities w_pq = s_p·s_q and kernel K_p(m) = exp(−‖f_p − m‖² / h_p²),
start from m = f_0 and y = 1/N. Each round then runs two loops in turn:

    inlierness   y ← softmax((K(m) + λ W y) / λ_y)
    mode         a_p = y_p K_p(m) / Σ_q y_q K_q(m),   m ← Σ_p a_p f_p
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.errors import InputError
from tta_core.methods.common import Embeddings, LogitTrace, array, share_of, with_tie_break
from tta_core.model.device import using
from tta_core.settings import Settings, setting

MIN_SQUARED_BANDWIDTH = 1e-6  # identical views have none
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


@dataclass(frozen=True, kw_only=True)
class MTASettings(Settings):
    lambda_affinity: float = setting(
        4.0,
        "Agreement",
        "How much a view gains when trusted views predict what it predicts.",
        symbol="λ",
        limits=(0, 1000),
        stops=(0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16),
    )
    lambda_entropy: float = setting(
        0.2,
        "Evenness",
        "Low values give all the trust to one view; high values spread it evenly, as MeanShift does.",
        symbol="λ_y",
        limits=(0.001, 1_000_000),
        stops=(0.01, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.6, 3.2, 10, 100),
    )
    neighbour_share: float = setting(
        0.3,
        "Neighbourhood",
        "The share of the views, nearest first, that sets each view's bandwidth.",
        symbol="ρ",
        limits=(0.01, 1),
        stops=(0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
    )
    preset: str = setting(
        "released",
        "Preset",
        "The authors' code runs five short rounds. Their appendix runs until nothing changes.",
        choices={"released": "Released code", "appendix": "Appendix"},
    )


class Phase(IntEnum):
    START = 0
    INLIERNESS = 1
    MODE = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class MTATrace(LogitTrace):
    """One row a step: row 0 is the start, and each later row is the state after one inner update."""

    inlierness: Tensor = array("step", "view")  # y
    modes: Tensor = array("step", "feature")  # m
    mode_weights: Tensor = array("step", "view")  # the a that produced this m
    kernel: Tensor = array("step", "view")  # K at this m
    phases: Tensor = array("step", indexes="phase")
    rounds: Tensor = array("step", indexes="step")  # from 1; the start is round 0
    squared_bandwidths: Tensor = array("view")  # h²
    affinity: Tensor = array("view", "view")  # W
    converged: bool
    ballots: Tensor | None = array("template", indexes="class", optional=True)  # each template's answer
    mean_probability: Tensor | None = array("class", optional=True)

    @property
    def scores(self) -> Tensor:
        if self.ballots is None or self.mean_probability is None:
            return self.logits.softmax(-1)
        return with_tie_break(
            self.ballots.bincount(minlength=len(self.logits)) / len(self.ballots), self.mean_probability
        )

    def view_weights(self, count: int) -> Tensor:
        return self.mode_weights[-1]

    @property
    def steps(self) -> int:
        return len(self.modes) - 1

    @property
    def stop_reason(self) -> str:
        return "converged" if self.converged else "round limit"

    @property
    def climb(self) -> Tensor:
        """Σ_p y_p h_p² K_p(m), which no mode update lowers."""
        return (self.inlierness * self.squared_bandwidths * self.kernel).sum(1)

    @property
    def effective_views(self) -> Tensor:
        return effective_count(self.inlierness)


def effective_count(y: Tensor) -> Tensor:
    """exp H(y): N when inlierness is even, 1 when one view has it all."""
    return torch.special.entr(y).sum(-1).exp()


def solve_mta(
    view_embeddings: Tensor | ArrayLike,
    class_embeddings: Tensor | ArrayLike,
    *,
    logit_scale: float = 100.0,
    settings: MTASettings | None = None,
) -> MTATrace:
    """Solve in float32 on the device that holds the views. Row 0 of the views is the original."""
    with using(torch.as_tensor(view_embeddings).device):
        return mta(checked_embeddings(view_embeddings, class_embeddings, logit_scale), settings or MTASettings())


def mta(embeddings: Embeddings, settings: MTASettings) -> MTATrace:
    """With the 80 templates, the steps are those for their mean, and the answer is the vote of one solve for each."""
    trace = trace_mode(embeddings, settings)
    if embeddings.templates is None:
        return trace
    f, scale = embeddings.views, embeddings.logit_scale
    view_logits = torch.stack([scale * f @ template.float().T for template in embeddings.templates])  # 80 × N × K
    last = last_row(updates(f, view_logits.softmax(-1), settings, settings.lambda_affinity, settings.lambda_entropy))
    logits = (last.a[:, None] @ view_logits)[:, 0] / (last.a @ f).norm(dim=1, keepdim=True)
    return replace(trace, ballots=logits.argmax(1).cpu(), mean_probability=logits.softmax(1).mean(0).cpu())


class Row(NamedTuple):
    y: Tensor
    m: Tensor
    a: Tensor
    log_k: Tensor
    phase: Phase
    round: int
    live: Tensor  # false for an update that came after its loop had stopped, and so changed nothing
    unsettled: Tensor  # whether this round has changed anything


def stops_early(device: torch.device, form: Form) -> bool:
    """Asking a GPU whether a loop has stopped makes it wait. Where the updates are few, it runs them all instead."""
    return device.type == "cpu" or form.max_rounds * form.max_updates > _FEW_UPDATES


def updates(
    f: Tensor,
    predictions: Tensor,
    settings: MTASettings,
    lambda_affinity: float | Tensor,
    lambda_entropy: float | Tensor,
    fixed_inlierness: Tensor | None = None,
) -> Iterator[Row]:
    """Algorithm 2. Yields the start and each update.

    Leading axes of `predictions` or the λs are separate problems, solved as one batch; each stops when it would alone.
    """
    form = FORMS[settings.preset]
    w = affinity(predictions, form)
    h2 = squared_bandwidths(f, settings.neighbour_share)

    def log_kernel(m: Tensor) -> Tensor:
        if m.ndim > 1 and m.is_cpu:  # one product for the whole batch; float64 keeps small distances exact
            return -torch.cdist(m.double(), f.double(), compute_mode="use_mm_for_euclid_dist").square().float() / h2
        return -(f - m[..., None, :]).square().sum(-1) / h2

    def changed(now: Tensor, before: Tensor) -> Tensor:
        return (now - before).norm(dim=-1, keepdim=True) >= form.tolerance

    def stopped(moving: Tensor) -> bool:
        return stops_early(f.device, form) and not moving.any()

    m = f[0]
    y = torch.full_like(h2, 1 / len(f)) if fixed_inlierness is None else fixed_inlierness
    a = (torch.arange(len(f), device=f.device) == 0).float()
    log_k = log_kernel(m)
    unsettled = torch.ones(1, dtype=torch.bool, device=f.device)
    yield Row(y, m, a, log_k, Phase.START, 0, unsettled, unsettled)

    for number in range(1, form.max_rounds + 1):
        y_at_start, m_at_start = y, m

        moving, k = unsettled, log_k.exp()
        for _ in range(form.max_updates if fixed_inlierness is None else 0):
            support = k + lambda_affinity * (y[..., None, :] @ w)[..., 0, :]
            y_before, y = y, torch.where(moving, torch.softmax(support / lambda_entropy, -1), y)
            yield Row(y, m, a, log_k, Phase.INLIERNESS, number, moving, unsettled)
            if stopped(moving := moving & changed(y, y_before)):
                break

        moving, y_changed, log_y = unsettled, changed(y, y_at_start), y.log()
        for _ in range(form.max_updates):
            a = torch.where(moving, torch.softmax(log_y + log_k, -1), a)  # y K can underflow for every view at once
            m_before, m = m, normalize(a @ f, dim=-1) if form.normalises_mode else a @ f
            log_k, unsettled = log_kernel(m), y_changed | changed(m, m_at_start)
            yield Row(y, m, a, log_k, Phase.MODE, number, moving, unsettled)
            if stopped(moving := moving & changed(m, m_before)):
                break

        if stopped(unsettled):
            return


def last_row(rows: Iterator[Row]) -> Row:
    return deque(rows, maxlen=1)[0]


def trace_mode(embeddings: Embeddings, settings: MTASettings, fixed_inlierness: Tensor | None = None) -> MTATrace:
    f = embeddings.views
    predictions = embeddings.probabilities(f)
    lambdas = settings.lambda_affinity, settings.lambda_entropy
    rows = list(updates(f, predictions, settings, *lambdas, fixed_inlierness))
    rows = list(compress(rows, torch.cat([row.live for row in rows]).tolist()))
    *columns, phases, rounds, _, _ = zip(*rows, strict=True)
    inlierness, modes, mode_weights, log_kernel = (torch.stack(column).cpu() for column in columns)
    return MTATrace(
        logits=embeddings.logits(normalize(rows[-1].m, dim=0)).cpu(),
        inlierness=inlierness,
        modes=modes,
        mode_weights=mode_weights,
        kernel=log_kernel.exp(),
        phases=torch.tensor(phases),
        rounds=torch.tensor(rounds),
        squared_bandwidths=squared_bandwidths(f, settings.neighbour_share).cpu(),
        affinity=affinity(predictions, FORMS[settings.preset]).cpu(),
        converged=not rows[-1].unsettled,
    )


def affinity(predictions: Tensor, form: Form) -> Tensor:
    """Algorithm 3: w_pq = s_p·s_q."""
    w = predictions @ predictions.mT
    return w if form.keeps_diagonal else w * (1 - torch.eye(w.shape[-1], device=w.device))


def squared_bandwidths(f: Tensor, neighbour_share: float) -> Tensor:
    """h_p²: the mean squared distance from view p to its ⌊ρ(N − 1)⌋ nearest neighbours."""
    neighbours = share_of(len(f) - 1, neighbour_share)
    nearest_first = (2 - 2 * f @ f.T).sort(dim=1).values  # each view is its own nearest
    return (nearest_first[:, 1 : neighbours + 1].sum(1) / neighbours).clamp(min=MIN_SQUARED_BANDWIDTH)


def checked_embeddings(views: Tensor | ArrayLike, classes: Tensor | ArrayLike, logit_scale: float) -> Embeddings:
    """A caller's own embeddings, as float32 unit rows on one device."""
    f = torch.as_tensor(views).detach().float()
    t = torch.as_tensor(classes).detach().to(f.device, torch.float32)
    if f.ndim != 2 or t.ndim != 2 or f.shape[1] != t.shape[1] or not f.numel() or not t.numel():
        raise InputError(f"Embeddings must be N × D and K × D; got {tuple(f.shape)} and {tuple(t.shape)}.")
    if not all(rows.isfinite().all() and rows.any(dim=1).all() for rows in (f, t)):
        raise InputError("An embedding is all zeros, or holds NaN or infinity.")
    if not 0 < logit_scale < math.inf:
        raise InputError(f"The logit scale must be a positive number; got {logit_scale}.")
    return Embeddings(normalize(f, dim=1), normalize(t, dim=1), float(logit_scale))
