"""Choosing TNT's tuning views, in an order that lets a viewer see the tuning begin at once."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from tta_core.methods.common import Embeddings, most_confident
from tta_core.methods.encoder import Encoder
from tta_core.progress import Progress

_SHORTLIST = 3  # times as many views as are wanted


class Choice(NamedTuple):
    views: Tensor
    f: Tensor  # their embeddings, with the noise
    is_likely: bool  # to stand, and so worth tuning on


def choices(embeddings: Embeddings, encoder: Encoder, noise: Tensor, count: int) -> Iterator[Progress | Choice]:
    """The `count` most confident noisy views among more and more of them. The last choice is among all.

    Those that are confident without the noise go first, so the rest seldom change the choice.
    """
    total = len(encoder.pixels)
    order = most_confident(embeddings.logits(embeddings.views), total).cpu()
    stages = (
        {count: "Adding the noise", min(_SHORTLIST * count, total): "Choosing TNT's views"} if encoder.explains else {}
    )
    stages.setdefault(total, "Checking TNT's choice of views" if stages else "Choosing TNT's views")
    noisy, done = torch.empty_like(embeddings.views), 0
    for end, stage in stages.items():
        noisy[order[done:end]] = yield from encoder.embedding_all(noise, stage, order[done:end])
        seen, done = order[:end].sort().values, end
        views = seen[most_confident(embeddings.logits(noisy[seen]), count).cpu()]
        yield Choice(views, noisy[views], is_likely=end > count or end == total)
