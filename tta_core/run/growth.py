"""Runs of the first views, to be shown while the rest are being encoded."""

from dataclasses import replace

from tta_core.projection import Layouts, aligned
from tta_core.run.recipe import Recipe
from tta_core.run.record import Growth, Run


def can_grow(recipe: Recipe) -> bool:
    """Some edits name views that have yet to come, and the 80 templates take too long to solve."""
    edits = recipe.edits
    return not (recipe.is_ensemble or edits.left_out_views or edits.start or edits.boxes)


def grown(begun: Run, last: Run | None) -> Run:
    """From a run that lacks its later embeddings, the one that asking for so few views would give."""
    views = begun.embeddings.views
    recipe = replace(begun.recipe, extras=()).changed({"views": len(views)})
    run = replace(begun, recipe=recipe, views=begun.views[: len(views)], layouts=Layouts(views.numpy()))
    points = aligned(run.layout("pca"), last.growth.points) if last and last.growth else run.layout("pca")
    return replace(run, growth=Growth(begun.recipe, points), unmarked_embeddings=None)
