"""Points in a plane, as embeddings. Lifted onto a sphere, they go through the same solvers as a photo's views."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tta_core.edits import as_text, rows_of
from tta_core.errors import InputError
from tta_core.settings import Settings, setting

REACH = (0.36, 0.26)  # this near the pole, the view from above is all but undistorted
MIN_POINTS, MAX_POINTS = 8, 80
CLASS_NAMES = ("class A", "class B", "class C")


def _crowd(x: float, y: float, spread: float, count: int) -> list[tuple[float, float]]:
    """A sunflower's spiral: denser in the middle, and the same on every machine."""
    turns, radii = np.arange(count) * 2.39996, spread * ((np.arange(count) + 0.5) / count) ** 0.7
    return list(zip((x + radii * np.cos(turns)).tolist(), (y + radii * np.sin(turns)).tolist(), strict=True))


@dataclass(frozen=True)
class Scene:
    title: str
    caption: str
    classes: list[tuple[float, float]]
    points: list[tuple[float, float]]  # the first is the start
    is_baselines: bool = False  # whether the default method's baseline leads it


SCENES = {
    "hill": Scene(
        "The hill",
        "MeanShift moves to the mean of the points near it, again and again, and so climbs the hill that they make.",
        [(0.22, 0.17), (-0.27, 0.1), (-0.1, -0.2)],
        [(-0.15, 0.01), *_crowd(0.13, 0.02, 0.2, 18), *_crowd(-0.11, -0.03, 0.09, 10)],
        is_baselines=True,
    ),
    "crowd": Scene(
        "An unsure crowd",
        "The big crowd lies where two classes meet, so its points are unsure. MeanShift joins it; MTA does not.",
        [(0.24, 0.0), (-0.24, 0.15), (-0.25, -0.15)],
        [(0.03, 0.09), *_crowd(-0.14, 0.0, 0.12, 25), *_crowd(0.18, 0.0, 0.07, 13)],
    ),
    "collapse": Scene(
        "Collapse",
        "One point is sure, and the rest are not. It backs itself up until it holds nearly all the trust.",
        [(0.24, 0.0), (-0.24, 0.09), (-0.24, -0.08)],
        [(0.01, 0.04), *_crowd(-0.07, 0.0, 0.16, 10), (0.12, 0.02)],
    ),
    "minority": Scene(
        "A sure minority",
        "Most points lean to class B, but a few are sure of class A. They back each other up, and win MTA over.",
        [(0.27, 0.0), (-0.27, 0.03), (-0.27, -0.09)],
        [(0.0, 0.05), *_crowd(-0.17, 0.03, 0.09, 19), *_crowd(0.16, -0.02, 0.07, 9)],
    ),
}


@dataclass(frozen=True, kw_only=True)
class PlaygroundSettings(Settings):
    scene: str = setting("hill", "Scene", "The points to begin from.", choices={x: y.title for x, y in SCENES.items()})
    points: str = setting("", "Points", "In place of the scene's, as x,y;x,y;… The first is the start.")
    classes: str = setting("", "Classes", "In place of the scene's three, as x,y;x,y;x,y.")

    def __post_init__(self) -> None:
        for name in ("points", "classes"):
            object.__setattr__(self, name, as_text(getattr(self, name)))
        super().__post_init__()
        if not MIN_POINTS <= len(self.point_places) <= MAX_POINTS or len(self.class_places) != len(CLASS_NAMES):
            raise InputError(f"The playground takes {MIN_POINTS} to {MAX_POINTS} points, and three classes.")

    @property
    def point_places(self) -> Tensor:
        return _places(self.points, "Points", SCENES[self.scene].points)

    @property
    def class_places(self) -> Tensor:
        return _places(self.classes, "Classes", SCENES[self.scene].classes)


def _places(text: str, what: str, usual: list[tuple[float, float]]) -> Tensor:
    numbers = [x for row in rows_of(text, what, 2, -REACH[0], REACH[0]) for x in row]
    return torch.tensor(numbers or np.round(usual, 3).ravel().tolist()).view(-1, 2)


def lifted(places: Tensor) -> Tensor:
    """(x, y) → (x, y, √(1 − x² − y²))"""
    return torch.cat([places, (1 - places.square().sum(-1, keepdim=True)).sqrt()], -1)
