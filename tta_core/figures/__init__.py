"""The table of panels. Each is defined once, and the page and `plot` draw the same definition."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tta_core.errors import InputError
from tta_core.figures import affinity, classes, grid, loss, noise, photo, steps, tuning_views, votes
from tta_core.figures.live import Figure, resolve
from tta_core.figures.map import map_figure
from tta_core.figures.mta_story import mta_story, view_story
from tta_core.figures.theme import PAPER
from tta_core.figures.tnt_story import tnt_story
from tta_core.run.record import Run
from tta_core.settings import Spec

if TYPE_CHECKING:
    import plotly.graph_objects


@dataclass(frozen=True)
class Panel:
    method: str  # the trace that it needs
    build: Callable[[Run], Figure]


PANELS = {
    "map": Panel("mta", map_figure),
    "photo": Panel("mta", photo.photo_figure),
    "classes": Panel("mta", classes.classes_figure),
    "climb": Panel("mta", steps.climb_figure),
    "effective-views": Panel("mta", steps.effective_views_figure),
    "class-paths": Panel("mta", classes.class_paths_figure),
    "affinity": Panel("mta", affinity.affinity_figure),
    "grid": Panel("mta", grid.grid_figure),
    "tnt-photo": Panel("zero-shot", photo.tnt_photo_figure),
    "noise": Panel("tnt", noise.noise_figure),
    "change": Panel("tnt", noise.change_figure),
    "loss": Panel("tnt", loss.loss_figure),
    "votes": Panel("tnt", votes.votes_figure),
    "together": Panel("tnt", tuning_views.together_figure),
    "view-classes": Panel("tnt", tuning_views.view_classes_figure),
    "channels": Panel("tnt", noise.channels_figure),
    "histogram": Panel("tnt", noise.histogram_figure),
    "voters": Panel("tnt", votes.voters_figure),
    "temperature": Panel("tnt", votes.temperature_figure),
}
STORIES = {"mta": mta_story, "tnt": tnt_story}

# How a figure can be looked at. The first choice is the default.
OPTIONS = {
    "projection": {"umap": "UMAP", "pca": "PCA"},
    "colour": {"class": "Class", "inlierness": "Inlierness", "entropy": "Entropy"},
    "marks": {"dots": "Dots", "crops": "Crops"},
    "zoom": {"all": "All views", "path": "The path"},
    "gain": {"true": "True strength", "amplified": "Amplified"},
    "theme": {"light": "Light", "dark": "Dark"},
    "room": {"wide": "Wide", "narrow": "Narrow"},
}


def scene(run: Run, panels: Iterable[str], methods: Iterable[str]) -> dict[str, Any]:
    """What the player needs: the named figures and the methods' stories, as far as the run has their traces."""
    story = view_story(run)
    for method in methods:
        if method in run.traces:
            story |= STORIES[method](run)
    return {
        "figures": {name: PANELS[name].build(run) for name in panels if PANELS[name].method in run.traces},
        "story": story,
    }


def plot(
    run: Run, panel: str = "map", *, step: int | None = None, view: int | None = None, **options: str
) -> "plotly.graph_objects.Figure":
    """One panel as a Plotly figure, at the last step unless told otherwise. `view` marks a view; see `OPTIONS`."""
    import plotly.graph_objects

    if panel not in PANELS:
        raise InputError(f"Unknown panel {panel!r}. Choose from {', '.join(PANELS)}.")
    state = _state(run, PANELS[panel].method, step, view, options)
    if panel == "map":
        run.layout(state["projection"])
    drawn = resolve(PANELS[panel].build(run), state)
    drawn["layout"] |= {"template": "none", "paper_bgcolor": resolve(PAPER, state)}
    return plotly.graph_objects.Figure(drawn)


def _state(run: Run, method: str, step: int | None, view: int | None, options: dict[str, str]) -> dict[str, Any]:
    last = run.trace(method).steps
    if unknown := options.keys() - OPTIONS.keys():
        raise InputError(f"Unknown option {min(unknown)!r}. Choose from {', '.join(OPTIONS)}.")
    state: dict[str, Any] = {
        name: Spec("", name.capitalize(), "", choices=choices).check(options.get(name, next(iter(choices))))
        for name, choices in OPTIONS.items()
    }
    state["step"] = state["tnt_step"] = last if step is None else Spec(0, "Step", "", limits=(0, last)).check(step)
    state["view"] = Spec(0, "View", "", limits=(0, len(run.views) - 1)).check(view or 0)
    return state | {"selection": "hidden" if view is None else "shown"}
