"""The views that TNT tunes on: their boxes, where they move in embedding space, and what each predicts."""

from tta_core.figures import theme
from tta_core.figures.live import Figure, First, by, rounded
from tta_core.figures.palette import leading_classes
from tta_core.figures.theme import MUTED, PAPER, SMALL_SIZE, font, hidden_axis, scatter
from tta_core.methods.tnt_trace import TNTTrace
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Panel, Rows
from tta_core.panels.photo import box_rows, photo_with
from tta_core.panels.rows import leading_rows
from tta_core.panels.tnt import TNT_RESULT, tnt_of
from tta_core.projection import Points, pca


def offsets(trace: TNTTrace) -> Points:
    """Each view's offset from the group's mean, on one PCA for all steps. The shared drift would swamp the rest."""
    f = trace.selected_embeddings
    return pca((f - f.mean(1, keepdim=True)).flatten(0, 1).numpy()).reshape(*f.shape[:2], 2)


def _together_figure(focus: Focus) -> Figure:
    run, palette, (_, trace) = focus.run, focus.palette, tnt_of(focus)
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
            by("view", [f"view {view}" if selected == view else "" for selected in range(len(run.views))])
            for view in views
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


def _view_classes_figure(focus: Focus) -> Figure:
    run, (_, trace) = focus.run, tnt_of(focus)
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
    names = [focus.class_label(x, 15) if focus.is_live else "<br>".join(focus.class_lines(x, 100)) for x in classes]
    left = 20 if focus.is_live else 108  # among other parts, an axis cannot make room for itself
    return theme.figure(
        [table],
        xaxis=theme.axis("view", tickvals=list(range(len(views))), ticktext=list(map(str, views)), showgrid=False),
        yaxis=theme.axis(
            tickvals=list(range(len(classes))), ticktext=names, autorange="reversed", showgrid=False, automargin=True
        ),
        margin=theme.margin(left=left, top=4, bottom=36),
    )


def _together_rows(focus: Focus, _: int) -> Rows:
    trace = tnt_of(focus)[1]
    for step, points in enumerate(offsets(trace)):
        for view, (x, y) in zip(trace.selected_views, points, strict=True):
            yield {"step": step, "view": view, "x": x, "y": y}


def prediction_rows(focus: Focus, step: int) -> Rows:
    run, views = focus.run, tuning_views(focus)
    trace = tnt_of(focus)[1]
    for noisy, f in ((False, trace.without_noise(run.embeddings)[views]), (True, trace.selected_embeddings[step])):
        keys = ({"view": view, "noisy": noisy} for view in views)
        yield from leading_rows(run, keys, run.embeddings.probabilities(f), "probability")


def tuning_views(focus: Focus) -> list[int]:
    return tnt_of(focus)[1].selected_views.tolist()


def boxes_figure(focus: Focus) -> Figure:
    """The page shows the photo before TNT has chosen any."""
    return photo_with(focus.run, tuning_views(focus) if TNT_RESULT.is_met(focus) else [], boxed=True)


BOXES = Panel(
    name="tnt-photo",
    title="The tuning views' boxes",
    caption="The photo, with the boxes of the views that {label} tunes on",
    needs=TNT_RESULT,
    placeholder=boxes_figure,
    figure=boxes_figure,
    table=lambda focus, step: box_rows(focus.run, tuning_views(focus)),
    heights=(270, 480),
    needs_photo=True,
)
TOGETHER = Panel(
    name="together",
    title="The tuning views in embedding space",
    caption="The tuning views' offsets from their mean embedding, on a PCA",
    needs=TNT_RESULT,
    figure=_together_figure,
    table=_together_rows,
    heights=(280, 400),
    chart=(
        "Together",
        "The tuning views around their mean, on a PCA. The larger β is, the harder they are drawn together.",
    ),
)
VIEW_CLASSES = Panel(
    name="view-classes",
    title="The tuning views' predictions",
    caption="Class probabilities for each tuning view",
    needs=TNT_RESULT,
    figure=_view_classes_figure,
    table=prediction_rows,
    chart=("Classes", "Each tuning view's prediction at this step."),
)
