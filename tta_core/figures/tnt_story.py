"""What the TNT tab says at each step, and the views that it shows with and without the noise."""

from typing import Any

from torch import Tensor

from tta_core.figures import pictures
from tta_core.figures.live import by, significant
from tta_core.figures.mta_story import quoted
from tta_core.figures.noise import in_grey_levels, noise_pictures
from tta_core.figures.palette import Palette
from tta_core.figures.theme import percent
from tta_core.run.record import Run

VISIBLE_NOISE = 1 / 8  # the amplified noise's bound, on a scale of 0 to 1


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
    amplification = max(1, round(VISIBLE_NOISE / settings.epsilon))
    return {
        "tnt_step_count": len(steps),
        "tnt_step_stops": list(steps),
        "tnt_step_label": by("tnt_step", [f"Step {step} of {settings.steps}" if step else "Start" for step in steps]),
        "tnt_sentence": by("tnt_step", [_sentence(run, step) for step in steps]),
        "tnt_outcome": _outcome(run),
        "loss": by("tnt_step", significant(trace.loss)),
        "entropy": by("tnt_step", significant(trace.entropy)),
        "consistency": by("tnt_step", significant(trace.consistency)),
        "alpha": settings.entropy_weight,
        "beta": settings.consistency_weight,
        "rate": settings.rate,
        "epsilon": in_grey_levels(settings.epsilon),
        "tuning_views": [{"view": view, "picture": exact[view]} for view in trace.selected_views.tolist()],
        "clean_answers": answers(run.embeddings.views[trace.selected_views]),
        "noisy_answers": by("tnt_step", [answers(row) for row in trace.selected_embeddings]),
        "noise_picture": noise_pictures(run),
        # The noise picture spans ±ε, so this much of it, less mid-grey, is the noise itself.
        "noise_opacity": by("gain", {"true": 2 * settings.epsilon, "amplified": 2 * settings.epsilon * amplification}),
        "amplified_label": f"Amplified ×{amplification}",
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


def _outcome(run: Run) -> str:
    trace = run.trace("tnt")
    if not trace.finished:
        return "The vote comes after the last step."
    zero_shot, control, answer = (
        int(each.argmax()) for each in (run.trace("zero-shot").scores, trace.control_votes, trace.votes)
    )
    if (rivals := (trace.votes > trace.votes.max() - 1e-3).nonzero().flatten()).numel() > 1:
        return f"TNT's vote is a tie between {quoted(run, rivals[0])} and {quoted(run, rivals[1])}."
    if answer != control:
        return f"The noise changes the vote from {quoted(run, control)} to {quoted(run, answer)}."
    if answer != zero_shot:
        return f"TNT says {quoted(run, answer)}, but so does the vote with no noise: choosing views did the work."
    return f"With or without the noise, the vote keeps zero-shot's {quoted(run, answer)}."
