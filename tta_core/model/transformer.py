"""The transformer of CLIP's two towers. Products run in the working precision; the residual stream is float32."""

from typing import Any

import torch
from open_clip.transformer import QuickGELU, ResidualAttentionBlock
from torch import Tensor, nn
from torch.nn import functional

from tta_core.model.linear import FrozenLinear

_QUICK_GELU_SLOPE = 1.702


def is_plain(transformer: Any) -> bool:
    """Whether every block is the kind that `Block` reproduces."""
    return all(
        type(block) is ResidualAttentionBlock and isinstance(block.ls_1, nn.Identity) for block in transformer.resblocks
    )


class Block:
    def __init__(self, source: Any, dtype: torch.dtype) -> None:
        self.heads = source.attn.num_heads
        self.attention_norm, self.mlp_norm, self.activation = source.ln_1, source.ln_2, source.mlp.gelu
        self.query_key_value = FrozenLinear(source.attn.in_proj_weight, source.attn.in_proj_bias, dtype)
        self.merge_heads = FrozenLinear(source.attn.out_proj.weight, source.attn.out_proj.bias, dtype)
        # QuickGELU(x) = SiLU(1.702 x) / 1.702. With the slope moved into the weights, one kernel does it all.
        self.quick = isinstance(self.activation, QuickGELU)
        slope = _QUICK_GELU_SLOPE if self.quick else 1.0
        self.widen = FrozenLinear(source.mlp.c_fc.weight * slope, source.mlp.c_fc.bias * slope, dtype)
        self.narrow = FrozenLinear(source.mlp.c_proj.weight / slope, source.mlp.c_proj.bias, dtype)

    def __call__(self, x: Tensor, *, causal: bool, keep: slice = slice(None)) -> Tensor:
        """batch × tokens × width → the same, for the tokens in `keep`."""
        projected = self.query_key_value(self.attention_norm(x))
        query, key, value = projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query[:, :, keep], key, value, is_causal=causal)
        x = x[:, keep] + self.merge_heads(attended.transpose(1, 2).flatten(2))
        hidden = self.widen(self.mlp_norm(x), silu=self.quick)
        return x + self.narrow(hidden if self.quick else self.activation(hidden))


class Transformer:
    """Returns only the token that CLIP reads, so the last block skips the others."""

    def __init__(self, source: Any, dtype: torch.dtype, *, causal: bool) -> None:
        self.blocks = [Block(block, dtype) for block in source.resblocks]
        self.causal = causal

    def __call__(self, x: Tensor) -> Tensor:
        """batch × tokens × width → batch × width: the end token of a text, the class token of an image."""
        for block in self.blocks[:-1]:
            x = block(x, causal=self.causal)
        # The end token sees every token, so it needs no mask.
        return self.blocks[-1](x, causal=False, keep=slice(-1, None) if self.causal else slice(1))[:, 0]
