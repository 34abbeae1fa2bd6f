"""The hill that the mode climbs."""

from tta_core.figures import theme
from tta_core.figures.live import Figure, significant
from tta_core.figures.theme import INK, scatter
from tta_core.methods.mta_driver import Phase
from tta_core.methods.mta_trace import MTATrace
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Need, Panel
from tta_core.panels.steps import step_chart, step_rows
from tta_core.viewpoint import MAP_TAB


def _figure(focus: Focus) -> Figure:
    """One rising segment for each mode loop. Between them y changes, and so does the hill."""
    trace = focus.trace
    assert isinstance(trace, MTATrace)
    height = significant(trace.climb, 6)
    x: list[int | None] = []
    for _, phase, steps in trace.loops:
        if phase == Phase.MODE:
            x += [steps[0] - 1, *steps, None]
    climbs = scatter(
        x,
        [None if step is None else height[step] for step in x],
        "lines+markers",
        line={"color": INK, "width": 2},
        marker={"size": 4, "color": INK},
    )
    return step_chart(focus, [climbs], theme.axis("Σ y h² K(m)", nticks=5))


CLIMB = Panel(
    name="climb",
    title="The mode's climb",
    caption="The weighted density that each mode update raises",
    needs=Need("a method that seeks a mode", lambda focus: isinstance(focus.trace, MTATrace), MAP_TAB),
    figure=_figure,
    table=step_rows,
    chart=("Climb", "Each mode loop climbs a hill, which inlierness then reshapes."),
)
