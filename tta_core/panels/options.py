"""How a figure can be looked at, and the sizes at which it is printed."""

from dataclasses import dataclass

# The first choice is the default.
OPTIONS = {
    "projection": {"umap": "UMAP", "pca": "PCA"},
    "colour": {"class": "Class", "inlierness": "Trust", "entropy": "Entropy", "outcome": "Outcome"},
    "marks": {"dots": "Dots", "shapes": "Shapes", "crops": "Crops"},
    "zoom": {"all": "All", "path": "Path"},
    "gain": {"true": "True strength", "amplified": "Amplified"},
    "names": {"map": "On the map", "key": "In a key"},
    "bandwidths": {"one": "One", "all": "All"},
    "theme": {"light": "Light", "dark": "Dark"},
    "screen": {"wide": "Wide", "narrow": "Narrow"},
}

DEFAULT_FRAME: dict[str, str | int] = {name: next(iter(values)) for name, values in OPTIONS.items()}
DEFAULT_FRAME |= {"step": 0, "view": 0, "picked": 0, "selection": "hidden", "choice": 0}


@dataclass(frozen=True)
class Size:
    label: str
    inches: float
    pixels: int  # across; few enough that the smallest text, 11 pixels, prints at 7 points or more


SIZES = {
    "column": Size("One column, 3.25 in", 3.25, 360),
    "double": Size("Two columns, 6.875 in", 6.875, 760),
    "slide": Size("Slide, 16:9", 40 / 3, 800),
}
SLIDE_HEIGHT = 450
