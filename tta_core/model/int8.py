"""A ViT's products in bytes, for CPUs that have no 16-bit units. Nothing is calibrated, and no view affects another.

Rounding the weights does most of the harm, since every token meets the same error. So the two rows that matter most
are not rounded: the class token, and the mean of the patches. Only each patch's difference from that mean is rounded,
after a Hadamard rotation has spread its outliers (as in QuaRot, Ashkboos et al., 2024). The weights undo the rotation.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from tta_core.model.kernels import has_half_weights
from tta_core.model.linear import TYPICAL_ROWS, FrozenLinear

GROUP = 32  # channels that are rotated together
_REACH = 96  # an input's levels on either side of zero. Fewer than 127 leave more for the weights.
_PAIR_LIMIT = 32767 // (2 * _REACH) - 1  # without VNNI, the sum of two neighbouring products must fit in 16 bits


@cache
def _rotation() -> FrozenLinear:
    hadamard = torch.ones(1, 1)
    while len(hadamard) < GROUP:
        hadamard = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), hadamard)
    return FrozenLinear(hadamard / GROUP**0.5, None, torch.float32)


def _rotated(x: Tensor) -> Tensor:
    return _rotation()(x.reshape(-1, GROUP)).view(x.shape)


def rounded_weights(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Levels, and each row's step. No sum can saturate, so every x86 CPU gets the same products."""
    pairs = (weight[:, 0::2] + weight[:, 1::2]).abs()
    steps = torch.maximum(weight.abs().amax(1) / 127, pairs.amax(1) / _PAIR_LIMIT).clamp(min=1e-20)
    return (weight / steps[:, None]).round().to(torch.int8), steps


def for_few_rows(exact: FrozenLinear) -> Callable[[Tensor], Tensor]:
    """A few rows cost only the reading of the weights, so they are stored in float16. The sums stay in float32."""
    if not has_half_weights():
        return exact
    packed = torch.ops.quantized.linear_prepack_fp16(exact.weight.to_dense(), exact.bias)
    return lambda x: torch.ops.quantized.linear_dynamic_fp16(x, packed)


class Int8Linear:
    def __init__(self, exact: FrozenLinear) -> None:
        self.exact = for_few_rows(exact)
        levels, self.steps = rounded_weights(_rotated(exact.weight.to_dense()))
        self.weight = torch.ops.onednn.qlinear_prepack(levels, [TYPICAL_ROWS, levels.shape[1]])
        self.zeros = torch.zeros(len(levels), dtype=torch.long)

    def __call__(self, x: Tensor, *, silu: bool = False) -> Tensor:
        """views × tokens × width, with the class token first."""
        mean = x[:, 1:].mean(1, keepdim=True)
        differences = _rotated(x).sub_(_rotated(mean))  # in this order, one large tensor is made and not two
        steps = torch.maximum(differences.amax(-1, True), -differences.amin(-1, True)).clamp_(min=1e-20) / _REACH
        levels = differences.div_(steps).add_(_REACH + 0.5).short().to(torch.uint8)  # five times as fast as in one cast
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _REACH, self.weight, self.steps, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        exact = self.exact(torch.cat([x[:, :1], mean], 1))
        torch.addcmul(exact[:, 1:], product, steps, out=product)
        product[:, 0] = exact[:, 0]
        return functional.silu(product, inplace=True) if silu else product
