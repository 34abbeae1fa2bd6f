"""The image tower as one ordinary torch operation, with its lanes and its loss scaling out of sight."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tta_core.model.device import views_per_chunk
from tta_core.model.lanes import in_lanes, lane_count

_GRADIENT_LENGTH = 64  # what enters the tower is scaled to about this, so that float16 neither underflows nor overflows


def embed_in_lanes(
    embed: Callable[..., Tensor], device: torch.device, pixels: Tensor, *shared: Tensor | None
) -> Tensor:
    """`embed(pixels, *shared)`. Each lane takes some of the pixels, and all of whatever is shared."""
    if torch.is_grad_enabled() and any(each is not None and each.requires_grad for each in (pixels, *shared)):
        return _Differentiable.apply(embed, device, pixels, *shared)
    fixed = [None if each is None else each.detach() for each in shared]
    chunks = pixels.detach().split(views_per_chunk(device))
    return torch.cat(list(in_lanes(lambda chunk: embed(chunk, *fixed), chunks, device)))


class _Differentiable(torch.autograd.Function):
    """Each lane keeps a graph of its own, so that the backward passes run side by side too."""

    @staticmethod
    def forward(
        ctx: Any, embed: Callable[..., Tensor], device: torch.device, pixels: Tensor, *shared: Tensor | None
    ) -> Tensor:
        wanted = ctx.needs_input_grad[2:]

        @torch.enable_grad()
        def traced(chunk: Tensor) -> tuple[Tensor, list[Tensor]]:
            inputs = [
                None if each is None else each.detach().requires_grad_(is_wanted)
                for each, is_wanted in zip((chunk, *shared), wanted, strict=True)
            ]
            return embed(*inputs), [each for each in inputs if each is not None and each.requires_grad]

        ctx.device, ctx.graphs = device, list(in_lanes(traced, pixels.chunk(lane_count(device)), device))
        return torch.cat([embeddings.detach() for embeddings, _ in ctx.graphs])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        longest = gradient.norm(dim=1).max().clamp(min=1e-20)
        scale = (_GRADIENT_LENGTH / longest).log2().round().exp2()  # a power of two changes no digit
        parts = (scale * gradient).split([len(embeddings) for embeddings, _ in ctx.graphs])
        work = [(*graph, part) for graph, part in zip(ctx.graphs, parts, strict=True)]
        by_input = zip(*in_lanes(lambda each: torch.autograd.grad(*each), work, ctx.device), strict=True)
        for_pixels, *for_shared = ctx.needs_input_grad[2:]
        gradients = [torch.cat(next(by_input)) if for_pixels else None]
        gradients += [torch.stack(next(by_input)).sum(0) if is_wanted else None for is_wanted in for_shared]
        return None, None, *(None if each is None else each / scale.to(each.device) for each in gradients)
