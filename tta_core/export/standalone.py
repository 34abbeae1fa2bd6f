"""One HTML file with a run and the player. It works from disk, and asks no host for anything."""

import html
import json
from dataclasses import asdict, replace
from string import Template

from tta_core import player
from tta_core.export.captions import settings_sentence
from tta_core.figures.live import to_json
from tta_core.methods.built_in import REFERENCE
from tta_core.panels.focus import by_interest
from tta_core.panels.registry import FOR_A_FILE, usual_panel
from tta_core.panels.still import Still
from tta_core.player.bundle import bundle
from tta_core.player.scene import CHART_SWITCHES, focus_of, scene
from tta_core.run.pipeline import at_papers_settings, solved
from tta_core.run.recipe import PathSettings
from tta_core.run.record import Run
from tta_core.viewpoint import COMPARE_TAB, MAP_TAB, TABS, Viewpoint


def page_at(still: Still) -> str:
    """It opens where the still looks."""
    panel, choices, focus = still.panel, still.choices, still.focus
    tab = COMPARE_TAB if panel.needs.tab == MAP_TAB and not focus.trace.path else panel.needs.tab
    view = Viewpoint(
        tab,
        selected=choices.view,
        callouts=tuple(focus.callouts),
        zooms=dict(choices.zooms),
        options={**choices.options, **({CHART_SWITCHES[panel.needs.tab]: panel.name} if panel.chart else {})},
    )
    if tab != COMPARE_TAB:
        view = replace(view, **{str(panel.needs.clock): still.step})  # type: ignore[arg-type]
    paths = PathSettings(lead=focus.name, against=choices.against or still.run.recipe.paths.against)
    return page(replace(still.run, recipe=replace(still.run.recipe, paths=paths)), view)


def page(run: Run, view: Viewpoint) -> str:
    lead = next((name for name in by_interest(run) if run.traces[name].path), "")
    run = solved(run, recipe=run.recipe.changed({"lead": lead}) if view.tab == MAP_TAB else run.recipe)
    run.layout("umap")
    compared = at_papers_settings(run, run.recipe.methods.quick)
    focuses = {tab: focus_of(compared if tab == COMPARE_TAB else run, tab, view.callouts) for tab in TABS}
    focuses = {tab: focus for tab, focus in focuses.items() if tab == COMPARE_TAB or focus.name != REFERENCE}
    drawn: dict[str, dict[str, object]] = {"figures": {}, "story": {}}
    for tab, focus in reversed(focuses.items()):  # what the tabs share is as the first has it
        for part, values in scene(focus, tab, player.PANEL_NAMES).items():
            drawn[part] |= values
    start = {
        "view": asdict(view if view.tab in focuses else replace(view, tab=MAP_TAB)),
        "tabs": list(focuses),
        "choices": player.CHOICES,
    }
    shown = [name for focus in focuses.values() for name in (focus.name, focus.against) if name]
    about = settings_sentence(
        run, [*shown, *(each.name for each in run.recipe.methods.added if each.name in run.traces)]
    )
    return Template(player.read("standalone.html")).substitute(
        styles=player.styles(),
        markup=player.markup(
            controls=f'<section class="card about"><h2>This run</h2><p>{html.escape(about)}</p></section>'
        ),
        plotly=player.PLOTLY_SCRIPT.read_text(encoding="utf-8"),
        player=bundle(player.FOLDER / "script/standalone.js"),
        # JSON may spell < as an escape, so that no class name can end the script element.
        scene=to_json(drawn).replace("<", r"\u003c"),
        start=json.dumps(start).replace("<", r"\u003c"),
    )


def notebook_frame(run: Run) -> str:
    """In a frame of its own, the player's styles and keys cannot touch the notebook's."""
    panel = usual_panel(run, FOR_A_FILE)
    source = html.escape(page(run, run.viewpoint or Viewpoint(panel.needs.tab if panel.compose else COMPARE_TAB)))
    style = "width:100%;height:860px;border:0"
    return f'<iframe title="TTA Explorer" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'
