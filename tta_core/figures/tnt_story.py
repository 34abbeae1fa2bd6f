"""What the TNT tab says at each step, and the views that it shows with and without the noise."""

from typing import Any

from torch import Tensor

from tta_core.figures import pictures
from tta_core.figures.live import by, significant
from tta_core.figures.mta_story import quoted
from tta_core.figures.noise import amplification, in_grey_levels, noise_pictures
from tta_core.figures.palette import Palette
from tta_core.figures.theme import percent
from tta_core.methods.tnt import vote
from tta_core.run.record import Run

_TIE = 0.9  # of the largest share


def tnt_story(run: Run) -> dict[str, Any]:
    trace, settings, palette = run.trace("tnt"), run.recipe.tnt, Palette(run)
    steps = range(len(trace.loss))

    def answers(embeddings: Tensor) -> list[dict[str, str]]:
        scores, tops = (each.tolist() for each in run.embeddings.probabilities(embeddings).max(1))
        return [
            {"name": run.class_names[top], "colour": palette(top), "score": percent(score)}
            for score, top in zip(scores, tops, strict=True)
        ]

    exact = pictures.exact_views(run)
    gain = amplification(run)
    return {
        "tnt_step_count": len(steps),
        "tnt_step_stops": list(steps),
        "tnt_step_label": by("tnt_step", [f"Step {step} of {settings.steps}" if step else "Start" for step in steps]),
        "tnt_sentence": by("tnt_step", [_sentence(run, step) for step in steps]),
        "tnt_outcome": _outcome(run),
        "loss": by("tnt_step", significant(trace.loss)),
        "entropy": by("tnt_step", significant(trace.entropy)),
        "consistency": by("tnt_step", significant(trace.consistency)),
        "alpha": f"{settings.entropy_weight:g}",
        "beta": f"{settings.consistency_weight:g}",
        "rate": f"{settings.rate:g}",
        "epsilon": in_grey_levels(settings.epsilon),
        "tuning_views": [{"view": view, "picture": exact[view]} for view in trace.selected_views.tolist()],
        "clean_answers": answers(run.embeddings.views[trace.selected_views]),
        "noisy_answers": by("tnt_step", [answers(row) for row in trace.selected_embeddings]),
        "noise_picture": noise_pictures(run),
        # The noise picture spans ±ε, so this much of it, less mid-grey, is the noise itself.
        "noise_opacity": by("gain", {"true": 2 * settings.epsilon, "amplified": 2 * settings.epsilon * gain}),
        "amplified_label": f"Amplified ×{gain}",
    }


def _sentence(run: Run, step: int) -> str:
    trace = run.trace("tnt")
    if step == 0:
        return (
            f"The noise starts as random speckle within ±{in_grey_levels(run.recipe.tnt.epsilon)}. "
            f"The {len(trace.selected_views)} views that are most confident with it are fixed for tuning."
        )

    def moved(values: Tensor, down: str, up: str, same: str) -> str:
        return down if values[step] < values[step - 1] else up if values[step] > values[step - 1] else same

    sureness = moved(trace.entropy, "surer", "less sure", "as sure")
    closeness = moved(trace.consistency, "closer together", "further apart", "as far apart")
    loss = moved(trace.loss, "The loss fell.", "The loss rose: a sign step has a fixed size, so it can overshoot.", "")
    return f"After this step the views are {sureness} and {closeness}. {loss}"


def _winners(run: Run, views: Tensor) -> list[str]:
    """The names that share the first place. Soft votes turn three against three into 51% against 49%: still a tie."""
    settings = run.recipe.tnt
    voters, shares = vote(run.embeddings, views, settings.voting_views, settings.temperature)
    ballots = run.embeddings.logits(views[voters]).argmax(1).tolist()
    best = int(shares.argmax())
    level = {index for index in ballots if ballots.count(index) == ballots.count(best)}
    rivals = [index for index in sorted(level) if shares[index] >= _TIE * shares[best]]
    return list(dict.fromkeys(quoted(run, index) for index in [best, *rivals]))


def _listed(names: list[str]) -> str:
    *first, last = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2:,} others"]
    return f"{', '.join(first)} and {last}"


def _outcome(run: Run) -> str:
    trace = run.trace("tnt")
    if not trace.finished:
        return "The vote comes after the last step."
    zero_shot = quoted(run, run.trace("zero-shot").answer)
    winners, controls = _winners(run, trace.final_embeddings), _winners(run, run.embeddings.views)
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
