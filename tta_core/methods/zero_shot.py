"""CLIP with no adaptation: the original view alone."""

from tta_core.methods.common import Embeddings, LogitTrace


def zero_shot(embeddings: Embeddings) -> LogitTrace:
    return LogitTrace(embeddings.logits(embeddings.views[0]).cpu())
