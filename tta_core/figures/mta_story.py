"""What the MTA tab says at each step: its label, its sentence, and the numbers in its equation."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tta_core.figures import pictures
from tta_core.figures.classes import path_probabilities
from tta_core.figures.live import by, rounded, significant
from tta_core.figures.palette import Palette
from tta_core.figures.steps import half_rounds
from tta_core.figures.theme import percent
from tta_core.methods.common import top_classes
from tta_core.methods.mta import FORMS, MTATrace, Phase
from tta_core.projection import place_mode, trustworthiness
from tta_core.run.attachments import unusual_inputs
from tta_core.run.record import Run

STILL = 1e-3  # a smaller change in y or m cannot be seen
COLLAPSED = 0.5
SHORT_PATH = 0.08  # of the map's width
MAX_NAME = 60


def quoted(run: Run, class_index: int | Tensor) -> str:
    name = run.class_names[int(class_index)]
    return f"“{name if len(name) <= MAX_NAME else name[:MAX_NAME].rstrip() + '…'}”"


def step_stops(trace: MTATrace) -> list[int]:
    """The start, the end, and the end of each half-round in which something moved."""
    moving = [
        steps[-1] for phase, steps in half_rounds(trace) if _change(trace, phase, steps[0] - 1, steps[-1]) > STILL
    ]
    return sorted({0, *moving, trace.steps})


def moving_steps(trace: MTATrace) -> list[int]:
    """The stops, and between them each update that can be seen."""
    moving = [
        step
        for phase, steps in half_rounds(trace)
        for step in steps
        if _change(trace, phase, step - 1, step) > 5 * STILL
    ]
    return sorted({*moving, *step_stops(trace)})


def mta_story(run: Run) -> dict[str, Any]:
    trace, probabilities = run.trace("mta"), path_probabilities(run)
    loops = half_rounds(trace)
    last = trace.steps
    labels = ["Start"] + [
        f"Round {trace.rounds[step]} · {phase.name.lower()} {update}/{len(steps)}"
        for phase, steps in loops
        for update, step in enumerate(steps, 1)
    ]
    return {
        "step_count": last + 1,
        "step_stops": step_stops(trace),
        "step_label": by("step", labels),
        "phase": by("step", [Phase(phase).name.lower() for phase in trace.phases.tolist()]),
        "sentence": by("step", _sentences(run, probabilities)),
        "outcome": _outcome(run, probabilities),
        "view_order": by("step", np.argsort(-trace.inlierness.numpy(), axis=1, kind="stable").tolist()),
        "view_opacity": by("step", rounded((0.3 + 0.7 * len(run.views) * trace.inlierness).clamp(max=1), 2)),
        **_equation(run),
        **_map_notes(run),
    }


def view_story(run: Run) -> dict[str, Any]:
    """What holds for a view at every step."""
    palette, thumbnails = Palette(run), pictures.thumbnails(run)
    best = top_classes(run.view_probabilities, 3)
    names = ["View 0, the original"]
    names += [
        f"View {index}{', flipped' * view.flip}{', an extra image' * (view.kind == 'supplied')}"
        for index, view in enumerate(run.views)
        if index
    ]
    leading = [
        [
            {"name": run.class_names[index], "colour": palette(index), "score": percent(score)}
            for index, score in zip(*row, strict=True)
        ]
        for row in zip(best.tolist(), run.view_probabilities.gather(1, best).tolist(), strict=True)
    ]
    return {
        "view_count": len(run.views),
        "has_photo": run.has_photo,
        "ensemble": run.recipe.is_ensemble,
        "inputs_note": f"Made with {' and '.join(inputs)}." if (inputs := unusual_inputs(run.recipe)) else "",
        "answer_note": "zero-shot → now" + ", for the templates' mean" * run.recipe.is_ensemble,
        "views": [
            {"name": name, "picture": picture, "classes": classes}
            for name, picture, classes in zip(names, thumbnails, leading, strict=True)
        ],
        "leading_view": int(run.trace("mta").inlierness[-1].argmax()) if "mta" in run.traces else 0,
    }


def _change(trace: MTATrace, phase: Phase, before: int, now: int) -> float:
    rows = trace.modes if phase == Phase.MODE else trace.inlierness
    return float(torch.dist(rows[before], rows[now]))


def _sentences(run: Run, probabilities: Tensor) -> list[str]:
    """Each covers its half-round so far, so it is right whether the viewer moves by updates or by half-rounds."""
    trace = run.trace("mta")
    scores, tops = (each.tolist() for each in probabilities.max(1))
    shares, leaders = (each.tolist() for each in trace.inlierness.max(1))
    effective = trace.effective_views.tolist()
    sentences = [
        f"The mode starts on the original, so the answer is zero-shot CLIP's: {quoted(run, tops[0])}, "
        f"{percent(scores[0])}. All {len(run.views)} views are trusted alike."
    ]
    for phase, steps in half_rounds(trace):
        start = steps[0] - 1
        for step in steps:
            change = _change(trace, phase, start, step)
            answer = f"{quoted(run, tops[step])}, {percent(scores[step])}"
            if phase == Phase.MODE and change <= STILL:
                sentence = f"The mode has settled at the top of its hill. The answer stays {answer}."
            elif phase == Phase.MODE:
                verb = "stays" if tops[step] == tops[start] else f"changes from {quoted(run, tops[start])} to"
                sentence = f"The mode moved {change:.2g} towards trusted views near it. The answer {verb} {answer}."
            elif shares[step] > COLLAPSED:
                sentence = (
                    f"Inlierness has collapsed: view {leaders[step]} alone holds {percent(shares[step])} of it, "
                    "so the mode will follow that one crop."
                )
            elif change <= STILL:
                sentence = f"Inlierness has settled, with about {effective[step]:.0f} views that count."
            else:
                sentence = (
                    "Views that are near the mode and agree with trusted views gain inlierness. "
                    f"The effective number of views goes from {effective[start]:.1f} to {effective[step]:.1f}."
                )
            sentences.append(sentence)
    return sentences


def _outcome(run: Run, probabilities: Tensor) -> str:
    trace = run.trace("mta")
    first, last = probabilities[[0, -1]].argmax(1)
    rounds = f"{trace.rounds[-1]} round{'s' * int(trace.rounds[-1] > 1)}"
    ending = f"converges in {rounds}" if trace.converged else f"stops at its limit of {rounds}"
    answer = f"keeps {quoted(run, last)}" if first == last else f"turns {quoted(run, first)} into {quoted(run, last)}"
    share, leader = trace.inlierness[-1].max(0)
    collapse = f" Inlierness collapses on view {leader} ({percent(float(share))})." if share > COLLAPSED else ""
    if trace.ballots is not None:
        votes = int((trace.ballots == trace.answer).sum())
        vote = f"{votes} of the {len(trace.ballots)} templates vote for {quoted(run, trace.answer)}."
        return f"{vote} The map shows MTA with their mean."
    return f"MTA {answer} and {ending}.{collapse}"


def _equation(run: Run) -> dict[str, Any]:
    """A step's inputs are the row before it, and its result is its own row."""
    trace, settings = run.trace("mta"), run.recipe.mta
    before = torch.arange(-1, trace.steps).clamp(min=0)
    y, kernel = trace.inlierness.double(), trace.kernel[before].double()
    agreement = y[before] @ trace.affinity.double().T
    log_normaliser = ((kernel + settings.lambda_affinity * agreement) / settings.lambda_entropy).logsumexp(1)
    # The exponent magnifies its terms' rounding by λ / λ_y. With these decimals, a calculator gives the printed y.
    decimals = max(3, math.ceil(math.log10(200 * max(1, settings.lambda_affinity) / settings.lambda_entropy)))
    return {
        "y": by("step view", significant(y)),
        "kernel": by("step view", significant(kernel, decimals + 1)),
        "agreement": by("step view", rounded(agreement, decimals)),
        "support_decimals": decimals,
        "normaliser_decimals": 3,
        "pull": by("step view", significant(trace.mode_weights)),
        "bandwidth": by("view", significant(trace.squared_bandwidths.sqrt())),
        "log_normaliser": by("step", rounded(log_normaliser, 3)),
        "total_pull": by("step", significant((y * kernel).sum(1))),
        "lambda": f"{settings.lambda_affinity:.10g}",
        "lambda_y": f"{settings.lambda_entropy:.10g}",
        "normalises_mode": FORMS[settings.preset].normalises_mode,
    }


def _map_notes(run: Run) -> dict[str, Any]:
    embeddings, weights = run.embeddings.views.numpy(), run.trace("mta").mode_weights.numpy()
    names = {"umap": "UMAP" if run.has_umap else "PCA, until UMAP is ready", "pca": "PCA"}
    limits = {
        "umap": "Near views are alike, but gaps and cluster sizes mean little.",
        "pca": "Two directions of many: far views differ, but near ones may too.",
    }
    notes, barely_moves = {}, {}
    for choice, name in names.items():
        drawn = choice if run.has_umap else "pca"
        points = run.layout(drawn)
        span = np.ptp(points, axis=0).max()
        trust = f"Trustworthiness {trustworthiness(embeddings, points):.2f}."
        notes[choice] = f"{name}. " + (f"{limits[drawn]} {trust}" if span > 1e-4 else "All the views are identical.")
        barely_moves[choice] = bool(np.ptp(place_mode(weights, points), axis=0).max() < SHORT_PATH * span)
    return {"map_note": by("projection", notes), "barely_moves": by("projection", barely_moves)}
