"""A figure's caption, with all that is needed to make it again: as plain text, and as a LaTeX snippet."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

from torch import Tensor

from tta_core.corruptions import CORRUPTIONS
from tta_core.export.latex import latex_text
from tta_core.figures.theme import percent
from tta_core.inputs.classes import IMAGENET
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.roster import group_of
from tta_core.methods.traces import VOTE_SHARE
from tta_core.panels.panel import NOTHING, Panel
from tta_core.panels.still import Still
from tta_core.run.attachments import context_of
from tta_core.run.record import Run
from tta_core.views import ViewSettings
from tta_core.words import counted


def caption(still: Still) -> str:
    run, panel, focus = still.run, still.panel, still.focus
    steps = panel.frames(focus) if panel.frames else [still.step]
    parts = []
    if panel.frames:
        parts.append(f"{focus.label} at steps {', '.join(map(str, steps))}.")
    elif still.last_step == focus.trace.steps > 0:
        parts.append(f"{focus.label} at step {still.step} of {still.last_step}.")
    if panel.parts:
        parts += [f"({x}) {_shows(still, part)}" for x, part in zip(ascii_lowercase, panel.parts(still), strict=False)]
    else:
        parts.append(_shows(still, panel))
    first = "The start alone gives" if run.is_plane else "Zero-shot CLIP predicts"
    parts.append(f"{first} {_answer(run, run.trace(REFERENCE).scores)}.")
    drawn = list(run.traces) if panel.shows_every_method else []
    if panel.needs is not NOTHING and focus.trace.finished:
        parts.append(_outcome(still, steps[-1]))
        drawn = [focus.name, *filter(None, [focus.against])]
    return " ".join([*parts, settings_sentence(run, drawn, with_umap="umap" in focus.layouts)])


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


def settings_sentence(run: Run, methods: Iterable[str], *, with_umap: bool = False) -> str:
    """What made the run, with those methods' settings."""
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
            _prompt(run),
            *facts,
            f"seed {views.seed}",
        ]
    if views.corruption != "none":
        facts.append(f"{CORRUPTIONS[views.corruption].label} at severity {views.severity}")
    if edits := recipe.edits.in_words():
        facts.append(f"with {', '.join(edits)}")
    if with_umap:
        facts += recipe.map.stated()
    return "; ".join([*facts, *_method_settings(run, methods)]) + "."


def _prompt(run: Run) -> str:
    if (context := context_of(run.recipe)) is not None:
        return f"a CoOp prompt of {len(context)} vectors"
    return "the 80 templates as prompts" if run.recipe.is_ensemble else f"prompt “{run.recipe.prompt.template}”"


def _method_settings(run: Run, names: Iterable[str]) -> list[str]:
    """Settings that several methods share are stated once, for the one that has most of them."""
    methods = sorted((run.recipe.methods[name] for name in names), key=lambda each: -len(each.stated()))
    groups = {group_of(method): method for method in reversed(methods) if method.stated()}
    return [f"for {run.label(method.name)}, {', '.join(method.stated())}" for method in reversed(groups.values())]


def latex(still: Still, graphic: str) -> str:
    return latex_float(caption(still), str(still.size), graphic, still.panel.name)


def latex_float(text: str, size: str, graphic: str, fallback: str) -> str:
    """A float that includes the file `graphic`, whose name has no suffix."""
    if not re.fullmatch(r"[\w .+=,()-]+", graphic):  # TeX cannot be made to read other names as text
        graphic = fallback
    float_kind, width = ("figure", "columnwidth") if size == "column" else ("figure*", "textwidth")
    lines = [
        rf"\begin{{{float_kind}}}[t]",
        r"  \centering",
        rf"  \includegraphics[width=\{width}]{{{graphic}}}",
        rf"  \caption{{{latex_text(text)}}}",
        rf"  \label{{fig:{re.sub('[^A-Za-z0-9]+', '-', graphic)}}}",
        rf"\end{{{float_kind}}}",
    ]
    return "\n".join(lines) + "\n"
