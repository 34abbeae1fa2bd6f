"""The run: everything that the page, the figures and the command line read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.evidence import Canvas, Evidence
from tta_core.inputs.classes import IMAGENET, index_of
from tta_core.methods.built_in import DEFAULT_METHOD
from tta_core.methods.common import Embeddings, top_classes
from tta_core.methods.traces import VOTE_SHARE, Trace
from tta_core.notebook import ShownInNotebook
from tta_core.projection import Layouts, Points
from tta_core.run.crops import Crops
from tta_core.run.recipe import Recipe
from tta_core.settings import whole_number
from tta_core.viewpoint import Viewpoint
from tta_core.views import View

RIGHT, WRONG = "✓", "✗"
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


@dataclass(frozen=True, eq=False)
class Growth:
    """Of a run whose further views are being encoded."""

    goal: Recipe
    points: Points  # its PCA, turned to lie as the last one did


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
    photo: Image.Image = field(repr=False)  # what the views are cut from: the image after any corruption or paint
    recipe: Recipe = field(repr=False)
    provenance: Provenance
    views: tuple[View, ...] = field(repr=False)
    class_names: tuple[str, ...] = field(repr=False)
    embeddings: Embeddings = field(repr=False)
    traces: Mapping[str, Trace] = field(repr=False)
    layouts: Layouts = field(repr=False)  # shared by runs that have the same views
    seconds: Mapping[str, float] = field(default_factory=dict, repr=False)  # each method's, after the encoding
    repeats: tuple[Repeat, ...] = field(default=(), repr=False)
    patches: Evidence | None = field(default=None, repr=False)
    unmarked_embeddings: Tensor | None = field(default=None, repr=False)  # of the views before any paint or word
    ghosts: Mapping[str, Tensor] = field(default_factory=dict, repr=False)  # each path's weights without the edits
    outcomes: Mapping[str, Sequence[int]] = field(default_factory=dict, repr=False)  # the answer from each start
    papers: "Run | None" = field(
        default=None, repr=False
    )  # at the papers' settings, if a method was tuned at those as well
    viewpoint: Viewpoint | None = field(default=None, repr=False)  # from which the page saved it
    growth: Growth | None = field(default=None, repr=False)

    def picture(self, view: int, side: int | None = None) -> Image.Image:
        """A view, by default as the encoder saw it."""
        return self.crops(side).picture(view)

    def crops(self, side: int | None = None) -> Crops:
        return Crops(self.photo, self.recipe, self.views, side or self.provenance.resolution)

    @cached_property
    def photo_hash(self) -> tuple[tuple[int, int], bytes]:
        return self.photo.size, sha256(self.photo.tobytes()).digest()

    def label(self, method: str) -> str:
        return self.recipe.methods.label(method)

    @property
    def has_true_class(self) -> bool:
        return bool(self.recipe.compare.true_class.strip())

    def mark(self, class_index: int) -> str:
        """Whether it is the true class, if that is known."""
        if not self.has_true_class:
            return ""
        return (
            RIGHT
            if self.class_names[class_index] == self.class_names[self.class_index(self.recipe.compare.true_class)]
            else WRONG
        )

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

    @checked
    def trace(self, method: str) -> Any:
        """Its fields depend on the method."""
        if method not in self.traces:
            raise InputError(f"This run has no {method!r} result. It has {', '.join(self.traces)}.")
        return self.traces[method]

    @checked
    def layout(self, name: str = "umap") -> Points:
        """N × 2 positions of the views, by "umap" or "pca". The first UMAP on a machine takes most of a minute."""
        if name not in ("umap", "pca"):
            raise InputError(f"The projection must be umap or pca; got {name!r}.")
        drawn = self.embeddings.views[self.fitted_count :].numpy()
        return self.layouts.umap(self.recipe.map, drawn) if name == "umap" else self.layouts.pca(drawn)

    @property
    def fitted_count(self) -> int:
        """How many views the map is fitted on. Those drawn by hand come after them."""
        return sum(view.kind != "drawn" for view in self.views)

    def class_index(self, name_or_index: str | int) -> int:
        if isinstance(name_or_index, str):
            return index_of(name_or_index, self.class_names)
        return whole_number("A class", name_or_index, len(self.class_names) - 1)

    def has_evidence(self, class_index: int) -> bool:
        return self.patches is not None and self.patches.has(self.embeddings.classes[class_index])

    def patch_margins(self, first: int, second: int) -> Tensor:
        """N × rows × columns: what each patch adds directly to its view's logit for the first class over the second."""
        if self.patches is None:
            raise InputError("This run has no evidence. That needs a photo, a plain ViT, and a run of this release.")
        if lacking := [index for index in (first, second) if not self.has_evidence(index)]:
            raise InputError(
                f"A saved run has evidence only for its leading classes, not “{self.class_names[lacking[0]]}”."
            )
        return self.embeddings.logit_scale * self.patches.margins(*self.embeddings.classes[[first, second]])

    @checked
    def evidence(
        self,
        for_class: str | int,
        rival: str | int | None = None,
        method: str = DEFAULT_METHOD,
        step: int | None = None,
    ) -> NDArray[np.float32]:
        """H × W: what each pixel of `photo` adds directly to the class's margin over its rival, in logits.

        The views count by the method's weights at the step. The rival is by default its best other class.
        """
        trace, first = self.trace(method), self.class_index(for_class)
        weights = trace.path.weights if trace.path else trace.view_weights(len(self.views))
        if weights is None:
            raise InputError(f"{self.label(method)} gives the views no weights, so it has no evidence to show.")
        rows = weights.view(-1, len(self.views))
        row = -1 if step is None else whole_number("Step", step, len(rows) - 1)
        others = (x for x in top_classes(trace.scores, 3).tolist() if self.class_names[x] != self.class_names[first])
        margins = self.patch_margins(first, next(others) if rival is None else self.class_index(rival))
        return Canvas(self.views, self.photo.size, margins.shape[1], self.photo.size).paint(rows[row], margins).numpy()

    @property
    def has_umap(self) -> bool:
        return self.layouts.has_umap(self.recipe.map)

    @property
    def has_photo(self) -> bool:
        return self.views[0].kind == "original"

    @property
    def is_plane(self) -> bool:
        return self.views[0].kind == "point"

    @cached_property
    def view_probabilities(self) -> Tensor:
        return self.embeddings.probabilities(self.embeddings.views)

    @checked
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
        settings = self.recipe.flat() | self.recipe.methods.added_settings()
        return {"settings": made_with | {"classes": classes} | attached | settings, "results": results}
