"""The papers' ablation tables, from embeddings that are already there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tta_core.figures.grid import LAMBDA_YS, LAMBDAS, sweep
from tta_core.figures.votes import TEMPERATURES
from tta_core.methods.tnt import vote
from tta_core.run.record import Run

VOTERS = (1, 6, 12, 24, 32, 64)  # the TNT paper's Table 5


@dataclass(frozen=True)
class Sweep:
    row_name: str
    rows: Sequence[float]
    column_name: str
    columns: Sequence[float]
    answers: Callable[[Run], list[int]]  # row by row
    counts_views: bool = False

    def rows_with(self, views: int) -> list[float]:
        """A row that asks for more views than there are gets them all, so it is listed once, under that number."""
        return list(dict.fromkeys(min(row, views) for row in self.rows) if self.counts_views else self.rows)


def _votes(run: Run) -> list[int]:
    f = run.trace("tnt").final_embeddings
    return [int(vote(run.embeddings, f, count, each)[1].argmax()) for count in VOTERS for each in TEMPERATURES]


SWEEPS = {
    "mta": Sweep("λ", LAMBDAS, "λ_y", LAMBDA_YS, lambda run: [top for top, _, _ in sweep(run)]),
    "tnt": Sweep("K′", VOTERS, "τ", TEMPERATURES, _votes, counts_views=True),
}


def hits(run: Run, label: int) -> dict[str, str]:
    """For each sweep, a 1 for every cell that gets the image right."""
    return {
        name: "".join(str(int(top == label)) for top in each.answers(run))
        for name, each in SWEEPS.items()
        if name in run.traces
    }
