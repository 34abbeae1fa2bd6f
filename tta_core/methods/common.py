"""What all methods share: their input, their kind of output, and CLIP's prediction for an embedding."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch
from torch import Tensor

from tta_core.progress import Progress


class Encoder(Protocol):
    precision: str

    def embed(self, pixels: Tensor, noise: Tensor | None = None) -> Tensor: ...

    def encoding_images(
        self, pixels: Tensor, noise: Tensor | None = None, stage: str = ...
    ) -> Generator[Progress, None, Tensor]: ...


@dataclass(frozen=True, eq=False)
class Embeddings:
    views: Tensor  # N × D, unit rows; row 0 is the original
    classes: Tensor  # K × D, unit rows
    logit_scale: float

    def logits(self, embeddings: Tensor) -> Tensor:
        return self.logit_scale * (embeddings @ self.classes.T)

    def probabilities(self, embeddings: Tensor) -> Tensor:
        return self.logits(embeddings).softmax(-1)


def array(*axes: str | int, indexes: str | None = None) -> Any:
    """A field that holds a tensor: float32, or int64 if it `indexes` an axis. Run files are checked against this."""
    return field(repr=False, metadata={"axes": axes, "indexes": indexes})


@dataclass(frozen=True, eq=False)
class Trace:
    """A method's immutable record, on the CPU."""

    @property
    def scores(self) -> Tensor:
        """The answer: one score a class, summing to 1."""
        raise NotImplementedError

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


def entropy(log_probabilities: Tensor) -> Tensor:
    return -(log_probabilities.exp() * log_probabilities).sum(-1)


def most_confident(logits: Tensor, count: int) -> Tensor:
    """The indices of the rows with the lowest entropy, lowest first. A tie goes to the earlier row."""
    return torch.argsort(entropy(logits.log_softmax(-1)), stable=True)[:count]


def share_of(count: int, share: float) -> int:
    """Rounded down, to at least one. The nudge keeps 0.29 × 100 from becoming 28."""
    return max(1, math.floor(count * share + 1e-9))
