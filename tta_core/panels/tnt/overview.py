"""TNT's panels as one figure."""

from tta_core.panels.overview import Arrangement, Part
from tta_core.panels.panel import Panel
from tta_core.panels.tnt import TNT_RESULT
from tta_core.panels.tnt.gallery import TUNING_VIEWS
from tta_core.panels.tnt.loss import LOSS
from tta_core.panels.tnt.noise import CHANGE, NOISE
from tta_core.panels.tnt.votes import VOTES

_ARRANGEMENT = Arrangement(
    (880, 520),
    in_column=[
        Part(NOISE, "The noise", (0, 0, 0.48, 0.235)),
        Part(CHANGE, "Its change", (0.52, 0, 0.48, 0.235)),
        Part(LOSS, "The loss", (0, 0.24, 1, 0.19)),
        Part(TUNING_VIEWS, "The tuning views", (0, 0.435, 1, 0.315)),
        Part(VOTES, "The answer", (0, 0.76, 1, 0.24)),
    ],
    across=[
        Part(NOISE, "The noise", (0, 0, 0.22, 0.425)),
        Part(CHANGE, "Its change", (0.24, 0, 0.22, 0.425)),
        Part(LOSS, "The loss", (0.49, 0, 0.51, 0.425)),
        Part(TUNING_VIEWS, "The tuning views", (0, 0.445, 0.53, 0.555)),
        Part(VOTES, "The answer", (0.56, 0.445, 0.44, 0.555)),
    ],
    on_slide=[
        Part(NOISE, "The noise", (0, 0, 0.38, 1)),
        Part(LOSS, "The loss", (0.42, 0, 0.58, 1)),
    ],
)
OVERVIEW = Panel(
    name="tnt-overview",
    title="Overview",
    caption="",
    needs=TNT_RESULT,
    compose=_ARRANGEMENT.compose,
    parts=_ARRANGEMENT.panels,
    fit=_ARRANGEMENT.height,
    least_width=350,
    table=LOSS.table,
    size="double",
)
