"""Plain MeanShift, Algorithm 1 of the MTA paper: MTA with the inlierness fixed at 1/N."""

from numpy.typing import ArrayLike
from torch import Tensor, as_tensor

from tta_core.methods.common import Embeddings
from tta_core.methods.mta import MTASettings, MTATrace, checked_embeddings, trace_mode
from tta_core.model.device import using


def meanshift(embeddings: Embeddings, settings: MTASettings) -> MTATrace:
    f = embeddings.views
    return trace_mode(embeddings, settings, fixed_inlierness=f.new_full((len(f),), 1 / len(f)))


def solve_meanshift(
    view_embeddings: Tensor | ArrayLike,
    class_embeddings: Tensor | ArrayLike,
    *,
    logit_scale: float = 100.0,
    settings: MTASettings | None = None,
) -> MTATrace:
    """As `solve_mta`. Of the settings, only the neighbourhood and the preset matter."""
    with using(as_tensor(view_embeddings).device):
        return meanshift(checked_embeddings(view_embeddings, class_embeddings, logit_scale), settings or MTASettings())
