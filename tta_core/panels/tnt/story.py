"""What the TNT tab says at each step, and the views that it shows with and without the noise."""

from typing import Any

from torch import Tensor

from tta_core.figures import pictures
from tta_core.figures.live import By, by, significant
from tta_core.figures.theme import percent
from tta_core.methods.built_in import REFERENCE
from tta_core.panels.focus import Focus
from tta_core.panels.headline import Piece, pieces
from tta_core.panels.story import quoted
from tta_core.panels.tnt import tnt_of
from tta_core.panels.tnt.noise import amplification, in_grey_levels, noise_pictures

_TIE = 0.9  # of the largest share


def tnt_story(focus: Focus) -> dict[str, Any]:
    run, palette, (settings, trace) = focus.run, focus.palette, tnt_of(focus)
    steps = range(len(trace.loss))

    def answers(embeddings: Tensor) -> list[dict[str, str]]:
        scores, tops = (each.tolist() for each in run.embeddings.probabilities(embeddings).max(1))
        return [
            {"name": run.class_names[top], "colour": palette(top), "score": percent(score)}
            for score, top in zip(scores, tops, strict=True)
        ]

    exact = pictures.exact_views(run)
    gain = amplification(focus)
    return {
        "tnt_step_count": len(steps),
        "tnt_step_stops": list(steps),
        "tnt_step_label": by("tnt_step", [f"Step {step} of {settings.steps}" if step else "Start" for step in steps]),
        "tnt_sentence": by("tnt_step", [_sentence(focus, step) for step in steps]),
        "headline": _headline(focus),
        "tnt_photo_note": _photo_note(focus),
        "tnt_outcome": vote_outcome(focus),
        "loss": by("tnt_step", significant(trace.loss)),
        "entropy": by("tnt_step", significant(trace.entropy)),
        "consistency": by("tnt_step", significant(trace.consistency)),
        "alpha": f"{settings.entropy_weight:g}",
        "beta": f"{settings.consistency_weight:g}",
        "rate": f"{settings.rate:g}",
        "epsilon": in_grey_levels(settings.epsilon),
        "tuning_views": [{"view": view, "picture": exact[view]} for view in trace.selected_views.tolist()],
        "clean_answers": answers(trace.without_noise(run.embeddings)[trace.selected_views]),
        "noisy_answers": by("tnt_step", [answers(row) for row in trace.selected_embeddings]),
        "noise_picture": noise_pictures(focus),
        # The noise picture spans ±ε, so this much of it, less mid-grey, is the noise itself.
        "noise_opacity": by("gain", {"true": 2 * settings.epsilon, "amplified": 2 * settings.epsilon * gain}),
        "amplified_label": f"Amplified ×{gain}",
    }


def _photo_note(focus: Focus) -> By:
    trace, boxes = tnt_of(focus)[1], "White boxes are the crops that TNT tunes on."
    shift = (
        "What the noise added to the boxed crops' evidence, for the class that gained most and the one that lost most."
    )
    gradient = "Where the loss's gradient is strong on the boxed crops, over all steps."
    notes = {"evidence": boxes if trace.evidence_shift is None else shift, "boxes": boxes}
    return by("tnt_photo", notes | {"gradient": boxes if trace.gradient_sizes is None else gradient})


def _headline(focus: Focus) -> list[Piece]:
    settings, trace = tnt_of(focus)
    opening = "CLIP says ", focus.run.trace(REFERENCE).answer
    if not trace.finished:
        return pieces(focus, *opening, ". TNT is learning a noise.")
    if len(_winners(focus, trace.final_embeddings)) > 1:
        return pieces(focus, *opening, f". After {settings.note} of tuning, TNT's vote is a tie.")
    return pieces(focus, *opening, f". After {settings.note} of tuning, TNT says ", trace.answer, ".")


def _sentence(focus: Focus, step: int) -> str:
    settings, trace = tnt_of(focus)
    if step == 0:
        role = "are fixed for tuning" if trace.finished else "so far are the ones to tune on"
        return (
            f"The noise starts as random speckle within ±{in_grey_levels(settings.epsilon)}. "
            f"The {len(trace.selected_views)} views that are most confident with it {role}."
        )

    def moved(values: Tensor, down: str, up: str, same: str) -> str:
        if values[step] == values[step - 1]:
            return same
        return down if values[step] < values[step - 1] else up

    sureness = moved(trace.entropy, "surer", "less sure", "as sure")
    closeness = moved(trace.consistency, "closer together", "further apart", "as far apart")
    loss = moved(trace.loss, "The loss fell.", "The loss rose: a sign step has a fixed size, so it can overshoot.", "")
    return f"After this step the views are {sureness} and {closeness}. {loss}"


def _winners(focus: Focus, views: Tensor) -> list[str]:
    """The names that share the first place. Soft votes turn three against three into 51% against 49%: still a tie."""
    run = focus.run
    voters, shares = tnt_of(focus)[0].vote(run.embeddings, views)
    ballots = run.embeddings.logits(views[voters]).argmax(1).tolist()
    best = int(shares.argmax())
    level = {index for index in ballots if ballots.count(index) == ballots.count(best)}
    rivals = [index for index in sorted(level) if shares[index] >= _TIE * shares[best]]
    return list(dict.fromkeys(quoted(run, index) for index in [best, *rivals]))


def _listed(names: list[str]) -> str:
    *first, last = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2:,} others"]
    return f"{', '.join(first)} and {last}"


def vote_outcome(focus: Focus) -> str:
    run, (_, trace) = focus.run, tnt_of(focus)
    if not trace.finished:
        return "The vote comes after the last step."
    zero_shot = quoted(run, run.trace(REFERENCE).answer)
    winners, controls = _winners(focus, trace.final_embeddings), _winners(focus, trace.without_noise(run.embeddings))
    if len(winners) > 1:
        return f"TNT's vote is a tie between {_listed(winners)}."
    answer = winners[0]
    if len(controls) > 1:
        return f"TNT says {answer}. With no noise, the vote is a tie between {_listed(controls)}."
    if answer != controls[0]:
        return f"The noise changes the vote from {controls[0]} to {answer}."
    if answer != zero_shot:
        return f"TNT says {answer}, but so does the vote with no noise: choosing views did the work."
    return f"With or without the noise, the vote keeps zero-shot's {answer}."
