"""What methods share: their input, CLIP's prediction for an embedding, and ways to choose views."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.errors import InputError


@dataclass(frozen=True, eq=False)
class Embeddings:
    views: Tensor  # N × D, unit rows; row 0 is the original
    classes: Tensor  # K × D, unit rows
    logit_scale: float
    templates: Tensor | None = None  # 80 × K × D in float16, of which `classes` is then the mean
    order: tuple[int, ...] | None = None  # the views that methods see, the start first, if that is not all of them

    @property
    def kept(self) -> list[int]:
        return list(range(len(self.views))) if self.order is None else sorted(self.order)

    @property
    def start(self) -> int:
        return 0 if self.order is None else self.order[0]

    def seen(self, order: Sequence[int] | None = None) -> "Embeddings":
        """A copy with only those views, by default the `order`."""
        return replace(self, views=self.views[list(order or self.order or self.kept)], order=None)

    @property
    def encoded_classes(self) -> Tensor:
        return self.classes if self.templates is None else self.templates

    def to(self, device: str | torch.device) -> "Embeddings":
        templates = None if self.templates is None else self.templates.to(device)
        return replace(self, views=self.views.to(device), classes=self.classes.to(device), templates=templates)

    def logits(self, embeddings: Tensor) -> Tensor:
        return self.logit_scale * (embeddings @ self.classes.T)

    def probabilities(self, embeddings: Tensor) -> Tensor:
        return self.logits(embeddings).softmax(-1)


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


def even_over(chosen: Tensor, count: int) -> Tensor:
    return torch.zeros(count, device=chosen.device).index_fill(0, chosen, 1 / len(chosen))


def only_original(count: int, device: torch.device | None = None) -> Tensor:
    return even_over(torch.tensor([0], device=device), count)


def effective_count(weights: Tensor) -> Tensor:
    """exp H: N when the weights are even, 1 when one view has them all."""
    return torch.special.entr(weights).sum(-1).exp()


def with_tie_break(shares: Tensor, preference: Tensor) -> Tensor:
    """Vote shares that also order tied classes, by a preference from 0 to 1 and a margin too small to show."""
    return (shares + 1e-5 * preference) / (1 + 1e-5 * preference.sum())


def marginal_entropy(logits: Tensor) -> Tensor:
    """The entropy of the rows' mean prediction."""
    return entropy(logits.log_softmax(-1).logsumexp(0) - math.log(len(logits)))


def entropy(log_probabilities: Tensor) -> Tensor:
    return -(log_probabilities.exp() * log_probabilities).sum(-1)


def most_confident(logits: Tensor, count: int) -> Tensor:
    """The indices of the rows with the lowest entropy, lowest first. A tie goes to the earlier row."""
    return torch.argsort(entropy(logits.log_softmax(-1)), stable=True)[:count]


def top_classes(scores: Tensor, count: int) -> Tensor:
    """The best classes of each row, best first. A tie goes to the earlier class, as in `argmax` but not in `topk`."""
    return scores.argsort(dim=-1, descending=True, stable=True)[..., :count]


def share_of(count: int, share: float) -> int:
    """Rounded down, to at least one. The nudge keeps 0.29 × 100 from becoming 28."""
    return max(1, math.floor(count * share + 1e-9))
