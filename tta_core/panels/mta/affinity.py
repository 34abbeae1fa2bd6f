"""The affinity matrix W, with views that predict the same class side by side."""

import numpy as np

from tta_core.figures import theme
from tta_core.figures.live import Asset, Figure, by, digest, rounded
from tta_core.figures.theme import hidden_axis, scatter
from tta_core.panels.focus import Focus
from tta_core.panels.mta import MTA_RESULT, mta_of
from tta_core.panels.panel import Panel
from tta_core.panels.rows import grid_rows


def _figure(focus: Focus) -> Figure:
    run, palette, count = focus.run, focus.palette, len(focus.run.views)
    rank = {index: position for position, index in enumerate(palette.colours)}
    confidence = run.view_probabilities.amax(1).tolist()
    order = sorted(range(count), key=lambda view: (rank.get(palette.predicted[view], len(rank)), -confidence[view]))
    w = mta_of(focus)[1].affinity.numpy()[np.ix_(order, order)]
    matrix = {
        "type": "heatmap",
        "z": Asset(f"affinity-{digest(w)}", lambda: rounded(w, 3)),
        "zmin": 0,
        "zmax": max(rounded(w.max(), 3), 0.01),
        "colorscale": theme.AMOUNT_SCALE,
        "colorbar": theme.colour_bar("affinity w", x=1.02, y=0.5, len=1),
        "hoverinfo": "none",
        "meta": {"view_of_row": order},
    }
    gutter = -0.5 - count / 30
    ticks = {"color": [palette(palette.predicted[view]) for view in order], "width": max(0.5, 170 / count)}
    positions = list(range(count))
    class_strips = [
        scatter([gutter] * count, positions, "markers", marker={"symbol": "line-ew", "size": 5, "line": ticks}),
        scatter(positions, [gutter] * count, "markers", marker={"symbol": "line-ns", "size": 5, "line": ticks}),
    ]
    row = np.argsort(order)
    band = {"type": "rect", "x0": -0.5, "x1": count - 0.5, "line": {"color": theme.COLOURS["ink"][0], "width": 1}}
    band |= {"y0": by("view", (row - 0.5).tolist()), "y1": by("view", (row + 0.5).tolist())}
    return theme.figure(
        [matrix, *class_strips],
        xaxis=hidden_axis(range=[2 * gutter, count - 0.5], constrain="domain", constraintoward="right"),
        yaxis=hidden_axis(range=[count - 0.5, 2 * gutter], constrain="domain", scaleanchor="x"),
        shapes=by("selection", {"shown": [band], "hidden": []}),
        margin=theme.margin(top=4, bottom=6, right=0 if focus.is_live else 58),
    )


AFFINITY = Panel(
    name="affinity",
    title="The affinity matrix",
    caption="The affinity between the views' predictions, ordered by predicted class",
    needs=MTA_RESULT,
    figure=_figure,
    table=lambda focus, step: grid_rows(mta_of(focus)[1].affinity, "view_p", "view_q", "affinity"),
    heights=(300, 480),
    chart=("Affinity", "Views that predict alike (W) support each other. Point at a row."),
)
