"""ZERO (Farina et al., 2024): a majority vote of the most confident 30% of the views.

A tie goes to the next view, in order of confidence, that predicts one of the tied classes.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from tta_core.methods.base import Method
from tta_core.methods.common import Embeddings, even_over, most_confident, share_of, with_tie_break
from tta_core.methods.traces import VOTE_SHARE, Trace, array

CONFIDENT_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class ZeroTrace(Trace):
    KIND = "vote"

    votes: Tensor = array("class")
    weights: Tensor = array("view")

    @property
    def scores(self) -> Tensor:
        return self.votes

    @property
    def score_kind(self) -> str:
        return VOTE_SHARE

    def view_weights(self, count: int) -> Tensor:
        return self.weights


class Zero(Method):
    """A vote of the most confident 30%."""

    label, trace = "ZERO", ZeroTrace

    def solve(self, embeddings: Embeddings) -> ZeroTrace:
        logits = embeddings.logits(embeddings.views).cpu()
        order = most_confident(logits, len(logits))
        voters = share_of(len(logits), CONFIDENT_SHARE)
        ballots = logits.argmax(1)[order]
        counts = torch.bincount(ballots[:voters], minlength=logits.shape[1])
        # If no later view breaks the tie, the most confident voter among the tied does.
        winner = next(ballot for ballot in ballots.roll(-voters) if counts[ballot] == counts.max())
        preference = logits[order[:voters]].softmax(1).mean(0) / 2
        preference[winner] = 1
        return ZeroTrace(with_tie_break(counts / voters, preference), even_over(order[:voters], len(logits)))
