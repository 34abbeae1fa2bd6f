"""The views in two dimensions, and the mode's place among them."""

import os
import subprocess
import sys
import threading
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tta_core.settings import Settings, setting

Points = NDArray[np.float32]

_UMAPS_KEPT = 64
_PLACED_AMONG = 3
_SAME_VIEW = 1e-4  # embeddings that differ by less are one point
_one_fit_at_a_time = threading.Lock()  # concurrent fits abort the process under numba's workqueue layer
_umap_warming, _umap_ready = threading.Event(), threading.Event()


@dataclass(frozen=True, kw_only=True)
class MapSettings(Settings):
    neighbours: int = setting(
        15,
        "UMAP neighbours",
        "Few neighbours keep local detail; many keep the overall shape.",
        limits=(2, 200),
        stops=(3, 5, 10, 15, 20, 30, 45, 63),
    )
    seed: int = setting(0, "UMAP seed", "Another seed draws another map of the same views.", limits=(0, 2**32 - 1))


def pca(embeddings: Points) -> Points:
    """The two directions of greatest variance, each with a fixed sign."""
    centred = embeddings.astype(np.float64) - embeddings.mean(0, dtype=np.float64)
    left, spread, _ = np.linalg.svd(centred, full_matrices=False)
    points = (left * spread)[:, :2]
    return (points * np.sign(points[np.abs(points).argmax(0), [0, 1]])).astype(np.float32)


def aligned(points: Points, earlier: Points) -> Points:
    """Turned or mirrored so that the first points lie most nearly as the earlier ones do (Procrustes)."""
    first = points[: len(earlier)]
    left, _, right = np.linalg.svd((first - first.mean(0)).T @ (earlier - earlier.mean(0)))
    return points @ left @ right


def umap(embeddings: Points, settings: MapSettings) -> Points:
    """Fitted on the views alone, and turned so that its long axis lies across the page."""
    # UMAP would scatter identical views apart, so each distinct one is placed once.
    first_twin = (_distances(embeddings) < _SAME_VIEW).argmax(1)
    distinct, twin_of = np.unique(first_twin, return_inverse=True)
    if len(distinct) < 4:
        return pca(embeddings[first_twin])
    with _one_fit_at_a_time, warnings.catch_warnings(action="ignore"):
        from umap import UMAP

        neighbours = min(settings.neighbours, len(distinct) - 1)
        reducer = UMAP(n_neighbors=neighbours, min_dist=0.5, metric="cosine", random_state=settings.seed, n_jobs=1)
        points = reducer.fit_transform(embeddings[distinct])
    _umap_ready.set()
    return pca(points)[twin_of]


class Layouts:
    """The projections of one set of views. Each is computed on first use."""

    def __init__(self, embeddings: Points, umaps: dict[MapSettings, Points] | None = None) -> None:
        self._embeddings = embeddings
        self._umaps = umaps or {}

    def pca(self, later: Points) -> Points:
        """`later` are further views, which move none of these."""
        mean = self._embeddings.mean(0)
        directions = (self._embeddings - mean).T @ self._pca
        directions /= np.linalg.norm(directions, axis=0).clip(min=1e-12)
        return np.concatenate([self._pca, (later - mean) @ directions])

    @cached_property
    def _pca(self) -> Points:
        return pca(self._embeddings)

    def has_umap(self, settings: MapSettings) -> bool:
        return settings in self._umaps

    def umap(self, settings: MapSettings, later: Points) -> Points:
        """A later view goes among its nearest, the nearer counting for more."""
        if settings not in self._umaps:
            kept = list(self._umaps.items())  # the first may be a stored one, which a refit might not reproduce
            self._umaps = dict([*kept[:1], *kept[1:][-_UMAPS_KEPT:], (settings, umap(self._embeddings, settings))])
        points, distances = self._umaps[settings], np.square(later[:, None] - self._embeddings).sum(-1)
        nearest = distances.argsort(1, kind="stable")[:, :_PLACED_AMONG]
        weights = np.take_along_axis(distances, nearest, 1).clip(min=1e-9) ** -2
        return np.concatenate(
            [points, np.einsum("ln,lnd->ld", weights / weights.sum(1, keepdims=True), points[nearest])]
        )


def place_mode(mode_weights: Points, points: Points) -> Points:
    """The mode is a weighted mean of the views, so it is drawn at the same weighted mean of their positions.

    It then starts on view 0 and stands still when the mode does. `UMAP.transform` does neither.
    """
    return mode_weights @ points


def trustworthiness(embeddings: Points, points: Points, neighbours: int = 5) -> float:
    """Venna and Kaski's measure: 1 when each view's neighbours on the map are its true neighbours.

    scikit-learn has it too, but takes longer to import than the first screen may.
    """
    count = len(points)
    neighbours = min(neighbours, (count - 1) // 2)
    apart = np.diag(np.full(count, np.inf))
    true_rank = (_distances(embeddings) + apart).argsort(1, kind="stable").argsort(1) + 1
    near_on_map = (_distances(points) + apart).argsort(1, kind="stable")[:, :neighbours]
    intrusion = (np.take_along_axis(true_rank, near_on_map, 1) - neighbours).clip(min=0).sum()
    return float(1 - 2 * intrusion / (count * neighbours * (2 * count - 3 * neighbours - 1)))


def _distances(rows: Points) -> NDArray[np.float64]:
    products = rows.astype(np.float64) @ rows.T.astype(np.float64)
    lengths = products.diagonal()
    return np.sqrt((lengths[:, None] + lengths - 2 * products).clip(min=0))


def umap_is_ready() -> bool:
    return _umap_ready.is_set()


def umap_is_warming() -> bool:
    return _umap_warming.is_set() and not _umap_ready.is_set()


def warm_up_umap() -> threading.Thread:
    """Make UMAP ready without blocking. Its first use on a machine compiles for most of a minute.

    Compiling holds the interpreter lock, so another process fills numba's disk cache first.
    """

    def warm() -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        try:
            with subprocess.Popen(
                [sys.executable, "-m", __name__], env=environment, stdin=subprocess.PIPE, **quiet
            ) as child:
                child.wait()
            _practice_fit()
        finally:
            _umap_ready.set()  # if it is broken, let the next fit say so

    _umap_warming.set()
    thread = threading.Thread(target=warm, daemon=True)
    thread.start()
    return thread


def _practice_fit() -> None:
    umap(np.random.default_rng(0).normal(size=(32, 8)).astype(np.float32), MapSettings())


def _end_with_the_parent() -> None:
    os.read(0, 1)  # the pipe closes however the parent ends
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    _practice_fit()
