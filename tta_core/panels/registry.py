"""Every panel by name, in the order in which they are offered, and the words that go with each tab."""

from collections.abc import Callable
from typing import Any

from tta_core.errors import InputError
from tta_core.panels import classes, compare, evidence, filmstrip, galleries, overview, photo, plane, steps, teaser
from tta_core.panels.focus import Focus, by_interest
from tta_core.panels.map import MAP
from tta_core.panels.mta import MTA_RESULT, affinity, climb, grid, template_votes
from tta_core.panels.mta.story import mta_story
from tta_core.panels.panel import NOTHING, PATH, Need, Panel
from tta_core.panels.story import path_story
from tta_core.panels.tnt import TNT_RESULT, gallery, loss, noise, on_photo, tuning_views, votes
from tta_core.panels.tnt import overview as noise_overview
from tta_core.panels.tnt.story import tnt_story
from tta_core.run.record import Run

PANELS = {
    panel.name: panel
    for panel in (
        plane.PLANE,
        *(
            overview.PATH_OVERVIEW,
            teaser.TEASER,
            filmstrip.FILMSTRIP,
            MAP,
            evidence.EVIDENCE,
            photo.PHOTO,
            photo.PLAIN,
            classes.CLASSES,
            galleries.CROPS,
        ),
        *(climb.CLIMB, steps.EFFECTIVE_VIEWS, classes.CLASS_PATHS, affinity.AFFINITY, grid.GRID),
        template_votes.TEMPLATE_VOTES,
        *(noise_overview.OVERVIEW, tuning_views.BOXES, noise.NOISE, noise.CHANGE, loss.LOSS, votes.VOTES),
        *(on_photo.SHIFT, on_photo.GRADIENT),
        *(gallery.TUNING_VIEWS, tuning_views.TOGETHER, tuning_views.VIEW_CLASSES, noise.CHANNELS_APART),
        *(noise.HISTOGRAM, votes.VOTERS, votes.TEMPERATURE),
        *(compare.COMPARE, photo.BOX),
    )
}
STORIES: list[tuple[Need, Callable[[Focus], dict[str, Any]]]] = [  # a later one replaces what an earlier one says
    (PATH, path_story),
    (MTA_RESULT, mta_story),
    (plane.PLANE.needs, plane.plane_story),
    (TNT_RESULT, tnt_story),
    (NOTHING, compare.compare_story),
]
FOR_A_FILE = (plane.PLANE, overview.PATH_OVERVIEW, noise_overview.OVERVIEW, classes.CLASSES)
FOR_PHOTOS = (teaser.TEASER,)
FOR_A_PLOT = (plane.PLANE, MAP, noise_overview.OVERVIEW, classes.CLASSES)


def panel_named(name: str) -> Panel:
    if not isinstance(name, str) or name not in PANELS:
        raise InputError(f"Unknown panel {name!r:.60}. Choose from {', '.join(PANELS)}.")
    return PANELS[name]


def usual_panel(run: Run, among: tuple[Panel, ...], method: str | None = None) -> Panel:
    """The first that can show the method, or else the run's method of most interest."""
    focus = Focus(run, method or by_interest(run)[0])
    return next((panel for panel in among if not panel.lacks(focus)), among[-1])
