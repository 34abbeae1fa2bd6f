"""The views of a photo: the model's own square of it, then seeded random crops and flips."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate

from tta_core.augmix import augmix, torchvision_augmix
from tta_core.corruptions import CORRUPTIONS
from tta_core.preprocessing import Preprocessing, resize_centre
from tta_core.settings import Settings, setting

# torchvision's RandomResizedCrop defaults, which both papers use.
CROP_RATIO = (3 / 4, 4 / 3)
CROP_ATTEMPTS = 10
MIN_VIEWS, MAX_VIEWS = 8, 512


@dataclass(frozen=True, kw_only=True)
class ViewSettings(Settings):
    views: int = setting(
        64,
        "Views",
        "The original and its random crops.",
        symbol="N",
        limits=(MIN_VIEWS, MAX_VIEWS),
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

    kind: Literal["original", "crop", "drawn", "supplied", "embedding", "point"]  # the first three are of the photo
    left: int
    top: int
    width: int
    height: int
    flip: bool = False
    augmix_seed: int | None = None
    preprocessing: Preprocessing | None = None  # the original's; a format-1 run file has none, and a centre crop
    augmix_kind: Literal["tpt", "torchvision"] = "tpt"  # the second is only in runs from format 1

    def fits(self, size: tuple[int, int]) -> bool:
        spans = (self.left, self.width, size[0]), (self.top, self.height, size[1])
        return all(0 <= start < start + length <= limit for start, length, limit in spans)


def draw_views(
    size: tuple[int, int], settings: ViewSettings, supplied: int = 0, preprocessing: Preprocessing = Preprocessing()
) -> tuple[View, ...]:
    """View 0 is the original. The crops depend only on the photo's size and the seed.

    Each kind of choice has a generator of its own, so none moves another, and more views only add to the end.
    """
    places, blends = (random.Random(f"{settings.seed} {purpose}") for purpose in ("fallback", "augmix"))
    crops = random_crops(size, settings, lambda spare: places.randint(0, spare))
    if settings.augmix == "on":
        crops = [replace(crop, augmix_seed=blends.getrandbits(32)) for crop in crops]
    original = View("original", *preprocessing.box(size), preprocessing=preprocessing)
    return (original, *crops, *[View("supplied", 0, 0, *size)] * supplied)


def random_crops(size: tuple[int, int], settings: ViewSettings, place: Callable[[int], int]) -> list[View]:
    """Where no attempt fits, as on a panorama, the largest box that does is put at `place(pixels to spare)`."""
    (width, height), generator = size, random.Random(settings.seed)

    def crop() -> View:
        flip = generator.random() < 0.5 and settings.flip == "on"
        for _ in range(CROP_ATTEMPTS):
            area = width * height * generator.uniform(settings.smallest_crop, 1.0)
            ratio = math.exp(generator.uniform(*map(math.log, CROP_RATIO)))
            across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
            if 0 < across <= width and 0 < down <= height:
                left, top = generator.randint(0, width - across), generator.randint(0, height - down)
                return View("crop", left, top, across, down, flip)
        across, down = min(width, round(height * CROP_RATIO[1])), min(height, round(width / CROP_RATIO[0]))
        return View("crop", place(width - across), place(height - down), across, down, flip)

    return [crop() for _ in range(settings.views - 1)]


def render_view(photo: Image.Image, view: View, side: int) -> Image.Image:
    if view.kind == "original":
        return view.preprocessing.square(photo, side) if view.preprocessing else resize_centre(photo, side)
    cut = photo.crop((view.left, view.top, view.left + view.width, view.top + view.height))
    resized = cut.resize((side, side), Image.Resampling.BILINEAR)
    flipped = resized.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if view.flip else resized
    if view.augmix_seed is None:
        return flipped
    return (augmix if view.augmix_kind == "tpt" else torchvision_augmix)(flipped, view.augmix_seed)


def cut_view(photo: torch.Tensor, view: View, side: int) -> torch.Tensor:
    """`render_view` for a plain crop, to within one level. The photo is 1 × 3 × H × W: bytes, or floats on a GPU."""
    cut = photo[..., view.top : view.top + view.height, view.left : view.left + view.width]
    for size in ((view.height, side), (side, side)):  # Pillow rounds after each axis
        cut = interpolate(cut, size, mode="bilinear", antialias=True)
        if cut.is_floating_point():
            cut = cut.add_(0.5).floor_()
    return (cut.flip(-1) if view.flip else cut).to(torch.uint8)


def stack_pixels(pictures: Iterable[Image.Image]) -> torch.Tensor:
    """N × 3 × side × side, as bytes: a quarter of the memory, and of the copy to the device."""
    return torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])).permute(0, 3, 1, 2)


def render_views(photo: Image.Image, views: Sequence[View], side: int) -> torch.Tensor:
    return stack_pixels(render_view(photo, view, side) for view in views)
