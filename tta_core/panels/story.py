"""What the player says of the views, and of any method's path, at each step."""

from typing import Any

import numpy as np
from torch import Tensor

from tta_core.figures import pictures
from tta_core.figures.live import By, by, rounded, significant
from tta_core.figures.theme import percent
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.common import effective_count, top_classes
from tta_core.panels.evidence import contrast_of
from tta_core.panels.focus import Focus
from tta_core.panels.headline import headline, pieces
from tta_core.panels.options import OPTIONS
from tta_core.panels.steps import STILL, Motion
from tta_core.projection import place_mode, trustworthiness
from tta_core.run.attachments import unusual_inputs
from tta_core.run.record import Run
from tta_core.views import View
from tta_core.words import counted

SHORT_PATH = 0.08  # of the map's width
MAX_NAME = 60
_COVERAGE = "Coverage: lit where the trusted crops lie."


def quoted(run: Run, class_index: int | Tensor) -> str:
    name = run.class_names[int(class_index)].replace("_", " ")
    return f"“{name if len(name) <= MAX_NAME else name[:MAX_NAME].rstrip() + '…'}”"


def _view_name(index: int, view: View) -> str:
    if view.kind == "point":
        return f"Point {index}" if index else "Point 0, the start"
    if index == 0:
        return "View 0, the original"
    if view.kind == "drawn":
        return f"View {index}, drawn by hand"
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
            {"name": run.class_names[index].replace("_", " "), "colour": palette(index), "score": percent(score)}
            for index, score in zip(*row, strict=True)
        ]
        for row in zip(best.tolist(), run.view_probabilities.gather(1, best).tolist(), strict=True)
    ]
    return {
        "view_count": len(run.views),
        "has_photo": run.has_photo,
        "photo_size": run.photo.size,
        "headline": pieces(focus, "CLIP says ", run.trace(REFERENCE).answer, "."),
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
        "lead_title": focus.label,
        "lead_summary": focus.method.summary,
        "point_name": path.point_name,
        "has_equations": False,
        "phase": "any",
        "answer_note": _answer_note(run),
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
        "left_out": run.recipe.edits.left_out_views,
        "start_view": run.embeddings.start,
        "has_outcomes": focus.method.is_quick,
        "headline": headline(focus),
        **_evidence_notes(focus),
        **(_map_notes(focus) if focus.layouts else {}),
    }


def _answer_note(run: Run) -> str:
    if run.is_plane:
        return "the start → now"
    return "CLIP alone → now, for the templates' mean" if run.recipe.is_ensemble else "CLIP alone → now"


def opening(focus: Focus) -> str:
    run, (score, top) = focus.run, focus.step_scores[0].max(0)
    start, answer = int(focus.path.weights[0].argmax()), f"{quoted(run, top)}, {percent(float(score))}"
    if run.is_plane:
        return f"The {focus.path.point_name} starts on the star, where the answer is {answer}."
    if start:
        return f"The {focus.path.point_name} starts on view {start}, for which CLIP says {answer}."
    return f"The {focus.path.point_name} starts on the original, so the answer is zero-shot CLIP's: {answer}."


def change_of_answer(focus: Focus) -> str:
    first, last = (quoted(focus.run, top) for top in focus.step_scores[[0, -1]].argmax(1))
    return f"keeps {last}" if first == last else f"turns {first} into {last}"


def _sentences(focus: Focus, motion: Motion) -> list[str]:
    run, point = focus.run, focus.path.point_name
    scores, tops = (each.tolist() for each in focus.step_scores.max(1))
    effective = effective_count(focus.path.weights).tolist()
    answers = [f"{quoted(run, top)}, {percent(score)}" for top, score in zip(tops, scores, strict=True)]
    sentences = [opening(focus)]
    for step in range(1, len(answers)):
        distance = motion.of_point(step - 1, step)
        move = f"moved {distance:.2g}" if distance > STILL else "stood still"
        verb = "stays" if tops[step] == tops[step - 1] else f"changes from {quoted(run, tops[step - 1])} to"
        weight = f"with its weight on about {counted(round(effective[step]), 'view')}"
        sentences.append(f"The {point} {move}, {weight}. The answer {verb} {answers[step]}.")
    return sentences


def _photo_notes(evidence: object) -> By:
    return by("photo", {"evidence": evidence, "coverage": _COVERAGE, "plain": "Dashes mark all that CLIP alone sees."})


def _evidence_notes(focus: Focus) -> dict[str, Any]:
    run, contrast = focus.run, contrast_of(focus)
    if not contrast:
        return {"has_evidence": False, "photo_note": _photo_notes(f"{_COVERAGE} This run has no evidence map.")}
    direct = "(direct effects only). Dashes mark all that CLIP alone sees."
    whose = ["the photo", *(f"view {view}" for view in range(len(run.views)))]
    first, rival = contrast.classes
    leading = top_classes(focus.step_scores.amax(0), 12).tolist()
    others = [index for index in dict.fromkeys([rival, *leading]) if index != first and run.has_evidence(index)]
    lacking = "".join(
        f" None is stored for {quoted(run, index)}." for index in focus.rival if not run.has_evidence(index)
    )
    return {
        "has_evidence": True,
        "photo_note": _photo_notes(
            by("picked", [f"Where {each} speaks for each class {direct}{lacking}" for each in whose])
        ),
        "rivals": {
            "chosen": rival,
            "options": [(index, run.class_names[index][:MAX_NAME]) for index in sorted(others)],
        },
    }


def _map_notes(focus: Focus) -> dict[str, Any]:
    run, embeddings, weights = focus.run, focus.run.embeddings.views.numpy(), focus.path.weights.numpy()
    names = {"umap": "UMAP" if run.has_umap else "PCA, until UMAP is ready", "pca": "PCA"}
    limits = {
        "umap": "Near views are alike, but gaps and cluster sizes mean little.",
        "pca": "Two directions of many: far views differ, but near ones may too.",
    }
    notes, glosses, each = {}, {}, "crop of the photo" if run.has_photo else "view"
    usual = "Larger ones are trusted more."
    meanings = dict.fromkeys(OPTIONS["colour"], usual)
    if focus.name in run.outcomes:
        meanings["outcome"] = "Its colour is the answer that is reached from it as the start."
    for choice, name in names.items():
        drawn = choice if run.has_umap else "pca"
        points = focus.layouts[choice]
        span = np.ptp(points, axis=0).max()
        trust = f"Trustworthiness {trustworthiness(embeddings, points):.2f}."
        notes[choice] = f"{name}. " + (f"{limits[drawn]} {trust}" if span > 1e-4 else "All the views are identical.")
        is_still = np.ptp(place_mode(weights, points), axis=0).max() < SHORT_PATH * span
        rest = f" Here the {focus.path.point_name} barely moves." if is_still else ""
        rest += " Outlined dots were added by hand." if run.recipe.view_count > run.recipe.views.views else ""
        rest += "" if run.has_umap or choice == "pca" else " This is a PCA, until UMAP is ready."
        glosses[choice] = {colour: f"Each dot is a {each}. {meaning}{rest}" for colour, meaning in meanings.items()}
    return {"map_note": by("projection", notes), "map_gloss": by("projection colour", glosses)}
