"""The record of a noise's tuning, and of the vote after it."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from tta_core.methods.common import Embeddings, even_over
from tta_core.methods.traces import VOTE_SHARE, Trace, array


@dataclass(frozen=True, eq=False)
class TNTTrace(Trace):
    """One row a step: row 0 is the start, and row i follows update i. The fields after `loss` come at the end."""

    KIND = "noise"

    precision: str
    selected_views: Tensor = array("selected", indexes="view")
    noise: Tensor = array("step", 3, "side", "side")
    selected_embeddings: Tensor = array("step", "selected", "feature")
    entropy: Tensor = array("step")
    consistency: Tensor = array("step")
    loss: Tensor = array("step")
    final_embeddings: Tensor = array("view", "feature")  # every view, with the last noise
    voters: Tensor = array("voter", indexes="view")
    votes: Tensor = array("class")
    control_votes: Tensor = array("class")  # the same vote on the views without noise
    gradient_sizes: Tensor | None = array("selected", "cell", "cell", optional=True)  # on each view, over all steps
    shifted_classes: Tensor | None = array(2, indexes="class", optional=True)  # the one that gained most, and lost most
    evidence_shift: Tensor | None = array("selected", "patch", "patch", optional=True)  # in their margin, by the noise
    clean_embeddings: Tensor | None = array(
        "view", "feature", optional=True
    )  # in `precision`, if the run's are rougher

    def without_noise(self, embeddings: Embeddings) -> Tensor:
        """The views as the control sees them."""
        return embeddings.views if self.clean_embeddings is None else self.clean_embeddings

    @property
    def scores(self) -> Tensor:
        return self.votes

    @property
    def score_kind(self) -> str:
        return VOTE_SHARE

    @property
    def control(self) -> Tensor:
        return self.control_votes

    def view_weights(self, count: int) -> Tensor:
        return even_over(self.voters, count)

    @property
    def steps(self) -> int:
        return len(self.loss) - 1

    @property
    def finished(self) -> bool:
        return len(self.votes) > 0

    def details(self) -> dict[str, Any]:
        return {"steps": self.steps}
