"""A trace is a method's immutable record, on the CPU. Whatever draws one asks what it can give, never whose it is."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field
from typing import Any, ClassVar

import torch
from torch import Tensor

from tta_core.methods.common import Embeddings

PROBABILITY, VOTE_SHARE = "probability", "vote share"


def array(*axes: str | int, indexes: str | int | None = None, optional: bool = False) -> Any:
    """A field that holds a tensor: float32, or int64 if it `indexes` an axis. Run files are checked against this."""
    return field(repr=False, default=None if optional else MISSING, metadata={"axes": axes, "indexes": indexes})


@dataclass(frozen=True, eq=False)
class Path:
    """A point that moves among the views. One row a step; row 0 is the start, on view 0."""

    weights: Tensor  # steps × N: the point is at their mean of the views
    trust: Tensor  # steps × N: what sizes the views
    point_name: str = "point"
    trust_name: str = "weight"
    clock: Sequence[tuple[int, ...]] = ()  # each step's place in nested loops, by which two paths keep time


@dataclass(frozen=True, eq=False)
class Trace:
    KIND: ClassVar[str]  # its name in a run file

    @property
    def scores(self) -> Tensor:
        """The answer: one score a class, summing to 1."""
        raise NotImplementedError

    @property
    def score_kind(self) -> str:
        return PROBABILITY

    @property
    def answer(self) -> int:
        return int(self.scores.argmax())

    @property
    def control(self) -> Tensor | None:
        """The scores with the method's own idea left out, to be shown beside it."""
        return None

    @property
    def path(self) -> Path | None:
        return None

    @property
    def steps(self) -> int:
        """How many updates it records."""
        return 0

    @property
    def finished(self) -> bool:
        return True

    def step_scores(self, embeddings: Embeddings) -> Tensor:
        """steps × K: the answer as it goes. Row 0 is the starting view's."""
        return torch.stack([embeddings.probabilities(embeddings.views[0]), self.scores])

    def view_weights(self, count: int) -> Tensor | None:
        """The share that the method gave each of the `count` views in the end, if it says."""
        return None

    def view_details(self, step: int) -> dict[str, Tensor]:
        """Further numbers for each view, by the name of their column in a table."""
        return {}

    def step_details(self, step: int) -> dict[str, Any]:
        """Likewise for the step itself."""
        return {}

    def details(self) -> dict[str, Any]:
        """What a run's summary says of it, beside its answer."""
        return {}


@dataclass(frozen=True, eq=False)
class StepTrace(Trace):
    """What a method's `Step`s come to. Format 1 has only the first two arrays."""

    KIND = "steps"

    logits: Tensor = array("class")
    weights: Tensor | None = array("view", optional=True)  # the last weights, or else the last trust
    step_logits: Tensor | None = array("step", "class", optional=True)
    step_weights: Tensor | None = array("step", "view", optional=True)
    step_trust: Tensor | None = array("step", "view", optional=True)

    @property
    def scores(self) -> Tensor:
        return self.logits.softmax(-1)

    @property
    def path(self) -> Path | None:
        if self.step_weights is None:
            return None
        if self.step_trust is None:
            return Path(self.step_weights, self.step_weights)
        return Path(self.step_weights, self.step_trust, trust_name="trust")

    @property
    def steps(self) -> int:
        return 1 if self.step_logits is None else len(self.step_logits) - 1

    def step_scores(self, embeddings: Embeddings) -> Tensor:
        return super().step_scores(embeddings) if self.step_logits is None else self.step_logits.softmax(-1)

    def view_weights(self, count: int) -> Tensor | None:
        return self.weights

    def details(self) -> dict[str, Any]:
        return {"steps": self.steps} if self.steps > 1 else {}
