"""A figure's caption, with all that is needed to make it again: as plain text, and as a LaTeX snippet."""

import math
import re
from collections.abc import Iterable, Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING

from torch import Tensor

from tta_core.corruptions import CORRUPTIONS
from tta_core.export.latex import latex_text
from tta_core.figures.sheet import SIZES, Sheet
from tta_core.figures.theme import percent
from tta_core.inputs.classes import IMAGENET
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.roster import group_of
from tta_core.methods.traces import VOTE_SHARE
from tta_core.panels.grid import run_marks
from tta_core.panels.panel import NOTHING, Panel
from tta_core.panels.still import Still
from tta_core.run.attachments import context_of
from tta_core.run.record import Run
from tta_core.views import ViewSettings
from tta_core.words import counted

if TYPE_CHECKING:
    from tta_core.export.plate import Plate

_WIDEST_COLUMN = 4  # inches


def caption(plate: "Plate") -> str:
    if len(plate.stills) == 1:
        (still,) = plate.stills
        return " ".join(
            [*_opening(still), *_description(still, plate), *_answers(still), "; ".join(_facts(still)) + "."]
        )
    return _of_several(plate)


def _of_several(plate: "Plate") -> str:
    """What holds for all the runs is said once."""
    stills, facts = plate.stills, list(map(_facts, plate.stills))
    described = [[*(_opening(x) if x.panel.frames else []), *_description(x, plate)] for x in stills]
    if plate.is_joint:
        described = [[_joint(plate)]] * 2
        names = [f"{look}, {label}:" for label, look in zip(plate.labels, ("Filled", "Hollow"), strict=True)]
    elif plate.labels:
        marked = zip(run_marks(stills), plate.labels, strict=True)
        names = [f"{mark} {label}:" if label else mark for mark, label in marked]
    else:
        names = [f"Row {number}:" for number in range(1, len(stills) + 1)]
    parts, settings = _common(described), _common(facts)
    if stills[0].focus.extent is not None and not plate.is_joint:
        parts.append("The maps share one layout, which is fitted on all their views.")
    for name, still, sentences, own in zip(names, stills, described, facts, strict=True):
        parts += [name, *(each for each in sentences if each not in _common(described)), *_answers(still)]
        if others := "; ".join(each for each in own if each not in settings):
            parts.append(f"Settings: {others}.")
    return " ".join([*parts, "; ".join(settings) + "."] if settings else parts)


def _common(lists: list[list[str]]) -> list[str]:
    return [each for each in lists[0] if all(each in other for other in lists)]


def _joint(plate: "Plate") -> str:
    focus = plate.stills[0].focus
    return (
        f"Both runs' views on one {focus.options['projection'].upper()} of their embeddings, with area showing "
        f"{focus.path.trust_name}; the stars are the originals, and the lines are the paths of {focus.label}."
    )


def _steps(still: Still) -> Sequence[int]:
    return still.panel.frames(still.focus) if still.panel.frames else [still.step]


def _opening(still: Still) -> list[str]:
    focus = still.focus
    if still.panel.frames:
        return [f"{focus.label} at steps {', '.join(map(str, _steps(still)))}."]
    is_stepped = still.last_step == focus.trace.steps > 0
    return [f"{focus.label} at step {still.step} of {still.last_step}."] if is_stepped else []


def _description(still: Still, plate: "Plate") -> list[str]:
    if not still.panel.parts:
        return [_shows(still, still.panel)]
    parts = still.panel.parts(still, plate.cell_width)
    letters = ("" if still.is_slide else f"({letter}) " for letter in ascii_lowercase)
    return [letter + _shows(still, part) for letter, part in zip(letters, parts, strict=False)]


def _has_outcome(still: Still) -> bool:
    return still.panel.needs is not NOTHING and still.focus.trace.finished


def _answers(still: Still) -> list[str]:
    run = still.run
    first = "The start alone gives" if run.is_plane else "Zero-shot CLIP predicts"
    outcome = [_outcome(still, _steps(still)[-1])] if _has_outcome(still) else []
    return [f"{first} {_answer(run, run.trace(REFERENCE).scores)}.", *outcome]


def _facts(still: Still) -> list[str]:
    focus, drawn = still.focus, list(still.run.traces) if still.panel.shows_every_method else []
    if _has_outcome(still):
        drawn = [focus.name, *filter(None, [focus.against])]
    return _settings(still.run, drawn, with_umap="umap" in focus.layouts)


def _shows(still: Still, panel: Panel) -> str:
    focus, path = still.focus, still.focus.trace.path
    if callable(panel.caption):
        return panel.caption(focus) + "."
    words = {"label": focus.label, "projection": still.state["projection"].upper()}
    words |= {"point": path.point_name, "trust": path.trust_name} if path else {}
    words["against"] = f", and the dashed line that of {focus.other.label}" if focus.other else ""
    ghost = panel.needs_layout and focus.name in focus.run.ghosts
    return panel.caption.format(**words) + ("; the pale line is its path without the edits." if ghost else ".")


def _answer(run: Run, scores: Tensor) -> str:
    best = run.top_of(scores, 1)[0]
    return f"“{best['name']}” ({percent(best['score'])})"


def _outcome(still: Still, step: int) -> str:
    run, focus, trace = still.run, still.focus, still.focus.trace
    if trace.control is not None:
        control = f"{_answer(run, trace.control)} {focus.method.control_label}"
        return f"The final vote gives {_answer(run, trace.scores)}, and {control}."
    if trace.score_kind != VOTE_SHARE:
        return f"At step {step}, {focus.label} predicts {_answer(run, focus.step_scores[step])}."
    if trace.path:
        return f"The templates vote for {_answer(run, trace.scores)}; the steps are those for their mean."
    return f"The vote of {focus.label} gives {_answer(run, trace.scores)}."


def settings_sentence(run: Run, methods: Iterable[str]) -> str:
    """What made the run, with those methods' settings."""
    return "; ".join(_settings(run, methods)) + "."


def _settings(run: Run, methods: Iterable[str], *, with_umap: bool = False) -> list[str]:
    recipe, views = run.recipe, run.recipe.views
    kind = "ImageNet classes" if recipe.classes == IMAGENET else "classes"
    facts = [counted(len(run.views), "point" if run.is_plane else "view"), f"{len(run.class_names):,} {kind}"]
    if recipe.extras:
        facts.append(f"{len(recipe.extras)} of the views are extra images")
    for name in ("smallest_crop", "flip", "augmix"):
        if (value := getattr(views, name)) != (spec := ViewSettings.specs()[name]).default:
            facts.append(spec.stated(value))
    if any(view.augmix_kind == "torchvision" for view in run.views):
        facts.append("the AugMix is torchvision's at severity 1, not TPT's")
    if run.has_photo:
        facts = [
            f"Model {run.provenance.model} in {run.provenance.precision}",
            prompt_of(run),
            *facts,
            f"seed {views.seed}",
        ]
    if views.corruption != "none":
        facts.append(f"{CORRUPTIONS[views.corruption].label} at severity {views.severity}")
    if edits := recipe.edits.in_words():
        facts.append(f"with {', '.join(edits)}")
    if with_umap:
        facts += recipe.map.stated()
    return [*facts, *_method_settings(run, methods)]


def prompt_of(run: Run) -> str:
    if (context := context_of(run.recipe)) is not None:
        return f"a CoOp prompt of {len(context)} vectors"
    return "the 80 templates as prompts" if run.recipe.is_ensemble else f"prompt “{run.recipe.prompt.template}”"


def _method_settings(run: Run, names: Iterable[str]) -> list[str]:
    """Settings that several methods share are stated once, for the one that has most of them."""
    methods = sorted((run.recipe.methods[name] for name in names), key=lambda each: -len(each.stated()))
    groups = {group_of(method): method for method in reversed(methods) if method.stated()}
    return [f"for {run.label(method.name)}, {', '.join(method.stated())}" for method in reversed(groups.values())]


def latex(plate: "Plate", graphic: str) -> str:
    return latex_float(caption(plate), plate.sheet, graphic, plate.panel.name)


def latex_float(text: str, sheet: Sheet, graphic: str, fallback: str) -> str:
    """A float that includes the file `graphic`, whose name has no suffix."""
    if not re.fullmatch(r"[\w .+=,()-]+", graphic):  # TeX cannot be made to read other names as text
        graphic = fallback
    float_kind, width = ("figure", "columnwidth") if sheet.inches < _WIDEST_COLUMN else ("figure*", "textwidth")
    scaled = rf"[width=\{width}]" if math.isclose(sheet.inches, SIZES[sheet.size].inches) else ""  # else it is exact
    lines = [
        rf"\begin{{{float_kind}}}[t]",
        r"  \centering",
        rf"  \includegraphics{scaled}{{{graphic}}}",
        rf"  \caption{{{latex_text(text)}}}",
        rf"  \label{{fig:{re.sub('[^A-Za-z0-9]+', '-', graphic)}}}",
        rf"\end{{{float_kind}}}",
    ]
    return "\n".join(lines) + "\n"
