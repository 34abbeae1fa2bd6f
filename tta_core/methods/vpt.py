"""Visual prompting (Jia et al., 2022) at test time, which TNT's appendix compares itself with.

The appendix gives the idea and no settings, so this is a reading. Learnable tokens join the image transformer's input.
They are tuned as TPT tunes its words, and drawn afresh for every image. docs/methods.md explains the defaults.
"""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import torch

from tta_core.methods.base import Method, Step
from tta_core.methods.common import Embeddings, even_over, marginal_entropy, most_confident, share_of
from tta_core.methods.encoder import Encoder
from tta_core.methods.tpt import CONFIDENT_SHARE
from tta_core.settings import setting

FIRST_SPREAD = 0.02  # of the tokens' random start


class VPT(Method):
    """Tunes image tokens, then asks the original."""

    public_limits: ClassVar[Mapping[str, tuple[int, str]]] = {"steps": (10, "VPT steps")}

    tokens: int = setting(
        4, "Tokens", "Learnable tokens beside the patches.", limits=(1, 64), stops=(1, 2, 4, 8, 16, 32)
    )
    rate: float = setting(
        0.005, "Rate", "AdamW's learning rate.", limits=(0, 1), stops=(0.001, 0.002, 0.005, 0.01, 0.025, 0.05)
    )
    steps: int = setting(1, "Steps", "Updates of the tokens.", limits=(1, 50), stops=(1, 2, 3, 5, 10))

    def tune(self, embeddings: Embeddings, encoder: Encoder) -> Iterator[Step]:
        count = len(embeddings.views)
        selected = most_confident(embeddings.logits(embeddings.views), share_of(count, CONFIDENT_SHARE))
        start = torch.randn(self.tokens, encoder.token_width, generator=torch.Generator().manual_seed(encoder.seed))
        tokens = (FIRST_SPREAD * start).to(encoder.device).requires_grad_()
        optimiser = torch.optim.AdamW([tokens], lr=self.rate)
        for _ in range(self.steps):
            loss = marginal_entropy(embeddings.logits(encoder.embed(encoder.views(selected), tokens=tokens)))
            (tokens.grad,) = torch.autograd.grad(loss, tokens)
            optimiser.step()
            original = encoder.embed(encoder.views([0]), tokens=tokens.detach())[0]
            yield Step(logits=embeddings.logits(original), trust=even_over(selected, count))

    def passes(self, views: int, classes: int) -> tuple[int, int]:
        return self.steps * (3 * share_of(views, CONFIDENT_SHARE) + 1), 0
