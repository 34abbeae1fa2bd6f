"""The views that TNT tunes on: where they move in embedding space, and what each predicts."""

from tta_core.figures import theme
from tta_core.figures.live import Figure, First, by, rounded
from tta_core.figures.palette import Palette, leading_classes
from tta_core.figures.theme import MUTED, PAPER, SMALL_SIZE, font, hidden_axis, scatter
from tta_core.methods.tnt import TNTTrace
from tta_core.projection import Points, pca
from tta_core.run.record import Run


def offsets(trace: TNTTrace) -> Points:
    """Each view's offset from the group's mean, on one PCA for all steps. The shared drift would swamp the rest."""
    f = trace.selected_embeddings
    return pca((f - f.mean(1, keepdim=True)).flatten(0, 1).numpy()).reshape(*f.shape[:2], 2)


def together_figure(run: Run) -> Figure:
    trace, palette = run.trace("tnt"), Palette(run)
    f, views, points = trace.selected_embeddings, trace.selected_views.tolist(), offsets(trace)
    so_far = by("tnt_step", list(range(1, len(f) + 1)))
    trails = [
        scatter(
            First(so_far, rounded(trail[:, 0])),
            First(so_far, rounded(trail[:, 1])),
            "lines",
            line={"color": MUTED, "width": 0.8},
        )
        for trail in points.transpose(1, 0, 2)
    ]
    hollow = {"size": 8, "color": PAPER, "line": {"color": MUTED, "width": 1.2}}
    colours = [[palette(top) for top in row] for row in run.embeddings.logits(f).argmax(-1).tolist()]
    now = scatter(
        by("tnt_step", rounded(points[:, :, 0])),
        by("tnt_step", rounded(points[:, :, 1])),
        "markers+text",
        marker={"size": 11, "color": by("tnt_step", colours), "line": {"color": PAPER, "width": 1}},
        text=[
            by("view", [f"view {view}" * (selected == view) for selected in range(len(run.views))]) for view in views
        ],
        textposition="top center",
        textfont=font(SMALL_SIZE),
        customdata=views,
        hoverinfo="none",
        cliponaxis=False,
    )
    low, high = points.min((0, 1)), points.max((0, 1))
    border = 0.1 * (high - low) + 1e-3
    x_range, y_range = (rounded([low[axis] - border[axis], high[axis] + border[axis]]) for axis in (0, 1))
    return theme.figure(
        [
            *trails,
            scatter(rounded(points[0, :, 0]), rounded(points[0, :, 1]), "markers", marker=hollow, name="start"),
            now,
        ],
        xaxis=hidden_axis(range=x_range),
        yaxis=hidden_axis(range=y_range, scaleanchor="x"),
        showlegend=True,
        legend=theme.legend(orientation="v", x=1, y=0),
        margin=theme.margin(top=12, right=70),
    )


def view_classes_figure(run: Run) -> Figure:
    trace = run.trace("tnt")
    probabilities = run.embeddings.probabilities(trace.selected_embeddings)  # steps × views × classes
    means = probabilities.mean(1)
    classes = leading_classes(means, 4, order_by=means[-1])
    shown = probabilities[:, :, classes].transpose(1, 2)
    views = trace.selected_views.tolist()
    table = {
        "type": "heatmap",
        "z": by("tnt_step", rounded(shown)),
        "zmin": 0,
        "zmax": 1,
        "colorscale": theme.AMOUNT_SCALE,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{z:.0%}" if len(views) <= 8 else "",
        "textfont": {"size": SMALL_SIZE},
        "hoverinfo": "none",
        "meta": {"view_of_column": views},
    }
    names = [theme.plain(run.class_names[index], 15) for index in classes]
    return theme.figure(
        [table],
        xaxis=theme.axis("view", tickvals=list(range(len(views))), ticktext=list(map(str, views)), showgrid=False),
        yaxis=theme.axis(
            tickvals=list(range(len(classes))), ticktext=names, autorange="reversed", showgrid=False, automargin=True
        ),
        margin=theme.margin(left=20, top=4, bottom=36),
    )
