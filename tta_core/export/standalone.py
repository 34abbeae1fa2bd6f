"""One HTML file with a run and the player. It works from disk, and asks no host for anything."""

import html
import json
from dataclasses import asdict
from string import Template

from tta_core import player
from tta_core.export.captions import settings_sentence
from tta_core.figures.live import to_json
from tta_core.figures.panels import PANELS, STORIES, scene
from tta_core.figures.still import FIGURES, Still
from tta_core.methods import QUICK_METHODS
from tta_core.player.bundle import bundle
from tta_core.run.pipeline import at_papers_settings, solved
from tta_core.run.record import Run
from tta_core.viewpoint import Viewpoint


def viewpoint_of(still: Still) -> Viewpoint:
    shot, tab = still.shot, FIGURES[still.shot.panel].tab or still.method
    charts = {key: shot.panel for key, names in player.CHARTS.items() if shot.panel in names}
    return Viewpoint(
        tab,
        step=still.step if still.method == "mta" else None,
        tnt_step=still.step if still.method == "tnt" else None,
        selected=shot.view,
        callouts=tuple(still.callouts),
        zooms=dict(shot.zooms),
        options={**shot.options, **charts},
    )


def page(run: Run, view: Viewpoint) -> str:
    run = solved(run)
    run.layout("umap")
    compared = [name for name in player.FIGURES if PANELS[name].tab == "compare"]
    drawn = scene(run, [name for name in player.FIGURES if name not in compared], STORIES, view.callouts)
    drawn["figures"] |= scene(at_papers_settings(run, QUICK_METHODS), compared, [])["figures"]
    tabs = [*(name for name in STORIES if name in run.traces), "compare"]
    start = {
        "view": asdict(view) | ({} if view.tab in tabs else {"tab": "mta"}),
        "tabs": tabs,
        "choices": player.CHOICES,
    }
    about = settings_sentence(run, tuple(f"{tab}_" for tab in tabs))
    return Template(player.read("standalone.html")).substitute(
        styles=player.read("player.css"),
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
    source = html.escape(page(run, run.viewpoint or Viewpoint("tnt" if run.leading_method == "tnt" else "mta")))
    style = "width:100%;height:860px;border:0"
    return f'<iframe title="TTA Explorer" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'
