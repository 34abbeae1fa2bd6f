"""MTA: MeanShift for test-time augmentation (Zanella and Ben Ayed, CVPR 2024).

f holds the N views' embeddings and s their predictions. The mode m is a dense spot among them, and the inlierness y
says how far each is trusted. View p's kernel is K_p(m) = exp(−‖f_p − m‖² / h_p²).
"""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.arguments import checked
from tta_core.methods.base import Method, Sweep
from tta_core.methods.common import Embeddings, checked_embeddings, effective_count, share_of
from tta_core.methods.mta_driver import FORMS, Driver, Form, squared_distances
from tta_core.methods.mta_settings import MTASettings
from tta_core.methods.mta_trace import MTATrace
from tta_core.model.device import using

Lambda = float | Tensor


def update_inlierness(y: Tensor, k: Tensor, w: Tensor, lambda_affinity: Lambda, lambda_entropy: Lambda) -> Tensor:
    """y ← softmax((K(m) + λ W y) / λ_y)"""
    agreement = (y.unsqueeze(-2) @ w).squeeze(-2)
    return torch.softmax((k + lambda_affinity * agreement) / lambda_entropy, -1)


def update_mode(y: Tensor, log_k: Tensor, f: Tensor, form: Form) -> tuple[Tensor, Tensor]:
    """a_p = y_p K_p(m) / Σ_q y_q K_q(m),   m ← Σ_p a_p f_p"""
    a = torch.softmax(y.log() + log_k, -1)  # in logarithms, since y K can underflow for every view at once
    m = a @ f
    return (normalize(m, dim=-1) if form.normalises_mode else m), a


def find_mode(f: Tensor, w: Tensor, h2: Tensor, lambdas: tuple[Lambda, Lambda], driver: Driver) -> None:
    """Algorithm 2. The driver ends each loop once it changes nothing, and keeps what each update gives."""
    y, m = torch.full_like(h2, 1 / len(f)), f[0]
    for _ in driver.rounds(y, m):
        k = log_kernel(m, f, h2).exp()
        for _ in driver.updates():
            y = driver.take_inlierness(update_inlierness(y, k, w, *lambdas))
        for _ in driver.updates():
            m = driver.take_mode(*update_mode(y, log_kernel(m, f, h2), f, driver.form))


def log_kernel(m: Tensor, f: Tensor, h2: Tensor) -> Tensor:
    return -squared_distances(m, f) / h2


def affinity(s: Tensor, form: Form) -> Tensor:
    """Algorithm 3: w_pq = s_p·s_q."""
    w = s @ s.mT
    return w if form.keeps_diagonal else w * (1 - torch.eye(w.shape[-1], device=w.device))


def squared_bandwidths(f: Tensor, neighbour_share: float) -> Tensor:
    """h_p²: the mean squared distance from view p to its ⌊ρ(N − 1)⌋ nearest neighbours."""
    neighbours = share_of(len(f) - 1, neighbour_share)
    nearest_first = (2 - 2 * f @ f.T).sort(dim=1).values  # each view is its own nearest
    return (nearest_first[:, 1 : neighbours + 1].sum(1) / neighbours).clamp(min=1e-6)  # identical views have none


def trace_of(driver: Driver, embeddings: Embeddings, w: Tensor, h2: Tensor) -> MTATrace:
    *columns, phases, rounds = zip(*driver.steps, strict=True)
    inlierness, modes, mode_weights = (torch.stack(column).cpu() for column in columns)
    return MTATrace(
        logits=embeddings.logits(normalize(driver.now.m, dim=0)).cpu(),
        inlierness=inlierness,
        modes=modes,
        mode_weights=mode_weights,
        kernel=log_kernel(modes, embeddings.views.cpu(), h2.cpu()).exp(),
        phases=torch.tensor(phases),
        rounds=torch.tensor(rounds),
        squared_bandwidths=h2.cpu(),
        affinity=w.cpu(),
        converged=driver.converged,
    )


class GridPoint(NamedTuple):
    top: int
    probability: float
    effective_views: float


LAMBDAS = (0, 0.5, 1, 2, 4, 8, 16)  # the paper's Table 7
LAMBDA_YS = (0.01, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 10, 100)
_grids: WeakKeyDictionary[Embeddings, tuple[object, list[GridPoint]]] = WeakKeyDictionary()


def _table_answers(method: "MTA", trace: MTATrace, embeddings: Embeddings) -> list[int]:
    return [point.top for point in method.lambda_grid(embeddings)]


class MTA(MTASettings, Method):
    """MeanShift that learns whom to trust."""

    trace, baseline = MTATrace, "meanshift"
    sweep = Sweep("λ", LAMBDAS, "λ_y", LAMBDA_YS, _table_answers)

    def solve(self, embeddings: Embeddings) -> MTATrace:
        """With the 80 templates, the steps are those for their mean, and the answer is a vote of one solve for each."""
        f, driver = embeddings.views, Driver(FORMS[self.preset], keeps_steps=True)
        w, h2 = affinity(embeddings.probabilities(f), driver.form), squared_bandwidths(f, self.neighbour_share)
        find_mode(f, w, h2, (self.lambda_affinity, self.lambda_entropy), driver)
        trace = trace_of(driver, embeddings, w, h2)
        if embeddings.templates is None:
            return trace
        view_logits = torch.stack([embeddings.logit_scale * f @ each.float().T for each in embeddings.templates])
        a = self._batch(f, view_logits.softmax(-1), self.lambda_affinity, self.lambda_entropy).now.a  # 80 × N
        logits = (a[:, None] @ view_logits)[:, 0] / (a @ f).norm(dim=1, keepdim=True)
        return replace(trace, ballots=logits.argmax(1).cpu(), mean_probability=logits.softmax(1).mean(0).cpu())

    def lambda_grid(self, embeddings: Embeddings) -> list[GridPoint]:
        """Row by row. Kept for as long as the embeddings live, since moving λ or λ_y does not change it."""
        wanted = self.preset, self.neighbour_share
        held, points = _grids.get(embeddings, (None, []))
        if held != wanted:
            lambdas = torch.cartesian_prod(torch.tensor(LAMBDAS), torch.tensor(LAMBDA_YS)).split(1, dim=1)
            f = embeddings.seen().views
            last = self._batch(f, embeddings.probabilities(f), *lambdas).now
            scores, tops = embeddings.probabilities(normalize(last.m, dim=1)).max(1)
            points = list(map(GridPoint, tops.tolist(), scores.tolist(), effective_count(last.y).tolist()))
            _grids[embeddings] = wanted, points
        return points

    def _batch(self, f: Tensor, s: Tensor, lambda_affinity: Lambda, lambda_entropy: Lambda) -> Driver:
        driver, h2 = Driver(FORMS[self.preset]), squared_bandwidths(f, self.neighbour_share)
        find_mode(f, affinity(s, driver.form), h2, (lambda_affinity, lambda_entropy), driver)
        return driver


@checked
def solve_mta(
    view_embeddings: Tensor | ArrayLike,
    class_embeddings: Tensor | ArrayLike,
    *,
    logit_scale: float = 100.0,
    settings: MTASettings | None = None,
) -> MTATrace:
    """Solve in float32 on the device that holds the views. Row 0 of the views is the original."""
    method = MTA().changed(**(settings or MTASettings()).flat())
    with using(torch.as_tensor(view_embeddings).device):
        return method.solve(checked_embeddings(view_embeddings, class_embeddings, logit_scale))
