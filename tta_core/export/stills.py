"""From a run and a user's choices to a picture. Whatever must be solved for it is solved here, before it is drawn."""

from typing import TYPE_CHECKING, Any

from tta_core.panels.panel import Panel
from tta_core.panels.registry import FOR_A_PLOT, panel_named, usual_panel
from tta_core.panels.still import Choices, Still, focus_for
from tta_core.run.pipeline import solved
from tta_core.run.record import Run
from tta_core.run.what_if import with_outcomes

if TYPE_CHECKING:
    import plotly.graph_objects


def with_named_methods(run: Run, choices: Choices) -> Run:
    """A method that needs only the embeddings can be drawn from any run."""
    named = [name for name in run.recipe.methods.quick if name in (choices.method, choices.against)]
    return solved(run, named) if named else run


def still_of(run: Run, panel: Panel, choices: Choices) -> Still:
    if panel.needs_layout and choices.options.get("colour") == "outcome":
        run = with_outcomes(run, focus_for(run, panel, choices.method).name)
    return Still(solved(run, run.recipe.methods.quick) if panel.shows_every_method else run, panel, choices)


def plot(run: Run, panel: str | None = None, **choices: Any) -> "plotly.graph_objects.Figure":
    """A panel as a Plotly figure, at the last step unless told otherwise. By default, the map if the run has a path.

    The choices are `method`, `against`, `step`, `steps`, `size`, `view`, `callouts`, `projection`, `colour`, `marks`,
    `zoom`, `theme`, and for the evidence, `for_class` and `rival`.
    """
    import plotly.graph_objects

    chosen = Choices.of(**choices)
    run = with_named_methods(run, chosen)
    drawn = panel_named(panel) if panel else usual_panel(run, FOR_A_PLOT, chosen.method)
    return plotly.graph_objects.Figure(still_of(run, drawn, chosen).draw())
