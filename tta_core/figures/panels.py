"""The table of panels. Each is defined once, and the page, `plot` and every export draw that definition."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tta_core.figures import affinity, classes, compare, galleries, grid, loss, noise, photo, steps, tuning_views, votes
from tta_core.figures.live import Figure
from tta_core.figures.map import map_figure
from tta_core.figures.mta_story import mta_story, view_story
from tta_core.figures.tnt_story import tnt_story
from tta_core.run.record import Run


@dataclass(frozen=True)
class Panel:
    title: str
    method: str  # the trace that it needs
    build: Callable[..., Figure]
    heights: tuple[int, int] = (230, 300)  # in pixels, at one column and at two
    needs_photo: bool = False
    needs_ensemble: bool = False
    tab: str = ""  # where the page offers it, if not on its method's tab


PANELS = {
    "map": Panel("The views and the mode's path", "mta", map_figure, (380, 480)),
    "photo": Panel("Where the inliers lie", "mta", photo.photo_figure, (270, 480), needs_photo=True),
    "classes": Panel("Top classes", "mta", classes.classes_figure, (200, 220)),
    "crops": Panel("The most and least trusted crops", "mta", galleries.crops_figure, (280, 540), needs_photo=True),
    "climb": Panel("The mode's climb", "mta", steps.climb_figure),
    "effective-views": Panel("Effective views", "mta", steps.effective_views_figure),
    "class-paths": Panel("Classes along the path", "mta", classes.class_paths_figure),
    "affinity": Panel("The affinity matrix", "mta", affinity.affinity_figure, (300, 480)),
    "grid": Panel("The λ grid", "mta", grid.grid_figure, (270, 320)),
    "template-votes": Panel(
        "The 80 templates' votes", "mta", compare.template_votes_figure, (150, 160), needs_ensemble=True
    ),
    "compare": Panel("Every method", "zero-shot", compare.compare_figure, tab="compare"),
    "box": Panel("A view's box", "zero-shot", photo.box_figure, (270, 480), needs_photo=True, tab="compare"),
    "tnt-photo": Panel(
        "The tuning views' boxes", "zero-shot", photo.tnt_photo_figure, (270, 480), needs_photo=True, tab="tnt"
    ),
    "noise": Panel("The noise", "tnt", noise.noise_figure, (396, 480)),
    "change": Panel("The change in the noise", "tnt", noise.change_figure, (396, 480)),
    "loss": Panel("The loss", "tnt", loss.loss_figure),
    "votes": Panel("The votes", "tnt", votes.votes_figure, (230, 240)),
    "tuning-views": Panel("The tuning views", "tnt", galleries.tuning_views_figure, (220, 410)),
    "together": Panel("The tuning views in embedding space", "tnt", tuning_views.together_figure, (280, 400)),
    "view-classes": Panel("The tuning views' predictions", "tnt", tuning_views.view_classes_figure),
    "channels": Panel("The noise by channel", "tnt", noise.channels_figure, (160, 290)),
    "histogram": Panel("The noise's values", "tnt", noise.histogram_figure),
    "voters": Panel("The vote by K′", "tnt", votes.voters_figure),
    "temperature": Panel("The vote by τ", "tnt", votes.temperature_figure),
}
STORIES = {"mta": mta_story, "tnt": tnt_story}

# How a figure can be looked at. The first choice is the default.
OPTIONS = {
    "projection": {"umap": "UMAP", "pca": "PCA"},
    "colour": {"class": "Class", "inlierness": "Inlierness", "entropy": "Entropy"},
    "marks": {"dots": "Dots", "shapes": "Shapes", "crops": "Crops"},
    "zoom": {"all": "All", "path": "Path"},
    "gain": {"true": "True strength", "amplified": "Amplified"},
    "theme": {"light": "Light", "dark": "Dark"},
    "room": {"wide": "Wide", "narrow": "Narrow"},
}


def can_draw(run: Run, name: str) -> bool:
    panel = PANELS[name]
    return (
        panel.method in run.traces
        and run.has_photo >= panel.needs_photo
        and run.recipe.is_ensemble >= panel.needs_ensemble
    )


def scene(run: Run, panels: Iterable[str], methods: Iterable[str], callouts: Sequence[int] = ()) -> dict[str, Any]:
    """What the player needs: the named figures and the methods' stories, as far as the run can give them."""
    story = view_story(run)
    for method in methods:
        if method in run.traces:
            story |= STORIES[method](run)
    drawable = [name for name in panels if can_draw(run, name)]
    figures = {name: map_figure(run, callouts) if name == "map" else PANELS[name].build(run) for name in drawable}
    return {"figures": figures, "story": story}
