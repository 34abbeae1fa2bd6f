"""What all methods share: their input, their kind of output, and CLIP's prediction for an embedding."""

import math
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

if TYPE_CHECKING:
    from tta_core.model.clip import Model
    from tta_core.model.text_tower import SoftPrompt


@dataclass(frozen=True)
class Tools:
    """What a method that tunes needs beside the embeddings."""

    encoder: "Model"
    pixels: Tensor
    seed: int = 0
    soft_prompt: Callable[[], "SoftPrompt"] = NotImplemented
    prompts: Sequence[str] = ()
    helper: "Model | None" = None


@dataclass(frozen=True, eq=False)
class Embeddings:
    views: Tensor  # N × D, unit rows; row 0 is the original
    classes: Tensor  # K × D, unit rows
    logit_scale: float
    templates: Tensor | None = None  # 80 × K × D in float16, of which `classes` is then the mean

    @property
    def encoded_classes(self) -> Tensor:
        return self.classes if self.templates is None else self.templates

    def to(self, device: str | torch.device) -> "Embeddings":
        templates = None if self.templates is None else self.templates.to(device)
        return Embeddings(self.views.to(device), self.classes.to(device), self.logit_scale, templates)

    def logits(self, embeddings: Tensor) -> Tensor:
        return self.logit_scale * (embeddings @ self.classes.T)

    def probabilities(self, embeddings: Tensor) -> Tensor:
        return self.logits(embeddings).softmax(-1)


def array(*axes: str | int, indexes: str | None = None, optional: bool = False) -> Any:
    """A field that holds a tensor: float32, or int64 if it `indexes` an axis. Run files are checked against this."""
    return field(repr=False, default=None if optional else MISSING, metadata={"axes": axes, "indexes": indexes})


@dataclass(frozen=True, eq=False)
class Trace:
    """A method's immutable record, on the CPU."""

    @property
    def scores(self) -> Tensor:
        """The answer: one score a class, summing to 1."""
        raise NotImplementedError

    @property
    def answer(self) -> int:
        return int(self.scores.argmax())

    def view_weights(self, count: int) -> Tensor:
        """The share that the method gave each of the `count` views."""
        return even_over(torch.tensor([0]), count)

    @property
    def steps(self) -> int:
        """How many updates it records."""
        return 0

    @property
    def finished(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class LogitTrace(Trace):
    logits: Tensor = array("class")

    @property
    def scores(self) -> Tensor:
        return self.logits.softmax(-1)


@dataclass(frozen=True, eq=False)
class PooledTrace(LogitTrace):
    weights: Tensor = array("view")

    def view_weights(self, count: int) -> Tensor:
        return self.weights


def even_over(chosen: Tensor, count: int) -> Tensor:
    return torch.zeros(count, device=chosen.device).index_fill(0, chosen, 1 / len(chosen))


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
