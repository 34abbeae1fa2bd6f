"""The record of a mode's search, for MTA and for the methods that hold its inlierness fixed."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from torch import Tensor
from torch.nn.functional import normalize

from tta_core.methods.common import Embeddings, effective_count, with_tie_break
from tta_core.methods.mta_driver import Phase
from tta_core.methods.traces import PROBABILITY, VOTE_SHARE, Path, Trace, array


@dataclass(frozen=True, eq=False, kw_only=True)
class MTATrace(Trace):
    """One row a step: row 0 is the start, and each later row is the state after one inner update."""

    KIND = "mode"

    logits: Tensor = array("class")
    inlierness: Tensor = array("step", "view")  # y
    modes: Tensor = array("step", "feature")  # m
    mode_weights: Tensor = array("step", "view")  # the a that produced this m
    kernel: Tensor = array("step", "view")  # K at this m
    phases: Tensor = array("step", indexes=len(Phase))
    rounds: Tensor = array("step", indexes="step")  # from 1; the start is round 0
    squared_bandwidths: Tensor = array("view")  # h²
    affinity: Tensor = array("view", "view")  # W
    converged: bool
    ballots: Tensor | None = array("template", indexes="class", optional=True)  # each template's answer
    mean_probability: Tensor | None = array("class", optional=True)

    @property
    def scores(self) -> Tensor:
        if self.ballots is None or self.mean_probability is None:
            return self.logits.softmax(-1)
        return with_tie_break(
            self.ballots.bincount(minlength=len(self.logits)) / len(self.ballots), self.mean_probability
        )

    @property
    def score_kind(self) -> str:
        return PROBABILITY if self.ballots is None else VOTE_SHARE

    @property
    def loops(self) -> list[tuple[int, Phase, range]]:
        """Each inner loop: its round, its kind and its steps."""
        keys = list(zip(self.rounds.tolist(), self.phases.tolist(), strict=True))
        grouped = [(key, list(steps)) for key, steps in groupby(range(1, len(keys)), keys.__getitem__)]
        return [(number, Phase(phase), range(steps[0], steps[-1] + 1)) for (number, phase), steps in grouped]

    @property
    def path(self) -> Path:
        clock = [(number, int(phase), update) for number, phase, steps in self.loops for update in range(len(steps))]
        return Path(self.mode_weights, self.inlierness, "mode", "inlierness", [(0, 0, 0), *clock])

    def step_scores(self, embeddings: Embeddings) -> Tensor:
        return embeddings.probabilities(normalize(self.modes, dim=1))

    def view_weights(self, count: int) -> Tensor:
        return self.mode_weights[-1]

    def view_details(self, step: int) -> dict[str, Tensor]:
        return {"kernel": self.kernel[step], "bandwidth": self.squared_bandwidths.sqrt()}

    def step_details(self, step: int) -> dict[str, Any]:
        return {
            "round": self.rounds[step],
            "phase": Phase(int(self.phases[step])).name.lower(),
            "climb": self.climb[step],
        }

    def details(self) -> dict[str, Any]:
        return {"steps": self.steps, "stop_reason": self.stop_reason}

    @property
    def steps(self) -> int:
        return len(self.modes) - 1

    @property
    def stop_reason(self) -> str:
        return "converged" if self.converged else "round limit"

    @property
    def climb(self) -> Tensor:
        """Σ_p y_p h_p² K_p(m), which no mode update lowers."""
        return (self.inlierness * self.squared_bandwidths * self.kernel).sum(1)

    @property
    def effective_views(self) -> Tensor:
        return effective_count(self.inlierness)
