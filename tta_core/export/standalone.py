"""One HTML file with a run and the player. It works from disk, and asks no host for anything."""

import html
import json
from string import Template

from tta_core import player
from tta_core.export.captions import caption
from tta_core.figures.live import to_json
from tta_core.figures.panels import STORIES, scene
from tta_core.figures.still import FIGURES, Shot, Still
from tta_core.methods import QUICK_METHODS
from tta_core.run.pipeline import solved
from tta_core.run.record import Run


def page(still: Still) -> str:
    run = solved(still.run, QUICK_METHODS)
    run.layout("umap")
    tab = FIGURES[still.shot.panel].tab or still.method
    shown = {key: value for key, value in still.shot.options.items() if key not in ("theme", "room")}
    start = {"state": shown | {"tab": tab}, "step": still.step, "view": still.shot.view}
    about = caption(Still(run, Shot("classes")))
    return Template(player.read("standalone.html")).substitute(
        styles=player.read("player.css"),
        markup=player.markup(
            controls=f'<section class="card about"><h2>This run</h2><p>{html.escape(about)}</p></section>'
        ),
        plotly=player.PLOTLY_SCRIPT.read_text(encoding="utf-8"),
        player=player.script(),
        # JSON may spell < as an escape, so that no class name can end the script element.
        scene=to_json(scene(run, player.FIGURES, STORIES, still.callouts)).replace("<", r"\u003c"),
        start=json.dumps(start | {"tabs": ["compare", *(name for name in STORIES if name in run.traces)]}),
    )


def notebook_frame(run: Run) -> str:
    """In a frame of its own, the player's styles and keys cannot touch the notebook's."""
    source = html.escape(page(Still(solved(run), Shot("loss" if run.leading_method == "tnt" else "map"))))
    style = "width:100%;height:860px;border:0"
    return f'<iframe title="TTA Explorer" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'
