"""TNT's answer beside zero-shot and the no-noise control, and how it depends on the vote's K′ and τ."""

from collections.abc import Sequence

import numpy as np
import torch

from tta_core.figures import theme
from tta_core.figures.classes import ROWS, bars
from tta_core.figures.live import Figure, rounded
from tta_core.figures.palette import Palette, leading_classes
from tta_core.figures.theme import MUTED, SMALL_SIZE, font, hidden_axis, labels, percent, scatter
from tta_core.methods.tnt import vote
from tta_core.run.record import Run

_COLUMN = 1.62  # a bar of 100%, and the gap that holds its number
TEMPERATURES = (9e-5, 9e-4, 9e-3, 9e-2, 9e-1)  # the TNT paper's Table 7


def votes_figure(run: Run) -> Figure:
    trace, settings, palette = run.trace("tnt"), run.recipe.tnt, Palette(run)
    control = vote(run.embeddings, run.embeddings.views, settings.voting_views, settings.temperature)[1]
    scores = torch.stack([run.trace("zero-shot").scores, control, *[trace.votes] * trace.finished])
    classes = leading_classes(scores, ROWS, order_by=scores[-1] + scores[0] * 1e-3)
    count = len(classes)
    rows = [row + 0.64 for row in range(count)]
    steps = f"{settings.steps} step{'s' * (settings.steps > 1)}"
    titles = ("<b>Zero-shot</b>", "<b>No noise</b>", f"<b>TNT, {steps}</b>")
    kinds = ("probability", "vote share", "vote share" if trace.finished else "not yet")
    starts = [column * _COLUMN for column in range(3)]
    names = [theme.plain(run.class_names[index], 44) for index in classes]
    data = [
        labels(starts, [-0.85] * 3, titles, "middle right", font()),
        labels(starts, [-0.42] * 3, kinds, "middle right", font(SMALL_SIZE, MUTED)),
        labels([0] * count, [row - 0.44 for row in rows], names, "middle right", font()),
        *(bars([1] * count, rows, theme.RULE, 0.24, base=start) for start in starts),
    ]
    for start, column in zip(starts, scores[:, classes], strict=False):
        texts = [percent(share) for share in column.tolist()]
        data.append(bars(rounded(column), rows, [palette(index) for index in classes], 0.24, base=start))
        data.append(labels([start + 1.05] * count, rows, texts, "middle right", font(SMALL_SIZE)))
    return theme.figure(
        data,
        barmode="overlay",
        xaxis=hidden_axis(range=[0, 3 * _COLUMN - 0.06]),
        yaxis=hidden_axis(range=[max(count, 4), -1.15]),
    )


Rules = list[tuple[int, float]]  # K′ and τ


def voter_rules(run: Run) -> Rules:
    counts = {*np.geomspace(1, len(run.views), 40).round().astype(int).tolist(), run.recipe.tnt.voting_views}
    return [(count, run.recipe.tnt.temperature) for count in sorted(counts)]


def temperature_rules(run: Run) -> Rules:
    return [
        (run.recipe.tnt.voting_views, each) for each in np.geomspace(TEMPERATURES[0], TEMPERATURES[-1], 33).tolist()
    ]


def sweep(run: Run, rules: Rules) -> torch.Tensor:
    return torch.stack([vote(run.embeddings, run.trace("tnt").final_embeddings, *rule)[1] for rule in rules])


def voters_figure(run: Run) -> Figure:
    ticks = [count for count in (1, 3, 6, 12, 24, 64, 256) if count <= len(run.views)]
    x_axis = theme.axis("voting views K′", type="log", tickvals=ticks, showgrid=False)
    rules = voter_rules(run)
    return _sweep_figure(run, [count for count, _ in rules], rules, x_axis, run.recipe.tnt.voting_views)


def temperature_figure(run: Run) -> Figure:
    ticks = {"tickvals": TEMPERATURES, "ticktext": [f"{each:.5f}".rstrip("0") for each in TEMPERATURES]}
    x_axis = theme.axis("vote temperature τ", type="log", showgrid=False, **ticks)
    rules, current = temperature_rules(run), max(run.recipe.tnt.temperature, TEMPERATURES[0])
    return _sweep_figure(run, [temperature for _, temperature in rules], rules, x_axis, current)


def _sweep_figure(run: Run, x: Sequence[float], rules: Rules, x_axis: Figure, current: float) -> Figure:
    trace, palette = run.trace("tnt"), Palette(run)
    if not trace.finished:
        return theme.figure([], xaxis=hidden_axis(), yaxis=hidden_axis())
    shares = sweep(run, rules)
    lines = [
        scatter(
            list(x),
            rounded(shares[:, index]),
            "lines",
            line={"color": palette(index), "width": 2, "dash": dash},
            name=theme.plain(run.class_names[index], 18),
            hoverinfo="x+y",
        )
        for index, dash in zip(leading_classes(shares, 3, trace.votes), ("solid", "dash", "dot"), strict=False)
    ]
    return theme.figure(
        lines,
        xaxis=x_axis,
        yaxis=theme.axis("vote share", tickformat=".0%", range=[-0.03, 1.03]),
        shapes=[theme.vertical_line(current)],
        showlegend=True,
        legend=theme.legend(),
        margin=theme.margin(left=54, right=14, top=8, bottom=36),
    )
