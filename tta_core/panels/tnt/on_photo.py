"""TNT on the photo: what the noise did to the tuning views' evidence, and where its gradient is strong."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from tta_core.evidence import Canvas
from tta_core.figures import overlays, theme
from tta_core.figures.live import Asset, By, Figure, digest
from tta_core.panels.evidence import LIMITS, Contrast
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Need, Panel
from tta_core.panels.photo import keyed, photo_with
from tta_core.panels.rows import grid_rows
from tta_core.panels.tnt import TNT_RESULT, tnt_of
from tta_core.panels.tnt.tuning_views import boxes_figure, tuning_views

_GRADIENT_COLOUR = "#3d1f85"


def _laid(focus: Focus, patches: Tensor | None) -> Tensor:
    """The tuning views' mean, each in its box."""
    assert patches is not None
    run, views = focus.run, tuning_views(focus)
    canvas = Canvas([run.views[x] for x in views], run.photo.size, patches.shape[1], overlays.cells_of(run.photo.size))
    return canvas.paint(torch.full([len(views)], 1 / len(views)), patches)


def _shift(focus: Focus) -> Tensor:
    return _laid(focus, tnt_of(focus)[1].evidence_shift)


def _gradient(focus: Focus) -> Tensor:
    return _laid(focus, tnt_of(focus)[1].gradient_sizes)


def _contrast(focus: Focus) -> Contrast:
    classes = tnt_of(focus)[1].shifted_classes
    assert classes is not None
    return Contrast.of(focus.palette, *classes.tolist())


def _over_photo(focus: Focus, values: Tensor, colours: tuple[str, str], key: Sequence[str | By]) -> Figure:
    run, picture = focus.run, partial(overlays.signed, values, overlays.full_strength(values), colours)
    overlay = {"source": Asset(f"noise-on-photo-{digest(values, colours)}", picture), "x": 1e-6, "y": 0}
    overlay |= {"sizex": run.photo.width, "sizey": run.photo.height}
    shown = key if "classes" in focus.style.keys else []
    return photo_with(run, tuning_views(focus), overlay=overlay, faded=True, boxed=True, key=shown)


def _shift_figure(focus: Focus) -> Figure:
    contrast = _contrast(focus)
    return _over_photo(focus, _shift(focus), contrast.colours, contrast.key(focus))


def _shift_caption(focus: Focus) -> str:
    first, second = (focus.run.class_names[index] for index in _contrast(focus).classes)
    return (
        f"What the final noise added to the tuning views' evidence for “{first}”, the class that gained most on them, "
        f"against “{second}”, which lost most. {LIMITS}"
    )


def _recorded(field: str, what: str) -> Need:
    def is_met(focus: Focus) -> bool:
        return bool(TNT_RESULT.is_met(focus)) and getattr(focus.trace, field) is not None

    return replace(TNT_RESULT, what=f"a finished TNT result with its {what}", is_met=is_met, clock=None)


SHIFT = Panel(
    name="tnt-evidence",
    title="What the noise did to the evidence",
    caption=_shift_caption,
    needs=_recorded("evidence_shift", "evidence"),
    figure=_shift_figure,
    table=lambda focus, step: grid_rows(_shift(focus), "row", "column", "evidence_change"),
    placeholder=boxes_figure,
    heights=(300, 480),
)
GRADIENT = Panel(
    name="tnt-gradient",
    title="Where the gradient is strong",
    caption="The size of the loss's gradient on the tuning views, each laid in its box, as a mean over the steps",
    needs=_recorded("gradient_sizes", "gradient"),
    figure=lambda focus: _over_photo(
        focus, _gradient(focus), (_GRADIENT_COLOUR, theme.OTHER_COLOUR), [keyed("strong gradient", _GRADIENT_COLOUR)]
    ),
    table=lambda focus, step: grid_rows(_gradient(focus), "row", "column", "gradient"),
    placeholder=boxes_figure,
    heights=(300, 480),
)
