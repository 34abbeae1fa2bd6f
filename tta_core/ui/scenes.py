"""What the page draws: as much as needs no model, and what work the rest needs."""

from dataclasses import asdict
from typing import Any

from tta_core.errors import InputError
from tta_core.figures import noise
from tta_core.figures.live import Asset, digest, to_json
from tta_core.figures.map import MAX_CALLOUTS
from tta_core.figures.panels import PANELS, STORIES, scene
from tta_core.inputs.classes import IMAGENET, preview
from tta_core.model.loading import OPENAI_MODELS, needs_download
from tta_core.projection import umap_is_ready
from tta_core.run.record import Run
from tta_core.ui.holdings import Holdings
from tta_core.ui.questions import Request

FRAMES_AHEAD = 6


def scene_for(request: Request, holdings: Holdings) -> str:
    if not set(request.panels) <= PANELS.keys():
        raise InputError("The page asked for a panel that does not exist. Reload it.")
    tab, classes = request.view.tab, holdings.recipe.classes
    work = {
        "embeddings": holdings.embeddings_id,
        "needs": holdings.needs(tab),
        "own_classes": "" if request.question.classes is None else preview(classes),
    }
    if work["needs"]:
        holdings.check(tab)
    if not (run := holdings.run(tab)):
        return to_json({"work": work})
    if tab == "mta" and umap_is_ready():
        run.layout("umap")
    results = holdings.results()
    about = {
        "views": holdings.views_id,
        "layout": digest(holdings.views_id, holdings.model, run.recipe.map, run.has_umap),
        "umap": run.has_umap,
        "is_empty": tab == "tnt" and "tnt" not in run.traces,
        "finished": holdings.finished(tab, run),
        "complete": [each for each, (_, is_held) in results.items() if is_held],
        "results": {each: name for each, (name, _) in results.items()},
        "classes": ("ImageNet, " if classes == IMAGENET else "") + f"{len(run.class_names):,}",
        "made_with": "{model} on {device} in {precision}".format(**asdict(run.provenance)),
        "downloads": {name: weights.megabytes for name, weights in OPENAI_MODELS.items() if needs_download(name)},
    }
    drawn = scene(run, set(request.panels), STORIES.keys() & {tab}, callouts_in(run, request.view.callouts))
    return to_json(drawn | {"work": work, "about": about}, set(request.assets), defer=True)


def frames_for(request: Request, holdings: Holdings) -> dict[str, Any]:
    """The pictures that a long TNT run's scene left out, with the few that follow each."""
    run = holdings.run("tnt")
    if not run or "tnt" not in run.traces:
        return {}
    wanted = set(request.assets[:20])
    frames: dict[str, Asset] = {}
    for series in noise.every_series(run):
        for step, asset in enumerate(series):
            if asset.id in wanted:
                frames |= {each.id: each for each in series[step : step + FRAMES_AHEAD]}
    return {name: asset.make() for name, asset in frames.items()}


def callouts_in(run: Run, callouts: tuple[int, ...]) -> list[int]:
    """A link, or a change of the views, can leave one that the run lacks."""
    return [view for view in callouts if view < len(run.views) and run.has_photo][:MAX_CALLOUTS]
