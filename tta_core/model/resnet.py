"""CLIP's ResNet on faster layers. It stays in float32: sixteen bits move its embeddings too far."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from tta_core.model.linear import FrozenLinear


class _Pointwise(nn.Module):
    """A linear layer along one axis. In a lane, torch's own 1 × 1 convolution leaves oneDNN, and is half as fast."""

    def __init__(self, layer: nn.Conv2d | nn.Linear, axis: int) -> None:
        super().__init__()
        self.linear, self.axis = FrozenLinear(layer.weight.flatten(1), layer.bias, torch.float32), axis

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x.movedim(self.axis, -1)).movedim(-1, self.axis)


def speed_up_resnet(resnet: nn.Module) -> None:
    """Folds each norm into the convolution before it, and packs the products' weights."""
    for parent in list(resnet.modules()):
        children = list(parent.named_children())
        for (name, layer), (norm_name, norm) in pairwise(children):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                fused = fuse_conv_bn_eval(layer, norm)
                fused.weight.data = fused.weight.contiguous(memory_format=torch.channels_last)
                setattr(parent, name, _Pointwise(fused, 1) if fused.kernel_size == (1, 1) else fused)
                setattr(parent, norm_name, nn.Identity())
        for name, layer in children:
            if isinstance(layer, nn.Linear):
                setattr(parent, name, _Pointwise(layer, -1))
