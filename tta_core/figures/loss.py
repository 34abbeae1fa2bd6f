"""TNT's loss at each step, and the two weighted terms that add up to it."""

from tta_core.figures import theme
from tta_core.figures.live import Figure, by, significant
from tta_core.figures.theme import INK, MUTED, SMALL_SIZE, font, scatter
from tta_core.run.record import Run

PAPER_STEPS = 1


def loss_figure(run: Run) -> Figure:
    trace, settings = run.trace("tnt"), run.recipe.tnt
    steps = list(range(len(trace.loss)))
    amount = theme.themed("#6a4bb8", "#b39cf0")
    curves = [
        ("total", trace.loss, INK, "solid", "circle"),
        ("α × entropy", settings.entropy_weight * trace.entropy, amount, "6px,3px", "square"),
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
