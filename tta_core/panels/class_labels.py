"""Where to write each class's name on the map: near its views, and over as few views and other names as can be."""

import numpy as np
from numpy.typing import NDArray

from tta_core.projection import Points

_LETTER, _LINE = 7.0, 19.0  # pixels
_TRIES = np.stack(np.meshgrid(np.linspace(-0.5, 0.5, 41), np.linspace(-0.5, 0.5, 41)), -1).reshape(-1, 2)


def label_places(
    points: Points, members: list[NDArray[np.bool_]], lengths: list[int], weights: Points, pixels: float
) -> list[tuple[float, float]]:
    """The points fill a unit box that is `pixels` across. The weightier a point, the wider a label's berth."""
    low, high = points.min(0) - 0.04, points.max(0) + 0.04
    placed: list[tuple[NDArray[np.float64], NDArray[np.float64]]] = []
    for own, length in zip(members, lengths, strict=True):
        half = np.array([_LETTER * length, _LINE]) / (2 * pixels)
        gaps = np.abs(_TRIES[:, None] - points) - half  # tries × points × 2
        distances = np.linalg.norm(gaps.clip(min=0), axis=2)
        cost = (distances < (5 + 2 * weights.clip(max=8)) / pixels) @ weights
        nearest = np.sort(distances[:, own], axis=1)[:, :3].mean(1)
        cost += 20 * nearest + np.where(own[distances.argmin(1)], 0, 0.6)
        cost += 100 * ((low - _TRIES + half).clip(min=0) + (_TRIES + half - high).clip(min=0)).sum(1)
        for centre, other in placed:
            cost += np.where((np.abs(_TRIES - centre) < half + other).all(1), 1000, 0)
        placed.append((_TRIES[cost.argmin()], half))
    return [(round(float(x), 3), round(float(y), 3)) for (x, y), _ in placed]
