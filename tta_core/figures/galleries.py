"""Rows of views, for print: the most and least trusted crops, and TNT's views without and with the noise."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from tta_core.figures import pictures, theme
from tta_core.figures.live import Asset, By, Figure, by, data_uri
from tta_core.figures.noise import amplification, noises_of
from tta_core.figures.theme import MUTED, SMALL_SIZE, font, hidden_axis, labels, percent
from tta_core.run.record import Run

TUNING_VIEWS_SHOWN = 6
_ROW = 1.62  # a picture is 1 high; its row's title and its own label take the rest


def _gallery(rows: dict[str, list[tuple[Any, Any]]], row_height: float = _ROW) -> Figure:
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


def crops_figure(run: Run, count: int = 4) -> Figure:
    inlierness = run.trace("mta").inlierness.numpy()
    count = min(count, len(run.views) // 2)
    order = np.argsort(-inlierness, axis=1, kind="stable")
    exact = pictures.exact_views(run)

    def entry(rank: int) -> tuple[By, By]:
        views = order[:, rank]
        shares = [
            percent(share) if share >= 5e-4 else "&lt;0.1%"
            for share in inlierness[np.arange(len(views)), views].tolist()
        ]
        return by("step", [exact[view] for view in views]), by("step", shares)

    return _gallery(
        {"most trusted": list(map(entry, range(count))), "least trusted": list(map(entry, range(-count, 0)))}, 1.8
    )


def tuning_views_figure(run: Run) -> Figure:
    trace = run.trace("tnt")
    views = trace.selected_views.tolist()[:TUNING_VIEWS_SHOWN]

    exact = pictures.exact_views(run)

    def answer(embedding: Any) -> str:
        score, top = run.embeddings.probabilities(embedding).max(0)
        return f"{theme.plain(run.class_names[int(top)], 9)}<br>{percent(float(score))}"

    def noisy(view: int, noise: Any, gain: int) -> str:
        added = np.asarray(run.picture(view)) + 255 * gain * noise.transpose(1, 2, 0)
        return data_uri(Image.fromarray(added.clip(0, 255).round().astype(np.uint8)))

    without = [(exact[view], answer(run.embeddings.views[view])) for view in views]
    noises = list(zip(noises_of(run), trace.noise.numpy(), strict=True))

    def gallery(gain: int, title: str) -> Figure:
        with_noise = [
            (
                by(
                    "tnt_step",
                    [
                        Asset(f"{exact[view].id}-{key.id}-{gain}", partial(noisy, view, noise, gain))
                        for key, noise in noises
                    ],
                ),
                by("tnt_step", list(map(answer, trace.selected_embeddings[:, place]))),
            )
            for place, view in enumerate(views)
        ]
        figure = _gallery({"without the noise": without, title: with_noise}, 2.1)
        figure["layout"]["margin"]["b"] = 33
        return figure

    gain = amplification(run)
    galleries = {
        "true": gallery(1, "with the noise, at its true strength"),
        "amplified": gallery(gain, f"with the noise, drawn amplified ×{gain}"),
    }
    return {part: by("gain", {name: each[part] for name, each in galleries.items()}) for part in ("data", "layout")}


def callouts_figure(run: Run, callouts: Sequence[int]) -> Figure:
    exact = pictures.exact_views(run)
    return _gallery({"the numbered views": [(exact[view], f"view {view}") for view in callouts]})
