"""The MTA paper's confidence threshold (Table 11, row 2): its mode loop, with y even over the most confident 10%.

No code was released for it, so this is a reading of the paper.
"""

from torch import Tensor

from tta_core.methods.common import Embeddings, even_over, most_confident, share_of
from tta_core.methods.meanshift import MeanShift

CONFIDENT_SHARE = 0.1


class Threshold(MeanShift):
    """MeanShift on the most confident 10%."""

    def inlierness(self, embeddings: Embeddings) -> Tensor:
        count = len(embeddings.views)
        return even_over(most_confident(embeddings.logits(embeddings.views), share_of(count, CONFIDENT_SHARE)), count)
