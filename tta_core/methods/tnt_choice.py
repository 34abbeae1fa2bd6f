"""Choosing TNT's tuning views, in an order that lets a viewer see the noise and its likely views at once."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from tta_core.methods.common import Embeddings, most_confident
from tta_core.methods.encoder import Encoder
from tta_core.progress import Progress


class Choice(NamedTuple):
    views: Tensor
    f: Tensor  # their embeddings, with the noise


def choices(embeddings: Embeddings, encoder: Encoder, noise: Tensor, count: int) -> Iterator[Progress | Choice]:
    """The `count` most confident noisy views of all, after a guess at them if anyone is looking.

    The guess is those that are most confident without the noise.
    """
    total = len(encoder.pixels)
    order = most_confident(embeddings.logits(embeddings.views), total).cpu()
    stages = ({count: "Adding the noise"} if encoder.audience.sees_steps else {}) | {total: "Choosing TNT's views"}
    noisy, done = torch.empty_like(embeddings.views), 0
    for end, stage in stages.items():
        noisy[order[done:end]] = yield from encoder.embedding_all(noise, stage, order[done:end])
        seen, done = order[:end].sort().values, end
        views = seen[most_confident(embeddings.logits(noisy[seen]), count).cpu()]
        yield Choice(views, noisy[views])
