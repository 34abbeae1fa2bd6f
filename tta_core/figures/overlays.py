"""Pictures that lie over the photo: signed evidence in two classes' colours, and plain amounts."""

import numpy as np
import torch
from PIL import Image, ImageColor
from torch import Tensor

from tta_core.figures.live import data_uri

CELLS = 84  # along the photo's long side; the browser smooths between them
_STRONGEST = 0.86  # opacity, so that the photo shows through everywhere
_FULL_FROM = 0.98  # the quantile of the sizes that is drawn at full strength


def cells_of(size: tuple[int, int]) -> tuple[int, int]:
    across, down = (max(1, round(CELLS * length / max(size))) for length in size)
    return across, down


def full_strength(values: Tensor) -> float:
    return max(float(torch.quantile(values.abs().flatten(), _FULL_FROM)), 1e-12)


def signed(values: Tensor, full: float, colours: tuple[str, str]) -> str:
    """The first colour where the values are positive. Opacity is in proportion to their size."""
    positive, negative = (np.array(ImageColor.getrgb(each), np.uint8) for each in colours)
    opacity = (255 * _STRONGEST * (values.abs() / full).clamp(max=1)).round().to(torch.uint8).numpy()
    hues = np.where(values.numpy()[..., None] >= 0, positive, negative)
    return data_uri(Image.fromarray(np.dstack([hues, opacity])))
