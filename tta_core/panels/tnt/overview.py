"""TNT's panels as one figure."""

from tta_core.panels.overview import Arrangement, Part
from tta_core.panels.panel import Panel
from tta_core.panels.tnt import TNT_RESULT
from tta_core.panels.tnt.gallery import TUNING_VIEWS
from tta_core.panels.tnt.loss import LOSS
from tta_core.panels.tnt.noise import CHANGE, NOISE
from tta_core.panels.tnt.votes import VOTES

_ARRANGEMENT = Arrangement(
    (800, 470),
    in_column=[
        Part(NOISE, "The noise", (0, 0, 0.48, 0.245)),
        Part(CHANGE, "Its change", (0.52, 0, 0.48, 0.245)),
        Part(LOSS, "The loss", (0, 0.25, 1, 0.2)),
        Part(TUNING_VIEWS, "The tuning views", (0, 0.455, 1, 0.29)),
        Part(VOTES, "The answer", (0, 0.75, 1, 0.25)),
    ],
    across=[
        Part(NOISE, "The noise", (0, 0, 0.22, 0.455)),
        Part(CHANGE, "Its change", (0.24, 0, 0.22, 0.455)),
        Part(LOSS, "The loss", (0.49, 0, 0.51, 0.455)),
        Part(TUNING_VIEWS, "The tuning views", (0, 0.475, 0.53, 0.525)),
        Part(VOTES, "The answer", (0.56, 0.475, 0.44, 0.525)),
    ],
)
OVERVIEW = Panel(
    name="tnt-overview",
    title="Overview",
    caption="",
    needs=TNT_RESULT,
    compose=_ARRANGEMENT.compose,
    parts=_ARRANGEMENT.panels,
    table=LOSS.table,
    size="double",
)
