"""RLCF: reinforcement learning with CLIP feedback (Zhao et al., 2024).

As TPT, for three steps. Each selected view proposes its three top classes, and a larger CLIP rewards each with
max(0, 2.5 · cosine), less the mean of the three. The loss is the mean of reward × cross-entropy to that class.
"""

from collections.abc import Iterator
from functools import cache

from torch import Tensor
from torch.nn.functional import interpolate

from tta_core.methods.base import Method, Step
from tta_core.methods.common import Embeddings, top_classes
from tta_core.methods.encoder import Encoder
from tta_core.methods.tpt import tune_prompt
from tta_core.progress import Progress

PROPOSALS = 3


class RLCF(Method):
    """As TPT, but rewarded by ViT-L/14."""

    helper = "ViT-L-14"

    def tune(self, embeddings: Embeddings, encoder: Encoder) -> Iterator[Progress | Step]:
        judge, prompts = encoder.helper, encoder.prompts
        assert judge is not None

        @cache  # the selection is fixed, so this runs once
        def judged_views(views: tuple[int, ...]) -> Tensor:
            pixels = interpolate(encoder.views(views), judge.resolution, mode="bicubic", align_corners=True)
            return judge.encode_images(pixels.clamp(0, 1))

        def loss(logits: Tensor, views: Tensor) -> Tensor:
            proposals = top_classes(logits, PROPOSALS)  # views × 3
            proposed, places = proposals.unique(return_inverse=True)
            cosines = (
                judged_views(tuple(views.tolist())) @ judge.encode_texts([prompts[k] for k in proposed.tolist()]).T
            )
            rewards = (2.5 * cosines.to(logits.device).gather(1, places)).clamp(min=0)
            cross_entropy = -logits.log_softmax(1).gather(1, proposals)
            return ((rewards - rewards.mean(1, keepdim=True)) * cross_entropy).mean()

        return tune_prompt(embeddings, encoder, loss, steps=3, rate=7e-3, weight_decay=5e-4)
