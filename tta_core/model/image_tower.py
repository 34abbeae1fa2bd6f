"""Normalised pixels in, embeddings out, with a gradient to the pixels when they ask for one."""

from contextlib import nullcontext
from copy import copy
from typing import Any

import torch
from open_clip.modified_resnet import ModifiedResNet
from open_clip.transformer import VisionTransformer
from torch import Tensor

from tta_core.errors import InputError
from tta_core.model.linear import FrozenLinear
from tta_core.model.resnet import speed_up_resnet
from tta_core.model.transformer import Transformer, is_plain

EVIDENCE_BLOCKS = 4  # the last ones; earlier blocks add little to the class token directly


def is_plain_vit(visual: Any) -> bool:
    """Whether this is a plain ViT that reads its class token. Any other tower runs in float32."""
    plain = type(visual) is VisionTransformer and visual.attn_pool is None and visual.pool_type == "tok"
    return plain and is_plain(visual.transformer)


def image_tower(visual: Any, dtype: torch.dtype) -> "FastViT | _AnyTower":
    return FastViT(visual, dtype) if is_plain_vit(visual) else _AnyTower(visual)


class _AnyTower:
    def __init__(self, visual: Any) -> None:
        self.visual = visual
        if type(visual) is ModifiedResNet:
            speed_up_resnet(visual)

    @property
    def token_width(self) -> int:
        raise InputError("This model's image tower is not a plain ViT, so it cannot take extra tokens.")

    def __call__(self, pixels: Tensor, extra_tokens: Tensor | None = None) -> Tensor:
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False) if pixels.is_cuda else nullcontext():
            return self.visual(pixels.contiguous(memory_format=torch.channels_last))


class FastViT:
    def __init__(self, visual: Any, dtype: torch.dtype) -> None:
        self.patch = visual.conv1.kernel_size[0]
        # Always float32: sixteen bits would round away most of a noise of one grey level.
        self.embed_patches = FrozenLinear(visual.conv1.weight.flatten(1), None, torch.float32)
        self.class_token, self.positions = visual.class_embedding, visual.positional_embedding
        self.first_norm, self.last_norm, self.projection = visual.ln_pre, visual.ln_post, visual.proj
        self.transformer = Transformer(visual.transformer, dtype)
        self.token_width: int = len(self.class_token)
        # A block's output matrix, the last norm's centring and gain, and the projection, as one product.
        ending = self.last_norm.weight[:, None] * self.projection
        merges = [block.attn.out_proj.weight for block in visual.transformer.resblocks[-EVIDENCE_BLOCKS:]]
        self.to_shares = [FrozenLinear(ending.T @ (merge - merge.mean(0)), None, dtype) for merge in merges]

    def in_int8(self) -> "FastViT":
        """It gives no gradient."""
        rough = copy(self)
        rough.transformer = self.transformer.in_int8()
        return rough

    def __call__(self, pixels: Tensor, extra_tokens: Tensor | None = None) -> Tensor:
        return self.last_norm(self.transformer.first_token(self._tokens(pixels, extra_tokens))) @ self.projection

    def with_shares(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Also N × rows × columns × D: what each patch adds to the output through the last blocks' attention."""
        drawn: list[Tensor] = []
        token = self.transformer.first_token(self._tokens(pixels), drawn, EVIDENCE_BLOCKS)
        shares = self.to_shares[0](drawn[0]).float()
        for to_shares, values in zip(self.to_shares[1:], drawn[1:], strict=True):
            shares += to_shares(values)
        shares /= (token.var(1, correction=0) + self.last_norm.eps).sqrt()[:, None, None]
        return self.last_norm(token) @ self.projection, shares[:, 1:].unflatten(1, (pixels.shape[2] // self.patch, -1))

    def _tokens(self, pixels: Tensor, extra_tokens: Tensor | None = None) -> Tensor:
        grid = pixels.unflatten(3, (-1, self.patch)).unflatten(2, (-1, self.patch))  # N × 3 × rows × p × columns × p
        patches = self.embed_patches(grid.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2))  # N × patches × width
        tokens = torch.cat([self.class_token.expand(len(pixels), 1, -1), patches], dim=1) + self.positions
        if extra_tokens is not None:  # they have no place in the image, and so no position
            tokens = torch.cat([tokens, extra_tokens.expand(len(pixels), -1, -1)], dim=1)
        return self.first_norm(tokens)
