"""TPT: test-time prompt tuning (Shu et al., 2022).

The prompt's context vectors take one AdamW step on the entropy of the mean prediction of the most confident 10% of the
views. The answer is view 0's under the tuned prompt. The context is a copy, so nothing lasts to the next image.
"""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from tta_core.methods.base import Method, Step
from tta_core.methods.common import Embeddings, even_over, marginal_entropy, most_confident, share_of
from tta_core.methods.encoder import Encoder
from tta_core.progress import Progress

CONFIDENT_SHARE = 0.1


class TPT(Method):
    """Tunes the prompt, then asks the original."""

    def tune(self, embeddings: Embeddings, encoder: Encoder) -> Iterator[Progress | Step]:
        return tune_prompt(
            embeddings, encoder, lambda logits, views: marginal_entropy(logits), steps=1, rate=5e-3, weight_decay=1e-2
        )


def tune_prompt(
    embeddings: Embeddings,
    encoder: Encoder,
    loss: Callable[[Tensor, Tensor], Tensor],
    *,
    steps: int,
    rate: float,
    weight_decay: float,
) -> Iterator[Progress | Step]:
    """`loss` takes the selected views' logits and their indices."""
    prompt, f, scale = encoder.soft_prompt(), embeddings.views, embeddings.logit_scale
    context = prompt.context.clone()
    optimiser = torch.optim.AdamW([context], lr=rate, weight_decay=weight_decay)
    # An ensemble's class embeddings are not those of any one prompt.
    classes = embeddings.classes if embeddings.templates is None else (yield from prompt.encode(context))
    selected = most_confident(scale * f @ classes.T, share_of(len(f), CONFIDENT_SHARE))
    for _ in range(steps):
        context.grad = yield from prompt.gradient(context, classes, lambda t: loss(scale * f[selected] @ t.T, selected))
        optimiser.step()
        classes = yield from prompt.encode(context)
    yield Step(logits=scale * classes @ f[0], trust=even_over(selected, len(f)))
