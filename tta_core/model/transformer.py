"""The transformer of CLIP's two towers. Products run in the working precision; the residual stream is float32."""

from copy import copy
from typing import Any

import torch
from open_clip.transformer import QuickGELU, ResidualAttentionBlock
from torch import Tensor, nn
from torch.nn import functional

from tta_core.model.int8 import Int8Linear
from tta_core.model.kernels import onednn_takes
from tta_core.model.linear import FrozenLinear

_QUICK_GELU_SLOPE = 1.702
Memory = Tensor  # keys and values: 2 × batch × heads × tokens × head width


def is_plain(transformer: Any) -> bool:
    """Whether every block is the kind that `Block` reproduces."""
    return all(
        type(block) is ResidualAttentionBlock and isinstance(block.ls_1, nn.Identity) for block in transformer.resblocks
    )


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """softmax(q kᵀ) v. Torch's fused CPU kernel does not use the bfloat16 units, and takes twice as long."""
    if query.is_cpu and query.dtype == torch.bfloat16 and mask is None and onednn_takes(torch.bfloat16):
        scores = query @ key.contiguous().mT
        # oneDNN's softmax is twice as fast again, but has no gradient.
        return (scores.softmax(-1) if scores.requires_grad else scores.to_mkldnn().softmax(-1).to_dense()) @ value
    return functional.scaled_dot_product_attention(query, key, value, attn_mask=mask, scale=1.0)


class Block:
    """CLIP reads one token of each sequence, so the last block computes only the one that it is to `keep`."""

    def __init__(self, source: Any, dtype: torch.dtype, *, is_last: bool) -> None:
        self.heads, self.dtype = source.attn.num_heads, dtype
        self.attention_norm, self.mlp_norm, self.activation = source.ln_1, source.ln_2, source.mlp.gelu
        weight, bias = source.attn.in_proj_weight, source.attn.in_proj_bias
        width = weight.shape[1]
        scale = (width // self.heads) ** -0.5
        weight, bias = (torch.cat([each[:width] * scale, each[width:]]) for each in (weight, bias))
        self.lone_query = FrozenLinear(weight[:width], bias[:width], dtype) if is_last else None
        self.split_heads = FrozenLinear(weight[width * is_last :], bias[width * is_last :], dtype)
        self.merge_heads = FrozenLinear(source.attn.out_proj.weight, source.attn.out_proj.bias, dtype)
        # QuickGELU(x) = SiLU(1.702 x) / 1.702. With the slope moved into the weights, one kernel does it all.
        self.quick = isinstance(self.activation, QuickGELU)
        slope = _QUICK_GELU_SLOPE if self.quick else 1.0
        self.widen = FrozenLinear(source.mlp.c_fc.weight * slope, source.mlp.c_fc.bias * slope, dtype)
        self.narrow = FrozenLinear(source.mlp.c_proj.weight / slope, source.mlp.c_proj.bias, dtype)

    def __call__(
        self, x: Tensor, keep: slice = slice(None), past: Memory | None = None, drawn: list[Tensor] | None = None
    ) -> tuple[Tensor, Memory]:
        """batch × tokens × width → the same for the tokens in `keep`. With a `past`, no token sees a later one.

        `drawn` gets what the first token's attention draws from each token, before the heads are merged.
        """
        normed = self.attention_norm(x).to(self.dtype)
        query, memory = self.split_heads(normed).tensor_split([-2 * x.shape[-1]], dim=-1)
        query = self.lone_query(normed[:, keep]) if self.lone_query else query[:, keep]
        query = query.unflatten(-1, (self.heads, -1)).transpose(1, 2)
        memory = memory.unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mask = None
        if past is not None:
            memory = torch.cat([past.expand(-1, len(x), -1, -1, -1), memory], dim=-2)
            visible = torch.ones(x.shape[1], memory.shape[-2], dtype=torch.bool, device=x.device)
            mask = visible.tril(past.shape[-2])[keep]
        key, value = memory
        if drawn is not None:
            attention = (query[:, :, :1].float() * key).sum(-1, keepdim=True).softmax(-2)
            drawn.append((attention.to(self.dtype) * value).transpose(1, 2).flatten(2))
        attended = attend(query, key, value, mask)
        x = x[:, keep] + self.merge_heads(attended.transpose(1, 2).flatten(2))
        hidden = self.widen(self.mlp_norm(x), silu=self.quick)
        return x + self.narrow(hidden if self.quick else self.activation(hidden)), memory


class Transformer:
    def __init__(self, source: Any, dtype: torch.dtype) -> None:
        self.blocks = [Block(block, dtype, is_last=block is source.resblocks[-1]) for block in source.resblocks]

    def in_int8(self) -> "Transformer":
        """A copy that shares these float32 weights. The last block costs little, and stays as it is."""
        rough = copy(self)
        rough.blocks = list(map(copy, self.blocks))
        for block in rough.blocks[:-1]:
            vars(block).update({name: Int8Linear(x) for name, x in vars(block).items() if isinstance(x, FrozenLinear)})
        return rough

    def first_token(self, x: Tensor, drawn: list[Tensor] | None = None, depth: int = 0) -> Tensor:
        """An image's class token: batch × tokens × width → batch × width. The last `depth` blocks add to `drawn`."""
        for left, block in zip(range(len(self.blocks), 0, -1), self.blocks, strict=True):
            x, _ = block(x, slice(1 if left == 1 else None), drawn=drawn if left <= depth else None)
        return x[:, 0]

    def remember(self, x: Tensor) -> list[Memory]:
        """What later tokens can see of the opening x, in each block."""
        memories = []
        for block in self.blocks:
            x, memory = block(x, past=x.new_empty(2, 1, block.heads, 0, x.shape[-1] // block.heads))
            memories.append(memory)
        return memories

    def last_token(self, x: Tensor, opening: list[Memory]) -> Tensor:
        """The end token of texts that continue one opening."""
        for block, past in zip(self.blocks[:-1], opening, strict=False):
            x, _ = block(x, past=past)
        return self.blocks[-1](x, slice(-1, None), opening[-1])[0][:, 0]
