"""A linear layer whose weights never change, on the fastest kernel that the device has."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tta_core.model.kernels import packs

TYPICAL_ROWS = 800  # a hint for oneDNN's weight layout; any number of rows works


class FrozenLinear:
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.packed = weight.device.type == "cpu" and packs(dtype)
        self.bias = None if bias is None else bias.to(dtype)
        self.weight = weight.to(dtype).contiguous()
        if self.packed:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_ROWS)

    def __call__(self, x: Tensor, *, silu: bool = False) -> Tensor:
        x = x.to(self.dtype)
        if not self.packed:
            product = functional.linear(x, self.weight, self.bias)
        elif x.requires_grad:
            product = _PackedProduct.apply(x, self)
        else:
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "swish" if silu else "none", [], "")
        return functional.silu(product, inplace=not product.requires_grad) if silu else product

    @cached_property
    def transposed(self) -> "FrozenLinear":
        return FrozenLinear(self.weight.to_dense().T, None, self.dtype)


class _PackedProduct(torch.autograd.Function):
    """oneDNN's packed product has no gradient of its own. The input's is a product with the transposed weights."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: FrozenLinear) -> Tensor:
        ctx.layer = layer
        return layer(x.detach()).detach()  # autograd would refuse to change a view in place

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.transposed(gradient), None
