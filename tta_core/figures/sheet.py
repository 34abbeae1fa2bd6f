"""The paper that a figure is printed on. Text keeps its size in pixels, so larger type means fewer pixels an inch."""

from dataclasses import dataclass

from tta_core.errors import InputError
from tta_core.figures.live import Figure
from tta_core.figures.style import Style
from tta_core.figures.theme import SMALL_SIZE


@dataclass(frozen=True)
class Size:
    label: str
    inches: float
    pixels: int  # across; few enough that the smallest text, 11 pixels, prints at 7 points, or 15 on a slide


SIZES = {
    "column": Size("One column, 3.25 in", 3.25, 360),
    "double": Size("Two columns, 6.875 in", 6.875, 760),
    "slide": Size("Slide, 16:9", 40 / 3, 704),
}
NARROW = 520  # pixels; under this, a figure is laid out as for one column
_PIXELS = {"width": (160, 3000), "height": (80, 3000)}
_DENSITY = "pixels_per_inch"  # in a figure's `layout.meta`, across and down


@dataclass(frozen=True)
class Sheet:
    size: str
    width: int  # these two are in pixels
    height: int | None  # None leaves it to what is drawn
    density: tuple[float, float]

    @classmethod
    def of(cls, size: str, style: Style | None = None) -> "Sheet":
        if not isinstance(size, str) or size not in SIZES:
            raise InputError(f"The size must be one of {', '.join(SIZES)}; got {size!r:.60}.")
        style, usual = style or Style(), SIZES[size]
        density = 72 * SMALL_SIZE / style.text_size if style.text_size else usual.pixels / usual.inches
        across = style.width or usual.inches
        down = style.height or (across * 9 / 16 if size == "slide" else None)
        width, height = _pixels("width", across, density), _pixels("height", down, density) if down else None
        return cls(size, width, height, (width / across, height / down if height and down else width / across))

    @property
    def inches(self) -> float:
        return self.width / self.density[0]

    @property
    def is_slide(self) -> bool:
        return self.size == "slide"

    def holding(self, figure: Figure, height: float) -> Figure:
        """The figure with its printed size, which it keeps through any edits in Plotly."""
        size = {"width": self.width, "height": self.height or round(height), "meta": {_DENSITY: list(self.density)}}
        return figure | {"layout": figure["layout"] | size}


def _pixels(what: str, inches: float, density: float) -> int:
    (least, most), points = _PIXELS[what], 72 * SMALL_SIZE / density
    if not least <= (pixels := round(inches * density)) <= most:
        raise InputError(
            f"With text of {points:.3g} points, the {what} must be from {least / density:.2f} to "
            f"{most / density:.1f} inches; got {inches:.3g}."
        )
    return pixels


def density_of(figure: Figure) -> tuple[float, float] | None:
    """None if it has no printed size."""
    meta = figure["layout"].get("meta")
    return tuple(meta[_DENSITY]) if isinstance(meta, dict) and _DENSITY in meta else None


def inches_of(figure: Figure) -> tuple[float, float]:
    density = density_of(figure)
    assert density
    return figure["layout"]["width"] / density[0], figure["layout"]["height"] / density[1]
