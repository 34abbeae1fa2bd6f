"""The views of a photo: CLIP's own centre crop, then seeded random crops and flips."""

import math
import random
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate

from tta_core.corruptions import CORRUPTIONS
from tta_core.settings import Settings, setting

# torchvision's RandomResizedCrop defaults, which both papers use.
CROP_RATIO = (3 / 4, 4 / 3)
CROP_ATTEMPTS = 10
MAX_VIEWS = 512

_global_generator = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class ViewSettings(Settings):
    views: int = setting(
        64,
        "Views",
        "The original and its random crops.",
        symbol="N",
        limits=(8, MAX_VIEWS),
        stops=(8, 16, 32, 64, 128, 256, 512),
    )
    seed: int = setting(0, "Seed", "Chooses the crops and TNT's first noise.", limits=(0, 2**32 - 1))
    smallest_crop: float = setting(
        0.08,
        "Smallest crop",
        "As a share of the photo's area.",
        limits=(0.01, 1),
        stops=(0.02, 0.05, 0.08, 0.15, 0.3, 0.5, 0.8),
    )
    flip: str = setting("on", "Flip", "Mirror half of the crops.", choices={"on": "On", "off": "Off"})
    augmix: str = setting(
        "off",
        "AugMix",
        "Blend each crop with distorted copies, as TPT does outside ImageNet.",
        choices={"off": "Off", "on": "On"},
    )
    corruption: str = setting(
        "none",
        "Corruption",
        "An ImageNet-C corruption, applied to the photo before it is cropped.",
        choices={"none": "None"} | {name: each.label for name, each in CORRUPTIONS.items()},
    )
    severity: int = setting(3, "Severity", "How strong the corruption is.", limits=(1, 5), stops=(1, 2, 3, 4, 5))


@dataclass(frozen=True)
class View:
    """A box on the photo, in pixels."""

    kind: Literal["original", "crop", "supplied", "embedding"]  # the last two are not cut from the photo
    left: int
    top: int
    width: int
    height: int
    flip: bool = False
    augmix_seed: int | None = None

    def fits(self, size: tuple[int, int]) -> bool:
        spans = (self.left, self.width, size[0]), (self.top, self.height, size[1])
        return all(0 <= start < start + length <= limit for start, length, limit in spans)


def draw_views(size: tuple[int, int], settings: ViewSettings, supplied: int = 0) -> tuple[View, ...]:
    """View 0 is the original. The crops depend only on the photo's size and the seed."""
    generator = random.Random(settings.seed)
    side = min(size)
    original = View("original", (size[0] - side) // 2, (size[1] - side) // 2, side, side)
    crops = [_random_crop(*size, settings, generator) for _ in range(settings.views - 1)]
    if settings.augmix == "on":
        crops = [replace(crop, augmix_seed=generator.getrandbits(32)) for crop in crops]
    return (original, *crops, *[View("supplied", 0, 0, *size)] * supplied)


def _random_crop(width: int, height: int, settings: ViewSettings, generator: random.Random) -> View:
    flip = generator.random() < 0.5 and settings.flip == "on"
    for _ in range(CROP_ATTEMPTS):
        area = width * height * generator.uniform(settings.smallest_crop, 1.0)
        ratio = math.exp(generator.uniform(*map(math.log, CROP_RATIO)))
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < across <= width and 0 < down <= height:
            left, top = generator.randint(0, width - across), generator.randint(0, height - down)
            return View("crop", left, top, across, down, flip)
    across, down = min(width, round(height * CROP_RATIO[1])), min(height, round(width / CROP_RATIO[0]))
    return View("crop", (width - across) // 2, (height - down) // 2, across, down, flip)


def render_view(photo: Image.Image, view: View, side: int) -> Image.Image:
    if view.kind == "original":
        return _centre_crop(photo, side)
    cut = photo.crop((view.left, view.top, view.left + view.width, view.top + view.height))
    resized = cut.resize((side, side), Image.Resampling.BILINEAR)
    flipped = resized.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if view.flip else resized
    return flipped if view.augmix_seed is None else _augmix(flipped, view.augmix_seed)


def cut_view(photo: torch.Tensor, view: View, side: int) -> torch.Tensor:
    """`render_view` for a plain crop, to within one level. The photo is 1 × 3 × H × W: bytes, or floats on a GPU."""
    cut = photo[..., view.top : view.top + view.height, view.left : view.left + view.width]
    for size in ((view.height, side), (side, side)):  # Pillow rounds after each axis
        cut = interpolate(cut, size, mode="bilinear", antialias=True)
        if cut.is_floating_point():
            cut = cut.add_(0.5).floor_()
    return (cut.flip(-1) if view.flip else cut).to(torch.uint8)


def _augmix(crop: Image.Image, seed: int) -> Image.Image:
    """torchvision's AugMix takes no generator, so it borrows the global one and puts it back as it was."""
    from torchvision.transforms import AugMix, InterpolationMode

    with _global_generator, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return AugMix(severity=1, all_ops=False, interpolation=InterpolationMode.BILINEAR)(crop)


def _centre_crop(photo: Image.Image, side: int) -> Image.Image:
    """Resize and centre crop as CLIP does, without resizing the rest of a panorama."""
    spans = []
    for length in photo.size:
        resized = int(side * length / min(photo.size))
        start = round((resized - side) / 2)
        spans.append((start * length / resized, (start + side) * length / resized))
    (left, right), (top, bottom) = spans
    return photo.resize((side, side), Image.Resampling.BICUBIC, box=(left, top, right, bottom))


def stack_pixels(pictures: Iterable[Image.Image]) -> torch.Tensor:
    """N × 3 × side × side, as bytes: a quarter of the memory, and of the copy to the device."""
    return torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])).permute(0, 3, 1, 2)


def render_views(photo: Image.Image, views: Sequence[View], side: int) -> torch.Tensor:
    return stack_pixels(render_view(photo, view, side) for view in views)
