"""What a new run can take from an earlier one, so that the model does only what is new."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from PIL import Image
from torch import Tensor

from tta_core.corruptions import corrupt
from tta_core.evidence import Evidence
from tta_core.inputs.classes import class_names
from tta_core.model import class_cache
from tta_core.projection import Layouts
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


def _is_cut_as_now(run: Run) -> bool:
    """Format 1 drew some views in another way, and its runs keep those."""
    cut = run.views[1 : run.recipe.views.views]
    return run.has_photo and cut == draw_views(run.photo.size, run.recipe.views)[1:]


def shared_rows(before: Recipe, now: Recipe) -> list[int]:
    """For two recipes of one series. The cut views come first, then the extra images, then the drawn crops."""
    had, wanted = before.views.views, now.views.views
    if wanted > had:
        return list(range(had))
    added = _shared_length([*before.extras, *before.edits.boxes], [*now.extras, *now.edits.boxes])
    return [*range(wanted), *range(had, had + added)]


def with_fewer_views(run: Run, recipe: Recipe) -> Run | None:
    """The run's embeddings alone, as the recipe's, if it has all of them and more."""
    if recipe.views.views >= run.recipe.views.views or recipe.prompts_key != run.recipe.prompts_key:
        return None
    known = Reuse(run, run.image, recipe)
    if (views := known.view_embeddings) is None or len(views) < recipe.view_count:
        return None
    embeddings = replace(run.embeddings, views=views, order=recipe.edits.order(len(views)))
    kept = tuple(run.views[row] for row in known.known_rows)
    layouts = Layouts(views[: known.fitted_count].numpy())
    return Run(
        run.image,
        run.photo,
        recipe,
        run.provenance,
        kept,
        run.class_names,
        embeddings,
        {},
        layouts,
        patches=known.patches,
    )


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

    @cached_property
    def known_rows(self) -> list[int]:
        """Where the earlier run has each of the first views."""
        run, recipe = self.earlier, self.recipe
        if not (run and run.image is self.image and run.recipe.series_key == recipe.series_key):
            return []
        return shared_rows(run.recipe, recipe) if self.same_map or _is_cut_as_now(run) else []

    @property
    def view_embeddings(self) -> Tensor | None:
        return self.earlier.embeddings.views[self.known_rows] if self.earlier and self.known_rows else None

    @property
    def patches(self) -> Evidence | None:
        return (
            self.earlier.patches.of(self.known_rows)
            if self.known_rows and self.earlier and self.earlier.patches
            else None
        )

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
        """Views that are added to a stored run may be encoded in another precision than the rest."""
        if not (self.earlier and self.known_rows):
            return now
        before = self.earlier.provenance
        if len(self.known_rows) == self.recipe.view_count or now.precision in before.precision.split():
            return before
        return replace(before, precision=f"{before.precision} and {now.precision}")
