"""A path's steps: those at which something can be seen to move, and quantities along them."""

from itertools import groupby
from typing import Any

import torch

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, rounded
from tta_core.figures.theme import INK, scatter
from tta_core.methods.common import effective_count
from tta_core.panels.focus import Focus
from tta_core.panels.panel import PATH, Panel, Rows

STILL = 1e-3  # a smaller change in the trust or the point cannot be seen


class Motion:
    """How far a path's point and its trust move."""

    def __init__(self, focus: Focus) -> None:
        self._path = focus.path
        self._points = torch.nn.functional.normalize(focus.path.weights @ focus.run.embeddings.views, dim=1)

    def of_point(self, before: int, now: int) -> float:
        return float(torch.dist(self._points[before], self._points[now]))

    def of_either(self, before: int, now: int) -> float:
        return max(self.of_point(before, now), float(torch.dist(self._path.trust[before], self._path.trust[now])))

    @property
    def stops(self) -> list[int]:
        """The start, the end, and the end of each inner loop, or each step, in which something moved."""
        clock, steps = self._path.clock, range(1, len(self._points))
        loops = [list(loop) for _, loop in groupby(steps, lambda step: clock[step][:-1] if clock else step)]
        return sorted({0, *(loop[-1] for loop in loops if self.of_either(loop[0] - 1, loop[-1]) > STILL), steps[-1]})

    @property
    def visible_steps(self) -> list[int]:
        """The stops, and between them each update that can be seen."""
        moving = [step for step in range(1, len(self._points)) if self.of_either(step - 1, step) > 5 * STILL]
        return sorted({*moving, *self.stops})


def step_chart(focus: Focus, data: list[Figure], y_axis: dict[str, Any], **layout: Any) -> Figure:
    """Lines over the steps, with a cursor at the current one. A click on a line goes to its step."""
    steps = list(range(len(focus.step_scores)))
    whole = {"dtick": 1} if len(steps) <= 8 else {}
    return theme.figure(
        [line | {"hoverinfo": "x+y"} for line in data],
        xaxis=theme.axis("step", range=[-0.01 * steps[-1], 1.01 * steps[-1]], showgrid=False, **whole),
        yaxis=y_axis,
        shapes=[theme.vertical_line(by("step", steps))],
        margin=theme.margin(left=54, right=8, top=8, bottom=34),
        **layout,
    )


def _effective_views_figure(focus: Focus) -> Figure:
    counts = rounded(effective_count(focus.path.trust), 2)
    line = scatter(list(range(len(counts))), counts, "lines", line={"color": INK, "width": 2})
    return step_chart(focus, [line], theme.axis("effective views", range=[0, len(focus.run.views) * 1.05]))


def step_rows(focus: Focus, _: int) -> Rows:
    for step, count in enumerate(effective_count(focus.path.trust)):
        yield {"step": step, **focus.trace.step_details(step), "effective_views": count}


EFFECTIVE_VIEWS = Panel(
    name="effective-views",
    title="Effective views",
    caption="The effective number of views, the exponential of the entropy of their {trust}",
    needs=PATH,
    figure=_effective_views_figure,
    table=step_rows,
    chart=("Views", "How many views count: all if trust is even, one if it collapses."),
)
