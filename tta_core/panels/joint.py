"""Runs of one photo on one map. A layout that is fitted on all their views shows what a setting moved."""

from collections.abc import Sequence

import numpy as np
import torch

from tta_core.figures import theme
from tta_core.figures.key import Entry
from tta_core.figures.live import Figure, resolve
from tta_core.panels import map_print
from tta_core.panels.map_keys import HEADS, LINES
from tta_core.panels.still import Still
from tta_core.projection import Points, pca, umap
from tta_core.run.record import Run

MAX_VIEWS = 1024  # in all; UMAP is given their distances, which grow with the square


def is_one_photo(runs: Sequence[Run]) -> bool:
    return len(runs) > 1 and all(run.has_photo and run.image == runs[0].image for run in runs)


def are_comparable(runs: Sequence[Run]) -> bool:
    """Another model has another space. Nothing says which model made a user's own embeddings."""
    spaces = {(run.provenance.model, run.embeddings.views.shape[1]) for run in runs}
    return is_one_photo(runs) and len(spaces) == 1 and sum(len(run.views) for run in runs) <= MAX_VIEWS


def _have_the_same_views(runs: Sequence[Run]) -> bool:
    return all(torch.equal(run.embeddings.views, runs[0].embeddings.views) for run in runs)


def usual_projection(runs: Sequence[Run]) -> str:
    """UMAP parts a clean photo's views from a corrupted one's into two islands, whose distance means nothing."""
    return "umap" if _have_the_same_views(runs) else "pca"


def joint_layouts(runs: Sequence[Run], projection: str) -> list[Points]:
    """Runs that have the same views keep the map that they have alone."""
    first = runs[0]
    if _have_the_same_views(runs):
        return [first.layout(projection)] * len(runs)
    views = torch.cat([run.embeddings.views for run in runs]).numpy()
    points = umap(views, first.recipe.map) if projection == "umap" else pca(views)
    return np.split(points, np.cumsum([len(run.views) for run in runs[:-1]]))


class JointMap:
    """The first run's views are filled and its path is solid. The second's are hollow, and its path is dashed."""

    def __init__(self, stills: Sequence[Still], labels: Sequence[str], width: float) -> None:
        self._stills, self._labels, self._width = stills, labels, width

    @property
    def height(self) -> float:
        return max(still.panel.height_at(still.focus, self._width) for still in self._stills)

    @property
    def key(self) -> list[Entry]:
        first, second = (still.focus for still in self._stills)
        return [
            *map_print.keyed_colours(first),
            *map_print.keyed_colours(second),
            map_print.path_entry("lead", f"{self._labels[0]} (filled)"),
            map_print.path_entry("against", f"{self._labels[1]} (hollow)"),
            map_print.ORIGINAL,
            *map_print.size_entries(first),
        ]

    def draw(self, step: int, height: float) -> Figure:
        filled, hollow = (still.draw(min(step, still.last_step)) for still in self._stills)
        under, over = ({trace["uid"]: trace for trace in figure["data"]} for figure in (filled, hollow))
        look = resolve({"line": LINES["against"], "head": HEADS["against"]}, self._stills[0].state)
        under["views"]["marker"]["opacity"] = 0.7  # a ring of the same colour shows on it
        rings = over["views"]["marker"]
        rings |= {"line": {"color": rings["color"], "width": 1.1}, "color": theme.CLEAR, "opacity": 1}
        over["original"]["marker"]["color"] = theme.CLEAR
        for marker in (under["views"]["marker"], over["views"]["marker"]):  # only the second run's may be hollow
            marker["symbol"] = [each.replace("circle-open", "circle") for each in marker["symbol"]]
        over["lead-path"] |= {"line": look["line"], "mode": "lines"}
        over["lead-point"]["marker"] = look["head"]
        data = [
            traces[uid] | {"uid": f"{uid}-{number}", "name": f"{traces[uid]['name']}, {theme.escaped(label)}"}
            for uid in ("views", "original", "lead-path", "lead-point")
            for number, (traces, label) in enumerate(zip((under, over), self._labels, strict=True))
        ]
        return filled | {"data": data}
