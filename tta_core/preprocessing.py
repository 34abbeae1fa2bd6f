"""The original view: a photo made square in the way that its model was trained to see it."""

from dataclasses import dataclass
from typing import Annotated, Literal

from PIL import Image
from pydantic import Field

_MAX_ASPECT = 100  # a longer strip, resized whole, would take hundreds of megabytes


@dataclass(frozen=True)
class Preprocessing:
    """Named as in open_clip. The defaults are OpenAI's."""

    resize_mode: Literal["shortest", "squash", "longest"] = "shortest"  # crop, stretch or pad
    interpolation: Literal["bicubic", "bilinear", "random"] = "bicubic"  # the last is bicubic, outside training
    fill_color: Annotated[int, Field(ge=0, le=255)] = 0

    def box(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """The left, top, width and height of what the model sees."""
        if self.resize_mode != "shortest":
            return 0, 0, *size
        side = min(size)
        return (size[0] - side) // 2, (size[1] - side) // 2, side, side

    def square(self, photo: Image.Image, side: int) -> Image.Image:
        resample = Image.Resampling.BILINEAR if self.interpolation == "bilinear" else Image.Resampling.BICUBIC
        if self.resize_mode == "squash":
            return photo.resize((side, side), resample)
        if self.resize_mode == "longest":
            width, height = (max(1, round(length / (max(photo.size) / side))) for length in photo.size)
            padded = Image.new("RGB", (side, side), (self.fill_color,) * 3)
            padded.paste(photo.resize((width, height), resample), ((side - width) // 2, (side - height) // 2))
            return padded
        if max(photo.size) > _MAX_ASPECT * min(photo.size):
            return resize_centre(photo, side, resample)
        (width, left), (height, top) = _lengths_and_starts(photo, side)
        return photo.resize((width, height), resample).crop((left, top, left + side, top + side))


def resize_centre(photo: Image.Image, side: int, resample: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    """The centre crop without resizing the rest. Pillow then rounds a little differently."""
    (left, right), (top, bottom) = (
        (start * length / resized, (start + side) * length / resized)
        for length, (resized, start) in zip(photo.size, _lengths_and_starts(photo, side), strict=True)
    )
    return photo.resize((side, side), resample, box=(left, top, right, bottom))


def _lengths_and_starts(photo: Image.Image, side: int) -> list[tuple[int, int]]:
    """For each axis, its length once the short side is `side`, and where the centre crop then starts."""
    lengths = [int(side * length / min(photo.size)) for length in photo.size]
    return [(length, round((length - side) / 2)) for length in lengths]
