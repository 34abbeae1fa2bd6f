"""A figure's caption, with all that is needed to make it again: as plain text, and as a LaTeX snippet."""

import re
from collections.abc import Callable

from tta_core.corruptions import CORRUPTIONS
from tta_core.figures.classes import path_probabilities
from tta_core.figures.still import COMPOSED, FIGURES, Still
from tta_core.figures.theme import percent
from tta_core.inputs.classes import IMAGENET
from tta_core.run.attachments import context_of
from tta_core.run.recipe import SPECS
from tta_core.run.record import Run

_SHOWS = {
    "map": "The views on a {projection} of their embeddings, with area showing inlierness; the star is the original, "
    "and the solid and dashed lines are the paths of MTA's mode and of MeanShift's",
    "photo": "The photo, lit by the total inlierness of the crops that cover each point",
    "classes": "Class probabilities for the original view (thin bars) and for the mode",
    "crops": "The crops with the most and the least inlierness",
    "climb": "The weighted density that each mode update raises",
    "effective-views": "The effective number of views, the exponential of the inlierness's entropy",
    "class-paths": "Class probabilities for the mode at each step",
    "affinity": "The affinity between the views' predictions, ordered by predicted class",
    "grid": "The top class and the effective number of views at each λ and λ_y",
    "template-votes": "The number of the 80 templates for which MTA gave each answer",
    "compare": "Each method on the same views: its top classes, the weight that it gave each view (relative to its "
    "largest, and coloured by the view's top class), and its time after the shared encoding",
    "box": "The photo",
    "tnt-photo": "The photo, with the boxes of the views that TNT tunes on",
    "noise": "The noise added to every view, amplified",
    "change": "The change in the noise since the start, amplified",
    "loss": "The loss and its two weighted terms at each step",
    "votes": "Zero-shot probabilities beside the vote shares without and with the final noise",
    "tuning-views": "Tuning views without and with the noise, and their top classes",
    "together": "The tuning views' offsets from their mean embedding, on a PCA",
    "view-classes": "Class probabilities for each tuning view",
    "channels": "The noise in each colour channel, amplified",
    "histogram": "The distribution of the noise's values",
    "voters": "Vote shares with more or fewer voting views",
    "temperature": "Vote shares at other temperatures",
}
_SYMBOLS = {"λ_y": r"\lambda_y", "λ": r"\lambda", "ρ": r"\rho", "α": r"\alpha", "β": r"\beta", "ε": r"\epsilon"}
_SYMBOLS |= {"η": r"\eta", "τ": r"\tau", "K′": "K'", "K =": "K ="}
_ESCAPES = {mark: "\\" + mark for mark in "&%$#_{}"} | {"“": "``", "”": "''", "‘": "`", "’": "'", "…": r"\dots{}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "`": r"\textasciigrave{}", "-": "-{}"}
_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœšž"


def latex_text(text: str) -> str:
    """Any text, so that it prints as itself. pdfLaTeX, which has no other scripts, prints their code points."""

    def escaped(character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        if " " <= character <= "~" or character.lower() in _ACCENTED:
            return character
        return " " if character < " " else rf"\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\fi{{}}"

    return re.sub(r"-\{\}(?!-)", "-", "".join(map(escaped, text)))


def own_latex(text: str) -> str:
    return re.sub("|".join(_SYMBOLS), lambda symbol: f"${_SYMBOLS[symbol[0]]}$", text).replace("%", r"\%")


def caption(still: Still, own: Callable[[str], str] = str, theirs: Callable[[str], str] = str) -> str:
    """`own` sets the caption's own words, and `theirs` whatever came from a user."""
    run, panel, recipe = still.run, still.shot.panel, still.run.recipe
    method = FIGURES[panel].tab or still.method
    groups: tuple[str, ...] = ("mta_", *["tnt_"] * ("tnt" in run.traces)) if method == "compare" else (f"{method}_",)

    def shows(name: str) -> str:
        return _SHOWS[name].format(projection=still.state["projection"].upper()) + "."

    def answer(scores: object) -> str:
        best = run.top_of(scores, 1)[0]  # type: ignore[arg-type]
        return theirs(f"“{best['name']}” ({percent(best['score'])})")

    if panel == "filmstrip":
        parts = [own(f"MTA at steps {', '.join(map(str, still.filmstrip_steps))}. {shows('map')}")]
        step = still.filmstrip_steps[-1]
    else:
        step, last = still.step, run.trace(still.method).steps
        lettered = (
            [f"({letter}) {shows(name)}" for letter, name in zip("abcde", still.parts, strict=False)]
            if panel in COMPOSED
            else [shows(panel)]
        )
        parts = [own(" ".join([f"{method.upper()} at step {step} of {last}." if last else "", *lettered]).strip())]
    parts.append(f"Zero-shot CLIP predicts {answer(run.trace('zero-shot').scores)}.")
    if method == "mta" and recipe.is_ensemble:
        parts.append(f"The templates vote for {answer(run.trace('mta').scores)}; the steps are those for their mean.")
    elif method == "mta":
        parts.append(f"At step {step}, MTA predicts {answer(path_probabilities(run)[step])}.")
    elif method == "tnt" and "tnt" in run.traces and (trace := run.trace("tnt")).finished:
        parts.append(
            f"The final vote gives {answer(trace.votes)} with the noise and {answer(trace.control_votes)} without."
        )

    if "UMAP" in parts[0]:
        groups += ("map_",)
    return " ".join([*parts, settings_sentence(run, groups, own, theirs)])


def settings_sentence(
    run: Run, groups: tuple[str, ...], own: Callable[[str], str] = str, theirs: Callable[[str], str] = str
) -> str:
    """What made the run, with the settings whose names start with one of `groups`."""
    made, recipe, views = run.provenance, run.recipe, run.recipe.views
    facts = [f"{len(run.views)} views", f"{len(run.class_names):,} {'ImageNet ' * (recipe.classes == IMAGENET)}classes"]
    prompt = "the 80 templates as prompts" if recipe.is_ensemble else theirs(f"prompt “{recipe.prompt.template}”")
    if (context := context_of(recipe)) is not None:
        prompt = f"a CoOp prompt of {len(context)} vectors"
    facts += [f"{len(recipe.extras)} of the views are extra images"] * bool(recipe.extras)
    facts += [
        own(f"{SPECS[name].label.lower()} {value}")
        for name in ("smallest_crop", "flip", "augmix")
        if (value := getattr(views, name)) != SPECS[name].default
    ]
    if any(view.augmix_kind == "torchvision" for view in run.views):
        facts.append("the AugMix is torchvision's at severity 1, not TPT's")
    if run.has_photo:
        facts = [
            theirs(f"Model {made.model} in {made.precision}"),
            prompt,
            *facts,
            f"seed {views.seed}",
        ]
    if views.corruption != "none":
        facts.append(f"{CORRUPTIONS[views.corruption].label} at severity {views.severity}")
    for name, value in recipe.flat().items():
        if name.startswith(groups):
            spec = SPECS[name]
            label = spec.label if name.startswith("map_") else spec.label.lower()
            facts.append(own(f"{spec.symbol} = {spec.show(value)}" if spec.symbol else f"{label} {spec.show(value)}"))
    return "; ".join(facts) + "."


def latex(still: Still, graphic: str) -> str:
    """A float that includes the file `graphic`, whose name has no suffix."""
    if not re.fullmatch(r"[\w .+=,()-]+", graphic):  # TeX cannot be made to read other names as text
        graphic = still.shot.panel
    float_kind, width = ("figure", "columnwidth") if still.size == "column" else ("figure*", "textwidth")
    lines = [
        rf"\begin{{{float_kind}}}[t]",
        r"  \centering",
        rf"  \includegraphics[width=\{width}]{{{graphic}}}",
        rf"  \caption{{{caption(still, own_latex, latex_text)}}}",
        rf"  \label{{fig:{re.sub('[^A-Za-z0-9]+', '-', graphic)}}}",
        rf"\end{{{float_kind}}}",
    ]
    return "\n".join(lines) + "\n"
