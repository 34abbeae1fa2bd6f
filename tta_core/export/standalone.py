"""One HTML file with a run and the player. It works from disk, and asks no host for anything."""

import html
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from string import Template

from tta_core import player
from tta_core.export.captions import settings_sentence
from tta_core.figures.live import to_json
from tta_core.methods.built_in import DEFAULT_METHODS, REFERENCE
from tta_core.panels.focus import Focus, by_interest
from tta_core.panels.still import Still
from tta_core.player.bundle import bundle
from tta_core.player.scene import CHART_SWITCHES, focus_of, scene
from tta_core.run.from_embeddings import playground_run
from tta_core.run.pipeline import at_papers_settings, solved
from tta_core.run.recipe import PathSettings
from tta_core.run.record import Run
from tta_core.run.what_if import with_outcomes
from tta_core.viewpoint import COMPARE_TAB, MAP_TAB, PLANE_TAB, TABS, Tab, Viewpoint


def page_at(still: Still) -> str:
    """It opens where the still looks."""
    panel, choices, focus = still.panel, still.choices, still.focus
    tab = COMPARE_TAB if panel.needs.tab == MAP_TAB and not focus.trace.path else panel.needs.tab
    view = Viewpoint(
        tab,
        selected=choices.view,
        rival=next(iter(focus.rival), None),
        callouts=tuple(focus.callouts),
        zooms=dict(choices.zooms),
        options={
            **choices.options,
            **({CHART_SWITCHES[panel.needs.tab]: panel.name, "more": "charts"} if panel.chart else {}),
        },
    )
    if tab != COMPARE_TAB and panel.needs.clock:
        view = replace(view, **{panel.needs.clock: still.step})  # type: ignore[arg-type]
    paths = PathSettings(lead=focus.name, against=choices.against or still.run.recipe.paths.against)
    return page(replace(still.run, recipe=replace(still.run.recipe, paths=paths)), view)


def scenes_of(run: Run, view: Viewpoint, tabs: Sequence[Tab] = TABS) -> dict[Tab, Focus]:
    """What each tab shows, of those that the run has."""
    if run.is_plane:
        return {PLANE_TAB: focus_of(run, PLANE_TAB, view)}
    lead = next((name for name in by_interest(run) if run.traces[name].path), "")
    run = solved(run, recipe=run.recipe.changed({"lead": lead}) if view.tab == MAP_TAB else run.recipe)
    run.layout("umap")
    run = with_outcomes(run, focus_of(run, MAP_TAB).name)
    runs = {tab: at_papers_settings(run, run.recipe.methods.quick) if tab == COMPARE_TAB else run for tab in tabs}
    if view.tab == PLANE_TAB:
        runs[PLANE_TAB] = playground_run(replace(run.recipe, paths=PathSettings()), DEFAULT_METHODS)
    focuses = {tab: focus_of(each, tab, view) for tab, each in runs.items()}
    return {tab: focus for tab, focus in focuses.items() if tab == COMPARE_TAB or focus.name != REFERENCE}


def page(run: Run, view: Viewpoint) -> str:
    return filled(*contents(run, view))


def contents(run: Run, view: Viewpoint) -> tuple[str, str, str]:
    """The scenes and where to start, as JSON, and a sentence about the run."""
    focuses = scenes_of(run, view)
    drawn = [scene(focus, tab, player.PANEL_NAMES) for tab, focus in focuses.items()]
    start = {
        "view": asdict(view if view.tab in focuses else replace(view, tab=next(iter(focuses)))),
        "choices": player.CHOICES,
    }
    shown = [name for focus in focuses.values() for name in (focus.name, focus.against) if name]
    added = [each.name for each in run.recipe.methods.added if each.name in run.traces]
    return to_json(drawn), json.dumps(start), settings_sentence(run, [*shown, *added])


def filled(scenes: str, start: str, about: str) -> str:
    return Template(player.read("standalone.html")).substitute(
        styles=player.styles(),
        markup=player.markup(controls=f'<h2>This run</h2><p class="sentence">{html.escape(about)}</p>'),
        plotly=player.PLOTLY_SCRIPT.read_text(encoding="utf-8"),
        player=bundle(player.FOLDER / "script/standalone.js"),
        scene=in_script(scenes),
        start=in_script(start),
    )


def in_script(json_text: str) -> str:
    """JSON may spell < as an escape, so that no class name can end the script element."""
    return json_text.replace("<", r"\u003c")
