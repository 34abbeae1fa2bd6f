"""Other solves of a run's embeddings, which a figure can draw beside its own."""

from dataclasses import replace

from torch import Tensor
from torch.nn.functional import pad

from tta_core.methods.common import Embeddings
from tta_core.methods.running import solve
from tta_core.methods.traces import Trace
from tta_core.run.record import Run


def with_ghosts(run: Run) -> Run:
    """With each quick path as it is without the edits. A painted photo has none unless it was run unpainted first."""
    edits, embeddings = run.recipe.edits, run.embeddings
    views = run.unmarked_embeddings if edits.has_marks else embeddings.views
    if not edits.in_words() or views is None:
        return replace(run, ghosts={})
    count, classes = run.recipe.view_count - len(edits.boxes), len(run.class_names) - len(edits.added_names)
    plain = Embeddings(views[:count], embeddings.classes[:classes], embeddings.logit_scale)
    methods = [each for each in run.recipe.methods if each.is_quick and each.name in run.traces]
    with_paths = [each for each in methods if run.traces[each.name].path]
    return replace(run, ghosts={each.name: _weights(solve(each, plain), len(run.views)) for each in with_paths})


def _weights(trace: Trace, count: int) -> Tensor:
    assert trace.path is not None
    return pad(trace.path.weights, (0, count - trace.path.weights.shape[1]))


def with_outcomes(run: Run, name: str) -> Run:
    """With the answer that the method reaches from each view as its start."""
    method, kept = run.recipe.methods[name], run.embeddings.kept
    if not method.is_quick:
        return run

    def reached(start: int) -> int:
        order = (start, *(view for view in sorted({*kept, start}) if view != start))
        return solve(method, replace(run.embeddings, order=order, templates=None)).answer

    return replace(run, outcomes={**run.outcomes, name: list(map(reached, range(len(run.views))))})
