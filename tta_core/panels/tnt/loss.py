"""TNT's loss at each step, and the two weighted terms that add up to it."""

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, significant
from tta_core.figures.theme import INK, MUTED, SMALL_SIZE, font, scatter
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Panel, Rows
from tta_core.panels.tnt import TNT_RESULT, tnt_of

PAPER_STEPS = 1


def loss_figure(focus: Focus) -> Figure:
    settings, trace = tnt_of(focus)
    steps = list(range(len(trace.loss)))
    curves = [
        ("total", trace.loss, INK, "solid", "circle"),
        ("α × entropy", settings.entropy_weight * trace.entropy, theme.NEAR, "6px,3px", "square"),
        ("β × consistency", settings.consistency_weight * trace.consistency, MUTED, "2px,2px", "triangle-up"),
    ]
    data = [
        scatter(
            steps,
            significant(values, 5),
            "lines+markers",
            name=name,
            line={"color": colour, "width": 2.4 if name == "total" else 1.6, "dash": dash},
            marker={"size": 6 if settings.steps <= 30 else 3, "symbol": symbol, "color": colour},
            hoverinfo="x+y",
            cliponaxis=False,
        )
        for name, values, colour, dash, symbol in curves
    ]
    cursor = {"symbol": "circle-open", "size": 15, "color": INK, "line": {"width": 1.6}}
    data.append(
        scatter([by("tnt_step", steps)], [by("tnt_step", data[0]["y"])], "markers", marker=cursor, cliponaxis=False)
    )
    paper = {"text": "the paper stops here", "font": font(SMALL_SIZE, MUTED), "showarrow": False}
    paper |= {"x": PAPER_STEPS, "yref": "paper", "y": 1, "yanchor": "top"}
    paper |= {"xanchor": "right", "xshift": -3} if settings.steps < 3 else {"xanchor": "left", "xshift": 3}
    return theme.figure(
        data,
        xaxis=theme.axis(
            "step",
            range=[-0.02 * settings.steps, 1.02 * settings.steps],
            showgrid=False,
            **({"dtick": 1} if settings.steps <= 12 else {}),
        ),
        yaxis=theme.axis("loss", range=[0, significant(max(1.22 * float(trace.loss.max()), 1e-3))], nticks=5),
        shapes=[theme.vertical_line(PAPER_STEPS, dash="3px,3px")],
        annotations=[paper],
        showlegend=True,
        legend=theme.legend(x=1, xanchor="right"),
        margin=theme.margin(left=50, right=10, top=24, bottom=34),
    )


def _rows(focus: Focus, _: int) -> Rows:
    trace = tnt_of(focus)[1]
    for step, (total, entropy, consistency) in enumerate(
        zip(trace.loss, trace.entropy, trace.consistency, strict=True)
    ):
        yield {"step": step, "total": total, "entropy": entropy, "consistency": consistency}


LOSS = Panel(
    name="loss",
    title="The loss",
    caption="The loss and its two weighted terms at each step",
    needs=TNT_RESULT,
    figure=loss_figure,
    table=_rows,
)
