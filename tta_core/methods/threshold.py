"""The MTA paper's confidence threshold (Table 11, row 2): its mode loop, with y even over the most confident 10%.

No code was released for it, so this is a reading of the paper.
"""

from tta_core.methods.common import Embeddings, even_over, most_confident, share_of
from tta_core.methods.mta import MTASettings, MTATrace, trace_mode

CONFIDENT_SHARE = 0.1


def threshold(embeddings: Embeddings, settings: MTASettings) -> MTATrace:
    count = len(embeddings.views)
    chosen = most_confident(embeddings.logits(embeddings.views), share_of(count, CONFIDENT_SHARE))
    return trace_mode(embeddings, settings, fixed_inlierness=even_over(chosen, count))
