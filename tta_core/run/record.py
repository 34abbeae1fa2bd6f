"""The run: everything that the page, the figures and the command line read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from PIL import Image
from torch import Tensor

from tta_core.errors import InputError
from tta_core.inputs.classes import IMAGENET, index_of
from tta_core.methods.common import Embeddings, top_classes
from tta_core.methods.traces import VOTE_SHARE, Trace
from tta_core.notebook import ShownInNotebook
from tta_core.projection import Layouts, Points
from tta_core.run.crops import Crops
from tta_core.run.recipe import Recipe
from tta_core.viewpoint import Viewpoint
from tta_core.views import View

_NO_VOTES = 1e-3  # of the winner's share. Softened votes and tie-breaks leave every class a trace.


@dataclass(frozen=True)
class Provenance:
    """What encoded the views."""

    model: str
    device: str
    precision: str
    resolution: int
    libraries: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Repeat:
    """The same photo under a later seed: its views, and each method's top class."""

    view_embeddings: Tensor
    answers: Mapping[str, int]


@dataclass(frozen=True)
class Standing:
    """What a comparison says of one method, wherever it is shown."""

    label: str
    score_kind: str
    true_class_rank: int | None  # None if no true class is named, or if it has no votes
    answers: list[int]  # for each seed
    seconds: float | None

    @property
    def same_on_seeds(self) -> int:
        return self.answers.count(self.answers[0])


@dataclass(frozen=True, eq=False)
class Run(ShownInNotebook):
    image: Image.Image = field(repr=False)  # at working size, with no metadata
    photo: Image.Image = field(repr=False)  # what the views are cut from: the image after any corruption
    recipe: Recipe = field(repr=False)
    provenance: Provenance
    views: tuple[View, ...] = field(repr=False)
    class_names: tuple[str, ...] = field(repr=False)
    embeddings: Embeddings = field(repr=False)
    traces: Mapping[str, Trace] = field(repr=False)
    layouts: Layouts = field(repr=False)  # shared by runs that have the same views
    seconds: Mapping[str, float] = field(default_factory=dict, repr=False)  # each method's, after the encoding
    repeats: tuple[Repeat, ...] = field(default=(), repr=False)
    papers: "Run | None" = field(
        default=None, repr=False
    )  # at the papers' settings, if a method was tuned at those as well
    viewpoint: Viewpoint | None = field(default=None, repr=False)  # from which the page saved it

    def picture(self, view: int, side: int | None = None) -> Image.Image:
        """A view, by default as the encoder saw it."""
        return self.crops(side).picture(view)

    def crops(self, side: int | None = None) -> Crops:
        return Crops(self.photo, self.recipe, self.views, side or self.provenance.resolution)

    def label(self, method: str) -> str:
        return self.recipe.methods.label(method)

    @property
    def has_true_class(self) -> bool:
        return bool(self.recipe.compare.true_class.strip())

    def standing(self, method: str) -> Standing:
        kind, rank = self.trace(method).score_kind, self._rank_of_true_class(method)
        return Standing(self.label(method), kind, rank, self.answers_over_seeds(method), self.seconds.get(method))

    def _rank_of_true_class(self, method: str) -> int | None:
        if not (name := self.recipe.compare.true_class.strip()):
            return None
        scores = self.trace(method).scores
        score = scores[index_of(name, self.class_names)]
        least = _NO_VOTES * scores.max() if self.trace(method).score_kind == VOTE_SHARE else 0
        return int((scores > score).sum()) + 1 if score > least else None

    def answers_over_seeds(self, method: str) -> list[int]:
        return [self.trace(method).answer, *(each.answers[method] for each in self.repeats if method in each.answers)]

    def trace(self, method: str) -> Any:
        """Its fields depend on the method."""
        if method not in self.traces:
            raise InputError(f"This run has no {method!r} result. It has {', '.join(self.traces)}.")
        return self.traces[method]

    def layout(self, name: str = "umap") -> Points:
        """N × 2 positions of the views, by "umap" or "pca". The first UMAP on a machine takes most of a minute."""
        if name not in ("umap", "pca"):
            raise InputError(f"The projection must be umap or pca; got {name!r}.")
        return self.layouts.umap(self.recipe.map) if name == "umap" else self.layouts.pca

    @property
    def has_umap(self) -> bool:
        return self.layouts.has_umap(self.recipe.map)

    @property
    def has_photo(self) -> bool:
        return self.views[0].kind != "embedding"

    @cached_property
    def view_probabilities(self) -> Tensor:
        return self.embeddings.probabilities(self.embeddings.views)

    def top(self, method: str, count: int = 5) -> list[dict[str, Any]]:
        return self.top_of(self.trace(method).scores, count)

    def top_of(self, scores: Tensor, count: int = 5) -> list[dict[str, Any]]:
        best = top_classes(scores, count).tolist()
        return [{"index": index, "name": self.class_names[index], "score": scores[index].item()} for index in best]

    def summary(self) -> dict[str, Any]:
        """The settings and each method's answer, as `tta-explorer run --json` prints them."""
        results: dict[str, dict[str, Any]] = {}
        for name, trace in self.traces.items():
            standing = self.standing(name)
            results[name] = {"top": self.top(name), "score": standing.score_kind}
            if self.has_true_class:
                results[name]["true_class_rank"] = standing.true_class_rank
            if self.repeats:
                results[name]["answers_over_seeds"] = standing.answers
            results[name] |= trace.details()
            if trace.control is not None:
                results[name]["control"] = {"top": self.top_of(trace.control)}
        made_with = {key: getattr(self.provenance, key) for key in ("model", "device", "precision")}
        attached = {"coop": bool(self.recipe.coop), "extra_images": len(self.recipe.extras)}
        classes = IMAGENET if self.recipe.classes == IMAGENET else list(self.class_names)
        return {"settings": made_with | {"classes": classes} | attached | self.recipe.flat(), "results": results}
