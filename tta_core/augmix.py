"""AugMix (Hendrycks et al., 2020) as TPT uses it: a crop blended with three chains of mild distortions."""

import random
import threading
from collections.abc import Callable

import numpy as np
import torch
from PIL import Image, ImageOps

CHAINS, MAX_CHAIN_LENGTH = 3, 3
STRENGTHS = (0.01, 0.1)
_SIDE = 224  # at which the shifts are whole pixels

_global_generator = threading.Lock()


def _affine(crop: Image.Image, *matrix: float) -> Image.Image:
    return crop.transform(crop.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


def _shift(crop: Image.Image, u: float) -> float:
    return int(_SIDE * u / 3) * crop.width / _SIDE


# Each takes a strength u with a random sign. `int` rounds its size down, and keeps the sign.
OPERATIONS: dict[str, Callable[[Image.Image, float], Image.Image]] = {
    "autocontrast": lambda crop, u: ImageOps.autocontrast(crop),
    "equalise": lambda crop, u: ImageOps.equalize(crop),
    "posterise": lambda crop, u: ImageOps.posterize(crop, 4),
    "solarise": lambda crop, u: ImageOps.solarize(crop, 256 - int(256 * abs(u))),
    "rotate": lambda crop, u: crop.rotate(int(30 * u), Image.Resampling.BILINEAR),
    "shear x": lambda crop, u: _affine(crop, 1, 0.3 * u, 0, 0, 1, 0),
    "shear y": lambda crop, u: _affine(crop, 1, 0, 0, 0.3 * u, 1, 0),
    "shift x": lambda crop, u: _affine(crop, 1, 0, _shift(crop, u), 0, 1, 0),
    "shift y": lambda crop, u: _affine(crop, 1, 0, 0, 0, 1, _shift(crop, u)),
}


def augmix(crop: Image.Image, seed: int) -> Image.Image:
    generator = random.Random(seed)
    weights = np.array([generator.expovariate(1) for _ in range(CHAINS)])  # over their sum, Dirichlet(1, 1, 1)
    kept = generator.random()
    mixed = kept * np.asarray(crop)
    for weight in weights / weights.sum():
        distorted = crop
        for operation in generator.choices(list(OPERATIONS.values()), k=generator.randint(1, MAX_CHAIN_LENGTH)):
            distorted = operation(distorted, generator.uniform(*STRENGTHS) * generator.choice((-1, 1)))
        mixed += (1 - kept) * weight * np.asarray(distorted)
    return Image.fromarray(mixed.round().astype(np.uint8))


def torchvision_augmix(crop: Image.Image, seed: int) -> Image.Image:
    """What the views in a format-1 run file were encoded with. At severity 1, all its magnitudes are zero.

    It takes no generator, so it borrows the global one and puts it back as it was.
    """
    from torchvision.transforms import AugMix, InterpolationMode

    with _global_generator, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return AugMix(severity=1, all_ops=False, interpolation=InterpolationMode.BILINEAR)(crop)
