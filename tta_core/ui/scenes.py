"""What the page draws: as much as needs no model, and what work the rest needs."""

from dataclasses import asdict, replace
from typing import Any

from tta_core.figures.live import Asset, digest, to_json
from tta_core.inputs.classes import IMAGENET, preview
from tta_core.methods.built_in import DEFAULT_METHOD, REFERENCE
from tta_core.methods.roster import NO_METHOD, flat_names
from tta_core.model.loading import OPENAI_MODELS, needs_download
from tta_core.panels.focus import MAX_CALLOUTS, Focus
from tta_core.panels.headline import pieces
from tta_core.panels.registry import panel_named
from tta_core.panels.tnt import noise
from tta_core.player.scene import CHART_SWITCHES, focus_of, scene
from tta_core.projection import umap_is_ready
from tta_core.run.record import Run
from tta_core.run.what_if import with_outcomes
from tta_core.ui.holdings import Holdings
from tta_core.ui.questions import Request
from tta_core.viewpoint import MAP_TAB, NOISE_TAB, PLANE_TAB, Tab, Viewpoint

FRAMES_AHEAD = 6


def scene_for(request: Request, holdings: Holdings) -> str:
    wanted = [panel_named(name).name for name in request.panels]
    view, tab, classes = request.view, request.view.tab, holdings.recipe.classes
    work = {
        "embeddings": holdings.embeddings_id,
        "needs": holdings.needs(tab),
        "own_classes": "" if request.question.classes is None else preview(classes),
    }
    if work["needs"]:
        holdings.check(tab)
    if not (run := holdings.run(tab) or (holdings.growing() if tab == MAP_TAB else None)):
        return to_json({"work": work})
    if tab == MAP_TAB and umap_is_ready() and not run.growth:
        run.layout("umap")
    results, focus = holdings.results(), focus_on(run, tab, view)
    if tab == MAP_TAB and view.options.get("colour") == "outcome":
        focus = replace(focus, run=with_outcomes(run, focus.name))
    if run.growth:
        focus = replace(focus, layouts=dict.fromkeys(focus.layouts, run.growth.points))
    if request.dragging:
        focus = replace(focus, frames=[focus.trace.steps if view.step is None else view.step])
    awaited = [name for name in holdings.order(tab).methods if name not in run.traces] if work["needs"] else []
    arrived = len(run.views) if run.growth else None
    about: dict[str, Any] = {
        "views": holdings.views_id,
        "layout": digest(holdings.views_id, holdings.model, run.recipe.map, run.has_umap, run.is_plane, arrived),
        "umap": run.has_umap or run.is_plane,
        "arrived": arrived,
        "is_empty": tab in CHART_SWITCHES and bool(awaited),
        "finished": holdings.finished(tab, run),
        "complete": [each for each, (_, is_held) in results.items() if is_held],
        "results": {each: name for each, (name, _) in results.items()},
        "classes": ("ImageNet, " if classes == IMAGENET else "") + f"{len(run.class_names):,}",
        "made_with": "{model} on {device} in {precision}".format(**asdict(run.provenance)),
        "downloads": {name: weights.megabytes for name, weights in OPENAI_MODELS.items() if needs_download(name)},
    }
    if tab == MAP_TAB:
        about["paths"] = _paths(focus, holdings)
    if (
        view.options.get("more") == "charts" and tab in CHART_SWITCHES
    ):  # the page may be showing another, in place of one that the last method lacked
        wanted.append(request.view.options.get(CHART_SWITCHES[tab], ""))
    drawn = scene(focus, tab, wanted)
    if run.growth:
        drawn["story"] |= _growth_story(focus, run.growth.goal.view_count)
    return to_json(drawn | {"work": work, "about": about}, set(request.assets), defer=True)


def _growth_story(focus: Focus, total: int) -> dict[str, Any]:
    count = f"{len(focus.run.views)} of {total} views"
    return {
        "headline": pieces(
            focus,
            "CLIP says ",
            focus.run.trace(REFERENCE).answer,
            f". After {count}, {focus.label} says ",
            focus.trace.answer,
            ".",
        ),
        "map_note": f"PCA of {count}.",
        "map_gloss": f"{count} so far, on a PCA. Larger dots are trusted more.",
    }


def focus_on(run: Run, tab: Tab, view: Viewpoint = Viewpoint()) -> Focus:
    """A tab's controls are for the method that it is named after, unless another was chosen to lead the map."""
    among = {MAP_TAB: [run.recipe.paths.lead, MAP_TAB], PLANE_TAB: None}
    return focus_of(run, tab, view, among.get(tab, [tab]))


def _paths(focus: Focus, holdings: Holdings) -> dict[str, Any]:
    """What the two menus offer and have, and the settings that move what is drawn."""
    methods, drawn = focus.run.recipe.methods, [focus.name, *filter(None, [focus.against])]
    labels = {name: methods.label(name) for name in holdings.leads(focus.run)}
    others = [(name, label) for name, label in labels.items() if name != focus.name]
    return {
        "menus": {
            "lead": {
                "value": "" if focus.name == DEFAULT_METHOD else focus.name,
                "options": [("" if name == DEFAULT_METHOD else name, label) for name, label in labels.items()],
            },
            "against": {"value": focus.against or NO_METHOD, "options": [*others, (NO_METHOD, "None")]},
        },
        "settings": [flat for name in drawn for flat in flat_names(methods[name]).values()],
    }


def frames_for(request: Request, holdings: Holdings) -> dict[str, Any]:
    """The pictures that a long TNT run's scene left out, with the few that follow each."""
    run = holdings.run(NOISE_TAB)
    if not run or NOISE_TAB not in run.traces:
        return {}
    wanted = set(request.assets[:20])
    frames: dict[str, Asset] = {}
    for series in noise.every_series(focus_on(run, NOISE_TAB)):
        for step, asset in enumerate(series):
            if asset.id in wanted:
                frames |= {each.id: each for each in series[step : step + FRAMES_AHEAD]}
    return {name: asset.make() for name, asset in frames.items()}


def callouts_in(run: Run, callouts: tuple[int, ...]) -> list[int]:
    """A link, or a change of the views, can leave one that the run lacks."""
    return [view for view in callouts if view < len(run.views) and run.has_photo][:MAX_CALLOUTS]
