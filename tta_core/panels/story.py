"""What the player says of the views, and of any method's path, at each step."""

from typing import Any

import numpy as np
from torch import Tensor

from tta_core.figures import pictures
from tta_core.figures.live import by, rounded, significant
from tta_core.figures.theme import percent
from tta_core.methods.common import effective_count, top_classes
from tta_core.panels.focus import Focus
from tta_core.panels.steps import STILL, Motion
from tta_core.projection import place_mode, trustworthiness
from tta_core.run.attachments import unusual_inputs
from tta_core.run.record import Run
from tta_core.views import View
from tta_core.words import counted

SHORT_PATH = 0.08  # of the map's width
MAX_NAME = 60


def quoted(run: Run, class_index: int | Tensor) -> str:
    name = run.class_names[int(class_index)]
    return f"“{name if len(name) <= MAX_NAME else name[:MAX_NAME].rstrip() + '…'}”"


def _view_name(index: int, view: View) -> str:
    if index == 0:
        return "View 0, the original"
    if view.kind == "supplied":
        return f"View {index}, an extra image"
    return f"View {index}, flipped" if view.flip else f"View {index}"


def view_story(focus: Focus) -> dict[str, Any]:
    """What holds for a view at every step."""
    run, palette, path, thumbnails = focus.run, focus.palette, focus.trace.path, pictures.thumbnails(focus.run)
    best = top_classes(run.view_probabilities, 3)
    names = [_view_name(index, view) for index, view in enumerate(run.views)]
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
        "views": [
            {"name": name, "picture": picture, "classes": classes}
            for name, picture, classes in zip(names, thumbnails, leading, strict=True)
        ],
        "leading_view": int(path.trust[-1].argmax()) if path else 0,
    }


def path_story(focus: Focus) -> dict[str, Any]:
    """A method that has words of its own replaces some of these."""
    run, path, motion = focus.run, focus.path, Motion(focus)
    last = len(path.weights) - 1
    return {
        "lead_label": focus.label,
        "lead_summary": focus.method.summary,
        "point_name": path.point_name,
        "has_equations": False,
        "phase": "any",
        "answer_note": "zero-shot → now, for the templates' mean" if run.recipe.is_ensemble else "zero-shot → now",
        "step_count": last + 1,
        "step_stops": motion.stops,
        "step_label": by("step", ["Start", *(f"Step {step} of {last}" for step in range(1, last + 1))]),
        "sentence": by("step", _sentences(focus, motion)),
        "outcome": f"{focus.label} {change_of_answer(focus)} in {counted(last, 'step')}.",
        "view_order": by("step", np.argsort(-path.trust.numpy(), axis=1, kind="stable").tolist()),
        "view_opacity": by("step", rounded((0.3 + 0.7 * len(run.views) * path.trust).clamp(max=1), 2)),
        "has_own_trust": path.trust is not path.weights,
        "y": by("step view", significant(path.trust)),
        "pull": by("step view", significant(path.weights)),
        **_map_notes(focus),
    }


def change_of_answer(focus: Focus) -> str:
    first, last = (quoted(focus.run, top) for top in focus.step_scores[[0, -1]].argmax(1))
    return f"keeps {last}" if first == last else f"turns {first} into {last}"


def _sentences(focus: Focus, motion: Motion) -> list[str]:
    run, point = focus.run, focus.path.point_name
    scores, tops = (each.tolist() for each in focus.step_scores.max(1))
    effective = effective_count(focus.path.weights).tolist()
    answers = [f"{quoted(run, top)}, {percent(score)}" for top, score in zip(tops, scores, strict=True)]
    sentences = [f"The {point} starts on the original, so the answer is zero-shot CLIP's: {answers[0]}."]
    for step in range(1, len(answers)):
        distance = motion.of_point(step - 1, step)
        move = f"moved {distance:.2g}" if distance > STILL else "stood still"
        verb = "stays" if tops[step] == tops[step - 1] else f"changes from {quoted(run, tops[step - 1])} to"
        weight = f"with its weight on about {counted(round(effective[step]), 'view')}"
        sentences.append(f"The {point} {move}, {weight}. The answer {verb} {answers[step]}.")
    return sentences


def _map_notes(focus: Focus) -> dict[str, Any]:
    run, embeddings, weights = focus.run, focus.run.embeddings.views.numpy(), focus.path.weights.numpy()
    names = {"umap": "UMAP" if run.has_umap else "PCA, until UMAP is ready", "pca": "PCA"}
    limits = {
        "umap": "Near views are alike, but gaps and cluster sizes mean little.",
        "pca": "Two directions of many: far views differ, but near ones may too.",
    }
    notes, barely_moves = {}, {}
    for choice, name in names.items():
        drawn = choice if run.has_umap else "pca"
        points = focus.layouts[choice]
        span = np.ptp(points, axis=0).max()
        trust = f"Trustworthiness {trustworthiness(embeddings, points):.2f}."
        notes[choice] = f"{name}. " + (f"{limits[drawn]} {trust}" if span > 1e-4 else "All the views are identical.")
        barely_moves[choice] = bool(np.ptp(place_mode(weights, points), axis=0).max() < SHORT_PATH * span)
    return {"map_note": by("projection", notes), "barely_moves": by("projection", barely_moves)}
