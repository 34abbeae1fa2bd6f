"""The tuning views without and with the noise, for print."""

from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from tta_core.figures import pictures
from tta_core.figures.live import Asset, Figure, by, data_uri
from tta_core.figures.theme import percent
from tta_core.panels.focus import Focus
from tta_core.panels.galleries import gallery
from tta_core.panels.panel import Panel
from tta_core.panels.tnt import TNT_RESULT, tnt_of
from tta_core.panels.tnt.noise import amplification, noises_of
from tta_core.panels.tnt.tuning_views import prediction_rows

VIEWS_SHOWN = 6


def _figure(focus: Focus) -> Figure:
    run, (_, trace) = focus.run, tnt_of(focus)
    views = trace.selected_views.tolist()[:VIEWS_SHOWN]

    exact = pictures.exact_views(run)

    def answer(embedding: Any) -> str:
        score, top = run.embeddings.probabilities(embedding).max(0)
        return "<br>".join([percent(float(score)), *focus.class_lines(int(top), 58)])

    def noisy(view: int, noise: Any, gain: int) -> str:
        added = np.asarray(run.picture(view)) + 255 * gain * noise.transpose(1, 2, 0)
        return data_uri(Image.fromarray(added.clip(0, 255).round().astype(np.uint8)))

    clean = trace.without_noise(run.embeddings)
    without = [(exact[view], answer(clean[view])) for view in views]
    every = [*clean[views], *trace.selected_embeddings[:, :VIEWS_SHOWN].flatten(0, 1)]
    lines = 1 + max(answer(embedding).count("<br>") for embedding in every)
    noises = list(zip(noises_of(focus), trace.noise.numpy(), strict=True))

    def both_rows(gain: int, title: str) -> Figure:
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
        figure = gallery({"without the noise": without, title: with_noise}, 1.5 + 0.27 * lines)
        figure["layout"]["margin"]["b"] = 5 + 14 * lines
        return figure

    gain = amplification(focus)
    galleries = {
        "true": both_rows(1, "with the noise, at its true strength"),
        "amplified": both_rows(gain, f"with the noise, drawn amplified ×{gain}"),
    }
    return {part: by("gain", {name: each[part] for name, each in galleries.items()}) for part in ("data", "layout")}


TUNING_VIEWS = Panel(
    name="tuning-views",
    title="The tuning views",
    caption="Tuning views without and with the noise, and their top classes",
    needs=TNT_RESULT,
    figure=_figure,
    table=prediction_rows,
    heights=(256, 460),
)
