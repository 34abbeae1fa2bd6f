"""The top classes: zero-shot beside the current mode, and along the whole path."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, rounded
from tta_core.figures.palette import Palette, leading_classes
from tta_core.figures.steps import step_chart
from tta_core.figures.theme import MUTED, SMALL_SIZE, font, hidden_axis, labels, percent, scatter
from tta_core.run.record import Run

ROWS = 5


def path_probabilities(run: Run) -> Tensor:
    """steps × classes: CLIP's prediction for the mode at each step. Row 0 is zero-shot."""
    return run.embeddings.probabilities(normalize(run.trace("mta").modes, dim=1))


def bars(values: object, rows: list[float], colours: object, width: float, **options: object) -> Figure:
    shape = {"type": "bar", "orientation": "h", "width": width, "hoverinfo": "skip", "showlegend": False}
    return shape | {"x": values, "y": rows, "marker": {"color": colours, "line": {"width": 0}}} | options


def classes_figure(run: Run, name_width: int = 30) -> Figure:
    probabilities, palette = path_probabilities(run), Palette(run)
    classes = leading_classes(probabilities, ROWS, order_by=probabilities[-1])
    shown = probabilities[:, classes]
    before = shown[0].tolist()
    changes = [
        [f"{percent(was)} → <b>{percent(now)}</b>" for was, now in zip(before, row, strict=True)]
        for row in shown.tolist()
    ]

    def rows(offset: float) -> list[float]:
        return [row + offset for row in range(len(classes))]

    count = len(classes)
    data = [
        bars([1] * count, rows(0.56), theme.RULE, 0.22),
        bars(by("step", rounded(shown)), rows(0.56), [palette(index) for index in classes], 0.22, uid="now"),
        bars(rounded(shown[0]), rows(0.76), MUTED, 0.08, uid="zero-shot"),
        labels(
            [0] * count,
            rows(0.2),
            [theme.plain(run.class_names[index], name_width) for index in classes],
            "middle right",
            font(),
        ),
        labels([1] * count, rows(0.2), by("step", changes), "middle left", font()),
        scatter([None], [None], "lines", line={"color": MUTED, "width": 2.5}, name="zero-shot"),
        scatter([None], [None], "lines", line={"color": palette(classes[0]), "width": 8}, name="mode"),
    ]
    return theme.figure(
        data,
        barmode="overlay",
        xaxis=hidden_axis(range=[0, 1]),
        yaxis=hidden_axis(range=[max(count, 4) - 0.1, -0.1]),
        showlegend=True,
        legend=theme.legend(x=1, xanchor="right", y=0, yanchor="top"),
        margin=theme.margin(bottom=24),
    )


def class_paths_figure(run: Run) -> Figure:
    probabilities, palette = path_probabilities(run), Palette(run)
    steps = torch.arange(len(probabilities)).tolist()
    lines = [
        scatter(
            steps,
            rounded(probabilities[:, index]),
            "lines",
            line={"color": palette(index), "width": 2, "dash": dash},
            name=theme.plain(run.class_names[index], 18),
        )
        for index, dash in zip(
            leading_classes(probabilities, 3, probabilities[-1]), ("solid", "dash", "dot"), strict=False
        )
    ]
    return step_chart(
        run,
        lines,
        theme.axis("probability", tickformat=".0%", rangemode="tozero"),
        showlegend=True,
        legend=theme.legend(font=font(SMALL_SIZE)),
    )
