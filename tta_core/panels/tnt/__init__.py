"""The panels and words that only TNT has."""

from torch import Tensor

from tta_core.methods.tnt import TNT
from tta_core.methods.tnt_trace import TNTTrace
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Need
from tta_core.viewpoint import NOISE_TAB


def tnt_of(focus: Focus) -> tuple[TNT, TNTTrace]:
    assert isinstance(focus.method, TNT)
    assert isinstance(focus.trace, TNTTrace)
    return focus.method, focus.trace


def noise_at(focus: Focus, step: int) -> Tensor:
    """3 × H × W, on the scale of pixels in [0, 1]."""
    return tnt_of(focus)[1].noise[step]


TNT_RESULT = Need("a TNT result", lambda focus: type(focus.method) is TNT, NOISE_TAB, "tnt_step", noise_at)
