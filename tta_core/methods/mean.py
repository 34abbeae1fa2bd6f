"""The mean of all the views' embeddings."""

import torch
from torch.nn.functional import normalize

from tta_core.methods.common import Embeddings, PooledTrace


def mean(embeddings: Embeddings) -> PooledTrace:
    f = embeddings.views
    return PooledTrace(embeddings.logits(normalize(f.mean(0), dim=0)).cpu(), torch.full((len(f),), 1 / len(f)))
