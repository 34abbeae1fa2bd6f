"""The top classes: zero-shot beside a method's answer, and along the whole path."""

import torch

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, rounded
from tta_core.figures.palette import leading_classes
from tta_core.figures.theme import MUTED, SMALL_SIZE, bars, font, hidden_axis, labels, percent, scatter
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.traces import PROBABILITY
from tta_core.panels.focus import Focus
from tta_core.panels.panel import ANSWER, Need, Panel, Rows
from tta_core.panels.rows import class_rows, leading_rows
from tta_core.panels.steps import step_chart
from tta_core.run.record import RIGHT
from tta_core.viewpoint import MAP_TAB

ROWS = 5


def _marked(focus: Focus, index: int, width: int) -> str:
    """The true class has a tick."""
    label = focus.class_label(index, width)
    return f"{label} {RIGHT}" if focus.run.mark(index) == RIGHT else label


def classes_figure(focus: Focus, name_width: int = 30) -> Figure:
    run, probabilities, palette = focus.run, focus.step_scores, focus.palette
    reference, listed = run.trace(REFERENCE).scores, len(run.class_names) - len(run.recipe.edits.added_names)
    added = list(range(listed, len(run.class_names)))[-2:]  # whoever has just typed one looks for it
    leading = leading_classes(torch.cat([reference[None], probabilities]), ROWS, order_by=probabilities[-1])
    missing = [index for index in added if index not in leading]
    classes = leading[: ROWS - len(missing)] + missing
    shown, before = probabilities[:, classes], reference[classes].tolist()
    changes = [
        [f"{percent(was)} → <b>{percent(now)}</b>" for was, now in zip(before, row, strict=True)]
        for row in shown.tolist()
    ]

    # Beside the photo on a phone, there is room for one number.
    is_cramped = focus.is_live
    finals = [[f"<b>{percent(now)}</b>" for now in row] for row in shown.tolist()]
    scores = {"wide": changes, "narrow": finals if is_cramped else changes}
    widths = {"wide": name_width, "narrow": 19 if is_cramped else name_width}
    names = {screen: [_marked(focus, index, width) for index in classes] for screen, width in widths.items()}

    def rows(offset: float) -> list[float]:
        return [row + offset for row in range(len(classes))]

    count = len(classes)
    # In print, a long name has its line to itself, and the numbers go beside the bars.
    is_long = not focus.is_live and max(len(focus.class_name(index)) for index in classes) > name_width
    end, scores_row = (1 + 15 / name_width, 0.62) if is_long else (1, 0.2)
    data = [
        bars([1] * count, rows(0.56), theme.RULE, 0.22),
        bars(by("step", rounded(shown)), rows(0.56), [palette(index) for index in classes], 0.22, uid="now"),
        bars(rounded(before), rows(0.76), MUTED, 0.08, uid=REFERENCE),
        labels([0] * count, rows(0.2), by("screen", names), "middle right", font()),
        labels([end] * count, rows(scores_row), by("screen step", scores), "middle left", font()),
        bars([1] * count, rows(0.42), theme.CLEAR, 0.9, customdata=[{"rival": x} for x in classes], hoverinfo="none"),
        scatter(
            [None],
            [None],
            "lines",
            line={"color": MUTED, "width": 2.5},
            name="The start" if run.is_plane else run.label(REFERENCE),
        ),
        scatter(
            [None],
            [None],
            "lines",
            line={"color": MUTED, "width": 8},
            name=theme.printed_label(focus.label, name_width if focus.is_live else 40),
        ),
    ]
    return theme.figure(
        data,
        barmode="overlay",
        xaxis=hidden_axis(range=[0, end]),
        yaxis=hidden_axis(range=[max(count, 4) - 0.1, -0.1]),
        showlegend=by("screen", {"wide": True, "narrow": not is_cramped}),
        legend=theme.legend(x=1, xanchor="right", y=0, yanchor="top"),
        margin=theme.margin() | {"b": by("screen", {"wide": 24, "narrow": 0 if is_cramped else 24})},
    )


def _class_paths_figure(focus: Focus) -> Figure:
    probabilities, palette = focus.step_scores, focus.palette
    steps = torch.arange(len(probabilities)).tolist()
    lines = [
        scatter(
            steps,
            rounded(probabilities[:, index]),
            "lines",
            line={"color": palette(index), "width": 2, "dash": dash},
            name=focus.class_label(index, 18),
        )
        for index, dash in zip(
            leading_classes(probabilities, 3, probabilities[-1]), ("solid", "dash", "dot"), strict=False
        )
    ]
    return step_chart(
        focus,
        lines,
        theme.axis("probability", tickformat=".0%", rangemode="tozero"),
        showlegend=True,
        legend=theme.legend(font=font(SMALL_SIZE)),
    )


def _gives_probabilities(focus: Focus) -> bool:
    return bool(focus.trace.path) or focus.trace.score_kind == PROBABILITY


def _classes_rows(focus: Focus, step: int) -> Rows:
    now = focus.trace.path.point_name if focus.trace.path else "score"
    return class_rows(focus.run, zero_shot=focus.run.trace(REFERENCE).scores, **{now: focus.step_scores[step]})


def _class_paths_rows(focus: Focus, _: int) -> Rows:
    steps = ({"step": step} for step in range(len(focus.step_scores)))
    return leading_rows(focus.run, steps, focus.step_scores, "probability")


CLASSES = Panel(
    name="classes",
    title="Top classes",
    caption="The top classes for the original view (thin bars) and for {label}",
    needs=ANSWER,
    figure=classes_figure,
    table=_classes_rows,
    heights=(200, 220),
    least_width=220,
)
CLASS_PATHS = Panel(
    name="class-paths",
    title="Classes along the steps",
    caption="Class probabilities at each step of {label}",
    needs=Need("a method that gives probabilities", _gives_probabilities, MAP_TAB),
    figure=_class_paths_figure,
    table=_class_paths_rows,
    has_class_legend=True,
    chart=("Classes", "The prediction at each step."),
)
