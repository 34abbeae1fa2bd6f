"""Plain MeanShift, Algorithm 1 of the MTA paper: MTA with the inlierness fixed at 1/N."""

from numpy.typing import ArrayLike
from torch import Tensor, as_tensor

from tta_core.arguments import checked
from tta_core.methods.base import Method
from tta_core.methods.common import Embeddings, checked_embeddings
from tta_core.methods.mta import affinity, log_kernel, squared_bandwidths, trace_of, update_mode
from tta_core.methods.mta_driver import FORMS, Driver
from tta_core.methods.mta_settings import MTASettings
from tta_core.methods.mta_trace import MTATrace
from tta_core.model.device import using


class MeanShift(Method):
    """The densest point near the original."""

    trace, follows = MTATrace, "mta"
    neighbour_share: float = MTASettings.shared("neighbour_share")
    preset: str = MTASettings.shared("preset")

    def inlierness(self, embeddings: Embeddings) -> Tensor:
        f = embeddings.views
        return f.new_full((len(f),), 1 / len(f))

    def solve(self, embeddings: Embeddings) -> MTATrace:
        f, driver = embeddings.views, Driver(FORMS[self.preset], keeps_steps=True)
        y, m, h2 = self.inlierness(embeddings), f[0], squared_bandwidths(f, self.neighbour_share)
        for _ in driver.rounds(y, m):
            for _ in driver.updates():
                m = driver.take_mode(*update_mode(y, log_kernel(m, f, h2), f, driver.form))
        return trace_of(driver, embeddings, affinity(embeddings.probabilities(f), driver.form), h2)


@checked
def solve_meanshift(
    view_embeddings: Tensor | ArrayLike,
    class_embeddings: Tensor | ArrayLike,
    *,
    logit_scale: float = 100.0,
    settings: MTASettings | None = None,
) -> MTATrace:
    """As `solve_mta`. Of the settings, only the neighbourhood and the preset matter."""
    settings = settings or MTASettings()
    method = MeanShift(neighbour_share=settings.neighbour_share, preset=settings.preset)
    with using(as_tensor(view_embeddings).device):
        return method.solve(checked_embeddings(view_embeddings, class_embeddings, logit_scale))
