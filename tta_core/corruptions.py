"""Five of ImageNet-C's corruptions (Hendrycks and Dietterich, 2019), at its five severities.

Its values are for a 224-pixel image, so every length here grows with the photo's short side: the blur's radius, the
noise's grain, and the blocks of JPEG and pixelation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

REFERENCE_SIDE = 224


def _levels(image: Image.Image) -> NDArray[np.float32]:
    return np.asarray(image, dtype=np.float32)


def _image(levels: NDArray[np.floating]) -> Image.Image:
    return Image.fromarray(levels.clip(0, 255).round().astype(np.uint8))


def _size_at(image: Image.Image, short_side: float) -> tuple[int, int]:
    scale = min(1, short_side / min(image.size))
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _defocus(image: Image.Image, radius: float, seed: int) -> Image.Image:
    from scipy.signal import fftconvolve  # slow to import, and rarely needed

    radius *= min(image.size) / REFERENCE_SIDE
    reach = int(radius)
    rows, columns = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    disc = (rows**2 + columns**2 <= radius**2).astype(np.float32)[..., None]
    padded = np.pad(_levels(image), ((reach, reach), (reach, reach), (0, 0)), mode="reflect")
    return _image(fftconvolve(padded, disc / disc.sum(), mode="valid", axes=(0, 1)))


def _gaussian_noise(image: Image.Image, sigma: float, seed: int) -> Image.Image:
    width, height = _size_at(image, REFERENCE_SIDE)
    # A stream apart from TNT's, whose first noise comes from the same seed.
    grains = np.random.RandomState([seed, 1]).normal(0, 255 * sigma, (height, width, 3)).astype(np.float32)
    rows, columns = np.arange(image.height) * height // image.height, np.arange(image.width) * width // image.width
    return _image(_levels(image) + grains[rows][:, columns])


def _jpeg(image: Image.Image, quality: float, seed: int) -> Image.Image:
    packed = BytesIO()
    image.resize(_size_at(image, REFERENCE_SIDE)).save(packed, "JPEG", quality=int(quality))
    return Image.open(packed).resize(image.size)


def _contrast(image: Image.Image, factor: float, seed: int) -> Image.Image:
    levels = _levels(image)
    means = levels.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    return _image((levels - means) * factor + means)


def _pixelate(image: Image.Image, scale: float, seed: int) -> Image.Image:
    coarse = image.resize(_size_at(image, REFERENCE_SIDE * scale), Image.Resampling.BOX)
    return coarse.resize(image.size, Image.Resampling.NEAREST)


@dataclass(frozen=True)
class Corruption:
    label: str
    apply: Callable[[Image.Image, float, int], Image.Image]
    strengths: tuple[float, float, float, float, float]


CORRUPTIONS = {
    "defocus": Corruption("Defocus blur", _defocus, (3, 4, 6, 8, 10)),
    "noise": Corruption("Gaussian noise", _gaussian_noise, (0.08, 0.12, 0.18, 0.26, 0.38)),
    "jpeg": Corruption("JPEG", _jpeg, (25, 18, 15, 10, 7)),
    "contrast": Corruption("Low contrast", _contrast, (0.4, 0.3, 0.2, 0.1, 0.05)),
    "pixelate": Corruption("Pixelation", _pixelate, (0.6, 0.5, 0.4, 0.3, 0.25)),
}


def corrupt(image: Image.Image, name: str, severity: int, seed: int) -> Image.Image:
    if name == "none":
        return image
    corruption = CORRUPTIONS[name]
    return corruption.apply(image, corruption.strengths[severity - 1], seed)
