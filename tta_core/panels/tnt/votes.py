"""TNT's answer beside zero-shot and the no-noise control, and how it depends on the vote's K′ and τ."""

from collections.abc import Sequence

import numpy as np
import torch

from tta_core.figures import theme
from tta_core.figures.live import Figure, rounded
from tta_core.figures.palette import leading_classes
from tta_core.figures.theme import MUTED, SMALL_SIZE, bars, font, hidden_axis, labels, percent, scatter
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.tnt import TEMPERATURES, Rules, vote_sweep
from tta_core.panels.classes import ROWS
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Panel, Rows
from tta_core.panels.rows import class_rows, leading_rows
from tta_core.panels.tnt import TNT_RESULT, tnt_of

_COLUMN = 1.62  # a bar of 100%, and the gap that holds its number


def _votes_figure(focus: Focus) -> Figure:
    run, palette, (settings, trace) = focus.run, focus.palette, tnt_of(focus)
    control = settings.vote(run.embeddings, trace.without_noise(run.embeddings))[1]
    scores = torch.stack([run.trace(REFERENCE).scores, control, *([trace.votes] if trace.finished else [])])
    classes = leading_classes(scores, ROWS, order_by=scores[-1] + scores[0] * 1e-3)
    count = len(classes)
    rows = [row + 0.64 for row in range(count)]
    titles = ("<b>Zero-shot</b>", "<b>No noise</b>", f"<b>TNT, {settings.note}</b>")
    kinds = ("probability", "vote share", "vote share" if trace.finished else "not yet")
    starts = [column * _COLUMN for column in range(3)]
    names = [focus.class_label(index, 44) for index in classes]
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


def _voter_rules(focus: Focus) -> Rules:
    settings = tnt_of(focus)[0]
    counts = {*np.geomspace(1, len(focus.run.views), 40).round().astype(int).tolist(), settings.voting_views}
    return [(count, settings.temperature) for count in sorted(counts)]


def _temperature_rules(focus: Focus) -> Rules:
    temperatures = np.geomspace(TEMPERATURES[0], TEMPERATURES[-1], 33).tolist()
    return [(tnt_of(focus)[0].voting_views, each) for each in temperatures]


def _voters_figure(focus: Focus) -> Figure:
    ticks = [count for count in (1, 3, 6, 12, 24, 64, 256) if count <= len(focus.run.views)]
    x_axis = theme.axis("voting views K′", type="log", tickvals=ticks, showgrid=False)
    rules = _voter_rules(focus)
    return _sweep_figure(focus, [count for count, _ in rules], rules, x_axis, tnt_of(focus)[0].voting_views)


def _temperature_figure(focus: Focus) -> Figure:
    ticks = {"tickvals": TEMPERATURES, "ticktext": [f"{each:.5f}".rstrip("0") for each in TEMPERATURES]}
    x_axis = theme.axis("vote temperature τ", type="log", showgrid=False, **ticks)
    rules, current = _temperature_rules(focus), max(tnt_of(focus)[0].temperature, TEMPERATURES[0])
    return _sweep_figure(focus, [temperature for _, temperature in rules], rules, x_axis, current)


def _sweep_figure(focus: Focus, x: Sequence[float], rules: Rules, x_axis: Figure, current: float) -> Figure:
    run, palette, (_, trace) = focus.run, focus.palette, tnt_of(focus)
    if not trace.finished:
        return theme.figure([], xaxis=hidden_axis(), yaxis=hidden_axis())
    shares = vote_sweep(trace, run.embeddings, rules)
    lines = [
        scatter(
            list(x),
            rounded(shares[:, index]),
            "lines",
            line={"color": palette(index), "width": 2, "dash": dash},
            name=focus.class_label(index, 18),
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


def _votes_rows(focus: Focus, _: int) -> Rows:
    trace, reference = tnt_of(focus)[1], focus.run.trace(REFERENCE).scores
    return class_rows(
        focus.run, zero_shot_probability=reference, control_vote_share=trace.control_votes, tnt_vote_share=trace.votes
    )


def _sweep_rows(focus: Focus, rules: Rules) -> Rows:
    keys = ({"voting_views": count, "temperature": temperature} for count, temperature in rules)
    return leading_rows(focus.run, keys, vote_sweep(tnt_of(focus)[1], focus.run.embeddings, rules), "vote_share")


VOTES = Panel(
    name="votes",
    title="The votes",
    caption="Zero-shot probabilities beside the vote shares without and with the final noise",
    needs=TNT_RESULT,
    figure=_votes_figure,
    table=_votes_rows,
    heights=(230, 240),
)
VOTERS = Panel(
    name="voters",
    title="The vote by K′",
    caption="Vote shares with more or fewer voting views",
    needs=TNT_RESULT,
    figure=_voters_figure,
    table=lambda focus, step: _sweep_rows(focus, _voter_rules(focus)),
    has_class_legend=True,
    chart=("K′", "The final vote with more or fewer of the most confident views."),
)
TEMPERATURE = Panel(
    name="temperature",
    title="The vote by τ",
    caption="Vote shares at other temperatures",
    needs=TNT_RESULT,
    figure=_temperature_figure,
    table=lambda focus, step: _sweep_rows(focus, _temperature_rules(focus)),
    has_class_legend=True,
    chart=("τ", "The final vote at other temperatures. Low τ is a plain vote."),
)
