"""The numbers behind each panel, as CSV, and the noise as a NumPy file."""

import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from io import BytesIO, StringIO
from typing import Any

import numpy as np
from torch import Tensor

from tta_core.errors import InputError
from tta_core.figures import grid, noise, tuning_views, votes
from tta_core.figures.classes import path_probabilities
from tta_core.figures.compare import compared
from tta_core.figures.map import meanshift_rows
from tta_core.figures.photo import heat
from tta_core.figures.still import Still
from tta_core.methods.common import top_classes
from tta_core.methods.mta import Phase
from tta_core.projection import place_mode

Rows = Iterator[dict[str, Any]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_CLASSES_PER_ROW = 5


def _views(still: Still) -> Rows:
    run, trace, step = still.run, still.run.trace("mta"), still.step
    for index, view in enumerate(run.views):
        best = run.top_of(run.view_probabilities[index], 1)[0]
        yield {
            "view": index,
            **asdict(view),
            "top_class": best["name"],
            "top_probability": best["score"],
            "inlierness": trace.inlierness[step, index],
            "kernel": trace.kernel[step, index],
            "bandwidth": trace.squared_bandwidths[index].sqrt(),
            "mode_weight": trace.mode_weights[step, index],
        }


def _map(still: Still, steps: Iterable[int] = ()) -> Rows:
    run, points = still.run, still.run.layout(still.state["projection"])
    steps = list(steps) or [still.step]
    for step in steps:
        for row, (x, y) in zip(_views(still.at(step)), points, strict=True):
            yield {"mark": "view", "step": step, "x": x, "y": y} | row
    mta, meanshift = run.trace("mta"), run.trace("meanshift")
    for mark, weights in (
        ("mta", mta.mode_weights),
        ("meanshift", meanshift.mode_weights[meanshift_rows(mta, meanshift)]),
    ):
        for step, (x, y) in enumerate(place_mode(weights[: max(steps) + 1].numpy(), points)):
            yield {"mark": mark, "step": step, "x": x, "y": y}


def _grid_of(values: Any, row: str, column: str, value: str) -> Rows:
    return ({row: down, column: across, value: each} for (down, across), each in np.ndenumerate(np.asarray(values)))


def _by_class(still: Still, **scores: Tensor) -> Rows:
    for index in [*scores.values()][-1].argsort(descending=True, stable=True).tolist():
        yield {"class_index": index, "class": still.run.class_names[index]} | {
            key: each[index] for key, each in scores.items()
        }


def _leading(still: Still, keys: Iterable[dict[str, Any]], scores: Tensor, name: str) -> Rows:
    """For each row of scores, every class that is ever among the leaders."""
    classes = top_classes(scores, _CLASSES_PER_ROW).unique().tolist()
    for key, row in zip(keys, scores, strict=True):
        for index in classes:
            yield key | {"class_index": index, "class": still.run.class_names[index], name: row[index]}


def _steps(still: Still) -> Rows:
    trace = still.run.trace("mta")
    for step, (number, phase, climb, count) in enumerate(
        zip(trace.rounds, trace.phases, trace.climb, trace.effective_views, strict=True)
    ):
        yield {
            "step": step,
            "round": number,
            "phase": Phase(int(phase)).name.lower(),
            "climb": climb,
            "effective_views": count,
        }


def _class_paths(still: Still) -> Rows:
    scores = path_probabilities(still.run)
    return _leading(still, ({"step": step} for step in range(len(scores))), scores, "probability")


def _lambda_grid(still: Still) -> Rows:
    pairs = [(first, second) for first in grid.LAMBDAS for second in grid.LAMBDA_YS]
    for (first, second), (top, score, count) in zip(pairs, grid.sweep(still.run), strict=True):
        yield {
            "lambda": first,
            "lambda_y": second,
            "class": still.run.class_names[top],
            "probability": score,
            "effective_views": count,
        }


def _compare(still: Still) -> Rows:
    run = still.run
    for method in compared(run):
        row = {"method": method, "score_kind": run.score_kind(method), "seconds": run.seconds.get(method)}
        row |= {
            "true_class_rank": run.rank_of_true_class(method),
            "same_on_seeds": run.answers_over_seeds(method).count(run.traces[method].answer),
        }
        for place, best in enumerate(run.top(method, 3), 1):
            row |= {f"class_{place}": best["name"], f"score_{place}": best["score"]}
        yield row | {
            f"weight_{view}": weight for view, weight in enumerate(run.traces[method].view_weights(len(run.views)))
        }


def _pixels(values: Tensor) -> Rows:
    for row, line in enumerate(values.permute(1, 2, 0).numpy()):
        for column, (red, green, blue) in enumerate(line):
            yield {"row": row, "column": column, "red": red, "green": green, "blue": blue}


def _noise(still: Still) -> Rows:
    return _pixels(still.run.trace("tnt").noise[still.step])


def _loss(still: Still) -> Rows:
    trace = still.run.trace("tnt")
    for step, (total, entropy, consistency) in enumerate(
        zip(trace.loss, trace.entropy, trace.consistency, strict=True)
    ):
        yield {"step": step, "total": total, "entropy": entropy, "consistency": consistency}


def _votes(still: Still) -> Rows:
    trace = still.run.trace("tnt")
    return _by_class(
        still,
        zero_shot_probability=still.run.trace("zero-shot").scores,
        control_vote_share=trace.control_votes,
        tnt_vote_share=trace.votes,
    )


def _tuning_views(still: Still) -> Rows:
    run, trace = still.run, still.run.trace("tnt")
    views = trace.selected_views.tolist()
    for noisy, f in ((False, run.embeddings.views[views]), (True, trace.selected_embeddings[still.step])):
        yield from _leading(
            still, ({"view": view, "noisy": noisy} for view in views), run.embeddings.probabilities(f), "probability"
        )


def _together(still: Still) -> Rows:
    trace = still.run.trace("tnt")
    for step, points in enumerate(tuning_views.offsets(trace)):
        for view, (x, y) in zip(trace.selected_views, points, strict=True):
            yield {"step": step, "view": view, "x": x, "y": y}


def _histogram(still: Still) -> Rows:
    centres, shares = noise.histogram(still.run)
    return ({"grey_levels": centre, "share": share} for centre, share in zip(centres, shares[still.step], strict=True))


def _sweep(still: Still, rules: list[tuple[int, float]]) -> Rows:
    keys = ({"voting_views": count, "temperature": temperature} for count, temperature in rules)
    return _leading(still, keys, votes.sweep(still.run, rules), "vote_share")


TABLES: dict[str, Callable[[Still], Rows]] = {
    "mta-overview": _map,
    "filmstrip": lambda still: _map(still, still.filmstrip_steps),
    "tnt-overview": _loss,
    "map": _map,
    "photo": lambda still: _grid_of(
        heat(still.run, still.run.trace("mta").inlierness[still.step].numpy()), "row", "column", "heat"
    ),
    "classes": lambda still: _by_class(
        still, zero_shot=still.run.trace("zero-shot").scores, mode=path_probabilities(still.run)[still.step]
    ),
    "crops": _views,
    "climb": _steps,
    "effective-views": _steps,
    "class-paths": _class_paths,
    "affinity": lambda still: _grid_of(still.run.trace("mta").affinity, "view_p", "view_q", "affinity"),
    "grid": _lambda_grid,
    "template-votes": lambda still: _by_class(still, vote_share=still.run.trace("mta").scores),
    "compare": _compare,
    "box": lambda still: ({"view": index} | asdict(view) for index, view in enumerate(still.run.views)),
    "tnt-photo": lambda still: (
        {"view": view} | asdict(still.run.views[view]) for view in still.run.trace("tnt").selected_views.tolist()
    ),
    "noise": _noise,
    "change": lambda still: _pixels(still.run.trace("tnt").noise[still.step] - still.run.trace("tnt").noise[0]),
    "loss": _loss,
    "votes": _votes,
    "tuning-views": _tuning_views,
    "together": _together,
    "view-classes": _tuning_views,
    "channels": _noise,
    "histogram": _histogram,
    "voters": lambda still: _sweep(still, votes.voter_rules(still.run)),
    "temperature": lambda still: _sweep(still, votes.temperature_rules(still.run)),
}


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # the apostrophe keeps a spreadsheet from running it as a formula
        return "'" + value if value.startswith(_FORMULA_STARTS) else value
    value = value.item() if hasattr(value, "item") else value
    return f"{value:.8g}" if isinstance(value, float) else value


def to_csv(rows: Iterable[dict[str, Any]]) -> bytes:
    """With a byte-order mark, without which Excel misreads other scripts."""
    cells = [{key: _cell(value) for key, value in row.items()} for row in rows]
    text = StringIO()
    writer = csv.DictWriter(text, list(cells[0]))
    writer.writeheader()
    writer.writerows(cells)
    return text.getvalue().encode("utf-8-sig")


def table(still: Still) -> bytes:
    return to_csv(TABLES[still.shot.panel](still))


def noise_array(still: Still) -> bytes:
    """3 × H × W, float32, on the scale of pixels in [0, 1]."""
    if still.method != "tnt":
        raise InputError("A .npy file holds TNT's noise. Choose the noise panel.")
    tensor = still.run.trace("tnt").noise
    packed = BytesIO()
    np.save(packed, (tensor[still.step] - tensor[0] * (still.shot.panel == "change")).numpy())
    return packed.getvalue()
