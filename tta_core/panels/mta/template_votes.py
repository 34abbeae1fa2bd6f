"""How the 80 templates' MTA solves voted."""

from tta_core.figures import theme
from tta_core.figures.live import Figure
from tta_core.figures.theme import bars, font, hidden_axis, labels
from tta_core.panels.focus import Focus
from tta_core.panels.mta import MTA_RESULT, mta_of
from tta_core.panels.panel import Need, Panel
from tta_core.panels.rows import class_rows
from tta_core.viewpoint import MAP_TAB


def _figure(focus: Focus) -> Figure:
    run, palette, (_, trace) = focus.run, focus.palette, mta_of(focus)
    assert trace.ballots is not None
    tally = trace.ballots.bincount(minlength=len(run.class_names))
    best = [each["index"] for each in run.top(focus.name, 4) if tally[each["index"]]]
    rows, votes = [row + 0.62 for row in range(len(best))], tally[best].tolist()
    above = [row - 0.36 for row in rows]
    data = [
        bars([len(trace.ballots)] * len(best), rows, theme.RULE, 0.26),
        bars(votes, rows, list(map(palette, best)), 0.26),
        labels(
            [0] * len(best),
            above,
            [focus.class_label(index, 30) for index in best],
            "middle right",
            font(),
        ),
        labels(
            [len(trace.ballots)] * len(best),
            above,
            [f"<b>{count}</b> of {len(trace.ballots)}" for count in votes],
            "middle left",
            font(),
        ),
    ]
    return theme.figure(
        data, barmode="overlay", xaxis=hidden_axis(range=[0, len(trace.ballots)]), yaxis=hidden_axis(range=[4, 0])
    )


TEMPLATE_VOTES = Panel(
    name="template-votes",
    title="The 80 templates' votes",
    caption="The number of the 80 templates for which {label} gave each answer",
    needs=Need(
        "MTA with the 80 templates", lambda focus: MTA_RESULT.is_met(focus) and focus.run.recipe.is_ensemble, MAP_TAB
    ),
    figure=_figure,
    table=lambda focus, step: class_rows(focus.run, vote_share=focus.trace.scores),
    heights=(150, 160),
    chart=("Votes", "MTA's answer: one solve for each template, then a vote."),
)
