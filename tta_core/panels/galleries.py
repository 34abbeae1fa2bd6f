"""Rows of views, for print, such as the most and least trusted crops."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tta_core.figures import pictures, theme
from tta_core.figures.live import By, Figure, by
from tta_core.figures.theme import MUTED, SMALL_SIZE, font, hidden_axis, labels, percent
from tta_core.panels.focus import Focus
from tta_core.panels.panel import PATH, Panel
from tta_core.panels.rows import view_rows
from tta_core.run.record import Run

_ROW = 1.62  # a picture is 1 high; its row's title and its own label take the rest


def gallery(rows: dict[str, list[tuple[Any, Any]]], row_height: float = _ROW) -> Figure:
    """Titled rows of (picture, label)."""
    images, data = [], []
    columns = max(map(len, rows.values()))
    for row, (title, entries) in enumerate(rows.items()):
        top = row * row_height
        data.append(labels([0], [top], [title], "top right", font(SMALL_SIZE, MUTED)) | theme.LIFTED)
        places = [column * 1.06 for column in range(len(entries))]
        texts = [text for _, text in entries]
        data.append(
            labels([x + 0.5 for x in places], [top + 1] * len(places), texts, "bottom center", font(SMALL_SIZE))
            | theme.LIFTED
        )
        images += [
            {"source": picture, "xref": "x", "yref": "y", "x": x, "y": top - 0.001 * row, "sizex": 1, "sizey": 1}
            for x, (picture, _) in zip(places, entries, strict=True)
        ]
    return theme.figure(
        data,
        images=images,
        xaxis=hidden_axis(range=[0, columns * 1.06 - 0.06], constrain="domain", constraintoward="left"),
        yaxis=hidden_axis(
            range=[(len(rows) - 1) * row_height + 1, 0], scaleanchor="x", constrain="domain", constraintoward="top"
        ),
        margin=theme.margin(top=19, bottom=19),
    )


def crops_figure(focus: Focus, count: int = 4, *, with_least: bool = True) -> Figure:
    run, trust = focus.run, focus.path.trust.numpy()
    kept = np.array(run.embeddings.kept)
    count = max(1, min(count, len(kept) // 2))
    order = kept[np.argsort(-trust[:, kept], axis=1, kind="stable")]
    exact = pictures.exact_views(run)

    def entry(rank: int) -> tuple[By, By]:
        views = order[:, rank]
        shares = [
            percent(share) if share >= 5e-4 else "&lt;0.1%" for share in trust[np.arange(len(views)), views].tolist()
        ]
        return by("step", [exact[view] for view in views]), by("step", shares)

    ranks = (
        {"most trusted": range(count), "least trusted": range(-count, 0)}
        if with_least
        else {"most trusted": range(count)}
    )
    return gallery({title: list(map(entry, each)) for title, each in ranks.items()}, 1.8)


def callouts_figure(run: Run, callouts: Sequence[int]) -> Figure:
    exact = pictures.exact_views(run)
    return gallery({"the numbered views": [(exact[view], f"view {view}") for view in callouts]})


CROPS = Panel(
    name="crops",
    title="The most and least trusted crops",
    caption="The crops with the most and the least {trust}",
    needs=PATH,
    figure=crops_figure,
    table=view_rows,
    heights=(280, 540),
    needs_photo=True,
)
