"""What a new run can take from an earlier one, so that the model does only what is new."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from PIL import Image
from torch import Tensor

from tta_core.corruptions import corrupt
from tta_core.evidence import Evidence
from tta_core.inputs.classes import class_names
from tta_core.model import class_cache
from tta_core.run.crops import Crops
from tta_core.run.recipe import Recipe
from tta_core.run.record import Provenance, Run
from tta_core.views import draw_views

if TYPE_CHECKING:
    from tta_core.model.clip import Model


def text_key(recipe: Recipe) -> list[str]:
    """All that the listed classes' embeddings depend on, beside the model."""
    return [repr((recipe.prompt, recipe.coop)), *class_names(recipe.classes)]


def _shared_length(these: Sequence[object], those: Sequence[object]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(these, those, strict=False))))


@dataclass(frozen=True)
class Reuse:
    earlier: Run | None  # of the same model
    image: Image.Image
    recipe: Recipe

    @property
    def same_crops(self) -> Run | None:
        run = self.earlier
        return run if run and run.image is self.image and run.recipe.crops_key == self.recipe.crops_key else None

    @property
    def same_map(self) -> Run | None:
        run = self.same_crops
        return run if run and run.recipe.map_key == self.recipe.map_key else None

    @property
    def fitted_count(self) -> int:
        return self.recipe.view_count - len(self.recipe.edits.boxes)

    @property
    def listed_count(self) -> int:
        return len(class_names(self.recipe.classes))

    def crops(self, model: "Model") -> Crops:
        recipe, settings = self.recipe, self.recipe.views
        if run := self.same_map:
            photo, views = run.photo, run.views[: self.fitted_count]
        else:
            photo = recipe.edits.marked(corrupt(self.image, settings.corruption, settings.severity, settings.seed))
            views = draw_views(photo.size, settings, len(recipe.extras), model.preprocessing)
        return Crops(photo, recipe, views + recipe.edits.drawn_views(photo.size), model.resolution)

    def _known_views(self, run: Run) -> int:
        return self.fitted_count + _shared_length(run.recipe.edits.boxes, self.recipe.edits.boxes)

    @property
    def view_embeddings(self) -> Tensor | None:
        return run.embeddings.views[: self._known_views(run)] if (run := self.same_map) else None

    @property
    def patches(self) -> Evidence | None:
        run = self.same_map
        if not (run and run.patches):
            return None
        return replace(run.patches, shares=run.patches.shares[: self._known_views(run)])

    @property
    def unmarked_embeddings(self) -> Tensor | None:
        if not (self.recipe.edits.has_marks and (run := self.same_crops)):
            return None
        return run.unmarked_embeddings if run.recipe.edits.has_marks else run.embeddings.views[: self.fitted_count]

    def class_embeddings(self, model: "Model") -> Tensor | None:
        run = self.earlier
        if not run or run.recipe.list_key != self.recipe.list_key:
            return class_cache.recall(model, text_key(self.recipe))
        added = _shared_length(run.recipe.edits.added_names, self.recipe.edits.added_names)
        return run.embeddings.encoded_classes[..., : self.listed_count + added, :]

    def provenance(self, now: Provenance) -> Provenance:
        """A crop that is drawn on a stored run may be encoded in another precision than the rest."""
        if not (run := self.same_map):
            return now
        before = run.provenance
        if self._known_views(run) == self.recipe.view_count or now.precision in before.precision.split():
            return before
        return replace(before, precision=f"{before.precision} and {now.precision}")
