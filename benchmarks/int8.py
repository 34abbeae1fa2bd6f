"""A trial of int8 for ViT-B/16's products, with the activation outliers handled. docs/performance.md has the verdict.

A layer's input is centred, and its large channels are shrunk at the weights' expense (SmoothQuant, Xiao et al., 2023).
A Hadamard rotation then spreads what outliers remain (QuaRot, Ashkboos et al., 2024). The weights undo all three.
"""

import copy
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import open_clip
import torch
from scipy.linalg import hadamard
from torch import Tensor
from torch.nn.functional import layer_norm

from benchmarks import fidelity
from benchmarks.baselines import Plain
from benchmarks.inputs import PHOTO, PHOTOS, views_of
from benchmarks.timing import race, table, versus
from tta_core import load_image, load_model
from tta_core.model.clip import Model
from tta_core.model.linear import FrozenLinear
from tta_core.model.loading import DEFAULT_MODEL

CPU = torch.device("cpu")
GROUP = 64  # channels that are rotated together
ROTATION = torch.tensor(hadamard(GROUP)).float() / GROUP**0.5


def rotated(x: Tensor) -> Tensor:
    return (x.unflatten(-1, (-1, GROUP)) @ ROTATION).flatten(-2)


class Basis:
    """The basis in which some layers' shared input is rounded, fitted on samples of that input."""

    def __init__(self, samples: Tensor, layers: Sequence[FrozenLinear]) -> None:
        largest = torch.cat([layer.weight.to_dense().float() for layer in layers]).abs().amax(0)
        self.centre = samples.mean(0)
        self.spread = ((samples - self.centre).abs().amax(0).clamp(min=1e-4) / largest.clamp(min=1e-5)).sqrt()
        self.step = rotated((samples - self.centre) / self.spread).abs().amax(1).quantile(0.99).item() / 127

    def product(self, layer: FrozenLinear, step: float) -> tuple[Callable[..., Tensor], Tensor]:
        """The layer as a product with bytes, and its bias."""
        assert layer.bias is not None
        weight = layer.weight.to_dense().float()
        turned = rotated(weight * self.spread)
        steps = turned.abs().amax(1).clamp(min=1e-12) / 127
        packed = torch.ops.onednn.qlinear_prepack((turned / steps[:, None]).round().to(torch.int8), None)
        zeros = torch.zeros(len(steps), dtype=torch.long)

        def multiply(x: Tensor, bias: Tensor | None, silu: bool = False) -> Tensor:
            ending: tuple[object, ...] = torch.bfloat16, "swish" if silu else "none", [], ""
            return torch.ops.onednn.qlinear_pointwise(x, step, 128, packed, steps, zeros, bias, 1.0, 0, *ending)

        return multiply, layer.bias + weight @ self.centre


def after_norm(block: Any, norm_name: str, names: Sequence[str], samples: Tensor) -> None:
    """A norm's output has a steady size, so one step suits every token, and all but the rotation folds into it."""
    norm, basis = getattr(block, norm_name), Basis(samples, [getattr(block, name) for name in names])
    gain, shift = norm.weight / basis.spread, (norm.bias - basis.centre) / basis.spread
    rotate = FrozenLinear(ROTATION / basis.step, torch.full([GROUP], 128.5), torch.float32)

    def as_bytes(x: Tensor) -> Tensor:
        normed = layer_norm(x, x.shape[-1:], gain, shift)
        return rotate(normed.view(-1, GROUP)).clamp_(0, 255).to(torch.uint8).view(x.shape)

    setattr(block, norm_name, as_bytes)
    for name in names:
        multiply, bias = basis.product(getattr(block, name), basis.step)
        setattr(block, name, partial(multiply, bias=bias))


def by_token(layer: FrozenLinear, samples: Tensor) -> Callable[[Tensor], Tensor]:
    """Other inputs vary too much for that, so each token gets a step of its own."""
    basis = Basis(samples, [layer])
    multiply, bias = basis.product(layer, 1.0)
    gain, shift, bias = (each.bfloat16() for each in (1 / basis.spread, -basis.centre / basis.spread, bias))
    rotate = FrozenLinear(ROTATION, None, torch.bfloat16)

    def run(x: Tensor) -> Tensor:
        turned = rotate(torch.addcmul(shift, x, gain).view(-1, GROUP)).view(x.shape).float()
        step = turned.abs().amax(-1, keepdim=True) / 127
        levels = turned.div_(step).add_(128.5).to(torch.uint8)
        return torch.addcmul(bias, multiply(levels, None), step.bfloat16())

    return run


def quantised(everywhere: bool) -> fidelity.Encoder:
    """Calibrated on the example photos, which are not among those it is judged on."""
    clip = Plain(DEFAULT_MODEL, CPU).clip
    model: Any = Model(DEFAULT_MODEL, clip, open_clip.get_tokenizer(DEFAULT_MODEL), CPU, torch.bfloat16)
    blocks, samples = model._images.transformer.blocks, defaultdict(list)

    def recording(layer: FrozenLinear, x: Tensor, **options: bool) -> Tensor:
        samples[layer].append(x[:, ::3].flatten(0, 1).float())
        return layer(x, **options)

    model._images.transformer.blocks = list(map(copy.copy, blocks))
    for block, name in product(model._images.transformer.blocks, ("key_value", "merge_heads", "widen", "narrow")):
        setattr(block, name, partial(recording, getattr(block, name)))
    model.encode_images(torch.cat([views_of(load_image(path))[:4] for path in PHOTOS]))
    model._images.transformer.blocks = blocks

    for block in blocks:
        block.dtype = torch.uint8
        after_norm(block, "attention_norm", ["query", "key_value"], torch.cat(samples[block.key_value]))
        after_norm(block, "mlp_norm", ["widen"], torch.cat(samples[block.widen]))
        if everywhere:
            block.merge_heads = by_token(block.merge_heads, torch.cat(samples[block.merge_heads]))
            block.narrow = by_token(block.narrow, torch.cat(samples[block.narrow]))
    return model.encode_images


def trials() -> dict[str, fidelity.Encoder]:
    return {"int8 after the norms": quantised(everywhere=False), "int8 everywhere": quantised(everywhere=True)}


if __name__ == "__main__":
    encoders, pixels = trials(), views_of(load_image(PHOTO))
    table("Encoding 64 views", "The default", "int8", "Speed-up")
    for label, encode in encoders.items():
        versus(label, *race([partial(load_model(device=CPU).encode_images, pixels), partial(encode, pixels)], 5))
    fidelity.compare(sys.argv[1], load_model(precision="float32", device=CPU).encode_images, encoders)
