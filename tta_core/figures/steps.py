"""Quantities along MTA's steps: the mode's climb, and the effective number of views."""

from itertools import groupby
from typing import Any

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, rounded, significant
from tta_core.figures.theme import INK, scatter
from tta_core.methods.mta import MTATrace, Phase
from tta_core.run.record import Run


def half_rounds(trace: MTATrace) -> list[tuple[Phase, range]]:
    """Each inner loop, with its steps."""
    phases = trace.phases.tolist()
    loops = [(phase, list(steps)) for phase, steps in groupby(range(1, len(phases)), phases.__getitem__)]
    return [(Phase(phase), range(steps[0], steps[-1] + 1)) for phase, steps in loops]


def step_chart(run: Run, data: list[Figure], y_axis: dict[str, Any], **layout: Any) -> Figure:
    """Lines over the steps, with a cursor at the current one. A click on a line goes to its step."""
    steps = list(range(len(run.trace("mta").modes)))
    return theme.figure(
        [line | {"hoverinfo": "x+y"} for line in data],
        xaxis=theme.axis("step", range=[-0.01 * steps[-1], 1.01 * steps[-1]], showgrid=False),
        yaxis=y_axis,
        shapes=[theme.vertical_line(by("step", steps))],
        margin=theme.margin(left=54, right=8, top=8, bottom=34),
        **layout,
    )


def climb_figure(run: Run) -> Figure:
    """One rising segment for each mode loop. Between them y changes, and so does the hill."""
    trace = run.trace("mta")
    height = significant(trace.climb, 6)
    x: list[int | None] = []
    for phase, steps in half_rounds(trace):
        if phase == Phase.MODE:
            x += [steps[0] - 1, *steps, None]
    climbs = scatter(
        x,
        [None if step is None else height[step] for step in x],
        "lines+markers",
        line={"color": INK, "width": 2},
        marker={"size": 4, "color": INK},
    )
    return step_chart(run, [climbs], theme.axis("Σ y h² K(m)", nticks=5))


def effective_views_figure(run: Run) -> Figure:
    counts = rounded(run.trace("mta").effective_views, 2)
    line = scatter(list(range(len(counts))), counts, "lines", line={"color": INK, "width": 2})
    return step_chart(run, [line], theme.axis("effective views", range=[0, len(run.views) * 1.05]))
