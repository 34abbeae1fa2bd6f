"""The plainest use of the views."""

from collections.abc import Iterator

import torch

from tta_core.methods.base import Method, Step
from tta_core.methods.common import Embeddings
from tta_core.methods.traces import Trace


class Mean(Method):
    """The mean of all the embeddings."""

    def solve(self, embeddings: Embeddings) -> Iterator[Step]:
        count = len(embeddings.views)
        yield Step(weights=torch.full((count,), 1 / count))

    def revised(self, trace: Trace, embeddings: Embeddings, before: Method) -> Trace | None:
        return trace if trace.path else None  # a format-1 run file holds no path for it
