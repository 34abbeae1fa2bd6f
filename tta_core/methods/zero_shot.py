"""CLIP with no adaptation."""

from dataclasses import dataclass

from torch import Tensor

from tta_core.methods.base import Method
from tta_core.methods.common import Embeddings, only_original
from tta_core.methods.traces import Trace, array


@dataclass(frozen=True, eq=False)
class OriginalTrace(Trace):
    KIND = "original"

    logits: Tensor = array("class")

    @property
    def scores(self) -> Tensor:
        return self.logits.softmax(-1)

    def view_weights(self, count: int) -> Tensor:
        return only_original(count)


class ZeroShot(Method):
    """The original view alone."""

    name, label, trace = "zero-shot", "Zero-shot", OriginalTrace

    def solve(self, embeddings: Embeddings) -> OriginalTrace:
        return OriginalTrace(embeddings.logits(embeddings.views[0]).cpu())
