"""What the player says at each of MTA's steps: its label, its sentence, and the numbers in its equation."""

import math
from typing import Any

import torch

from tta_core.figures.live import by, rounded, significant
from tta_core.figures.theme import percent
from tta_core.methods.mta_driver import FORMS, Phase
from tta_core.methods.mta_trace import MTATrace
from tta_core.panels.focus import Focus
from tta_core.panels.mta import mta_of
from tta_core.panels.steps import STILL
from tta_core.panels.story import change_of_answer, opening, quoted
from tta_core.words import counted

COLLAPSED = 0.5
_DOING = {Phase.INLIERNESS: "Trusting", Phase.MODE: "Moving"}


def mta_story(focus: Focus) -> dict[str, Any]:
    _, trace = mta_of(focus)
    labels = ["Start"] + [f"{_DOING[phase]}, round {number}" for number, phase, steps in trace.loops for _ in steps]
    return {
        "has_equations": True,
        "lead_title": f"{focus.label}: MeanShift for test-time augmentation",
        "step_label": by("step", labels),
        "phase": by("step", [Phase(phase).name.lower() for phase in trace.phases.tolist()]),
        "sentence": by("step", _sentences(focus)),
        "outcome": _outcome(focus),
        **_equation(focus),
    }


def _change(trace: MTATrace, phase: Phase, before: int, now: int) -> float:
    rows = trace.modes if phase == Phase.MODE else trace.inlierness
    return float(torch.dist(rows[before], rows[now]))


def _sentences(focus: Focus) -> list[str]:
    """Each covers its half-round so far, so it is right whether the viewer moves by updates or by half-rounds."""
    run, (_, trace) = focus.run, mta_of(focus)
    scores, tops = (each.tolist() for each in focus.step_scores.max(1))
    shares, leaders = (each.tolist() for each in trace.inlierness.max(1))
    noun = "point" if run.is_plane else "view"
    effective = trace.effective_views.tolist()
    sentences = [f"{opening(focus)} All {len(run.embeddings.kept)} {noun}s are trusted alike."]
    for _, phase, steps in trace.loops:
        start = steps[0] - 1
        for step in steps:
            change = _change(trace, phase, start, step)
            answer = f"{quoted(run, tops[step])}, {percent(scores[step])}"
            if phase == Phase.MODE and change <= STILL:
                sentence = f"The mode has settled at the top of its hill. The answer stays {answer}."
            elif phase == Phase.MODE:
                verb = "stays" if tops[step] == tops[start] else f"changes from {quoted(run, tops[start])} to"
                sentence = f"The mode moved {change:.2g} towards trusted {noun}s near it. The answer {verb} {answer}."
            elif shares[step] > COLLAPSED:
                sentence = (
                    f"Trust has collapsed: {noun} {leaders[step]} alone holds {percent(shares[step])} of it, "
                    "so the mode will follow it."
                )
            elif change <= STILL:
                sentence = f"Trust has settled, with about {effective[step]:.0f} {noun}s that count."
            else:
                sentence = (
                    f"{noun.capitalize()}s that are near the mode and agree with trusted ones gain trust. "
                    f"The number that count goes from {effective[start]:.1f} to {effective[step]:.1f}."
                )
            sentences.append(sentence)
    holders = f"{noun.capitalize()} {leaders[-1]} alone holds {percent(shares[-1])} of the trust."
    if shares[-1] <= COLLAPSED:
        holders = f"About {effective[-1]:.0f} of the {len(run.embeddings.kept)} {noun}s count."
    ending = f"It ends on {quoted(run, tops[-1])}, {percent(scores[-1])}."
    return [*sentences[:-1], f"The diamond is the mode, an average of trusted {noun}s. {ending} {holders}"]


def _outcome(focus: Focus) -> str:
    run, (_, trace) = focus.run, mta_of(focus)
    rounds = counted(int(trace.rounds[-1]), "round")
    ending = f"converges in {rounds}" if trace.converged else f"stops at its limit of {rounds}"
    share, leader = trace.inlierness[-1].max(0)
    collapse = f" Trust collapses on view {leader} ({percent(float(share))})." if share > COLLAPSED else ""
    if trace.ballots is not None:
        votes = int((trace.ballots == trace.answer).sum())
        vote = f"{votes} of the {len(trace.ballots)} templates vote for {quoted(run, trace.answer)}."
        return f"{vote} The map shows {focus.label} with their mean."
    return f"{focus.label} {change_of_answer(focus)} and {ending}.{collapse}"


def _equation(focus: Focus) -> dict[str, Any]:
    """A step's inputs are the row before it, and its result is its own row."""
    settings, trace = mta_of(focus)
    before = torch.arange(-1, trace.steps).clamp(min=0)
    y, kernel = trace.inlierness.double(), trace.kernel[before].double()
    agreement = y[before] @ trace.affinity.double().T
    exponents = (kernel + settings.lambda_affinity * agreement) / settings.lambda_entropy
    log_normaliser = exponents[:, focus.run.embeddings.kept].logsumexp(1)
    # The exponent magnifies its terms' rounding by λ / λ_y. With these decimals, a calculator gives the printed y.
    decimals = max(3, math.ceil(math.log10(200 * max(1, settings.lambda_affinity) / settings.lambda_entropy)))
    return {
        "kernel": by("step view", significant(kernel, decimals + 1)),
        "agreement": by("step view", rounded(agreement, decimals)),
        "support_decimals": decimals,
        "normaliser_decimals": 3,
        "bandwidth": by("view", significant(trace.squared_bandwidths.sqrt())),
        "log_normaliser": by("step", rounded(log_normaliser, 3)),
        "total_pull": by("step", significant((y * kernel).sum(1))),
        "lambda": f"{settings.lambda_affinity:.10g}",
        "lambda_y": f"{settings.lambda_entropy:.10g}",
        "normalises_mode": FORMS[settings.preset].normalises_mode,
    }
