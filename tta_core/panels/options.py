"""How a figure can be looked at."""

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
