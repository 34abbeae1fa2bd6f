"""What several runs need before they share a figure: their names, and their classes' names and colours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tta_core.corruptions import CORRUPTIONS
from tta_core.errors import InputError
from tta_core.export.captions import prompt_of
from tta_core.figures.palette import Colouring
from tta_core.figures.style import Style
from tta_core.inputs.classes import index_of, spoken
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.common import top_classes
from tta_core.panels.focus import Focus
from tta_core.panels.joint import is_one_photo
from tta_core.run.record import Run
from tta_core.words import counted

MAX_RUNS = 12
Runs = Run | Sequence[Run]


def checked_runs(given: object) -> list[Run]:
    runs: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if wrong := [each for each in runs if not isinstance(each, Run)]:
        raise InputError(
            f"Expected a run, as explore and load_run give, or a list of runs; got {type(wrong[0]).__name__}."
        )
    if not 1 <= len(runs) <= MAX_RUNS:
        raise InputError(f"A figure has room for 1 to {MAX_RUNS} runs; got {len(runs)}.")
    return runs


def usual_labels(focuses: Sequence[Focus]) -> list[str]:
    """Runs of one photo go by the settings in which they differ, and other photos by their classes."""
    if not is_one_photo([focus.run for focus in focuses]):
        return [
            focus.class_name(focus.run.class_index(focus.run.recipe.compare.true_class))
            if focus.run.has_true_class
            else ""
            for focus in focuses
        ]
    facts = list(map(_facts, focuses))
    differing = [name for name in facts[0] if len({each.get(name) for each in facts}) > 1]
    labels = [", ".join(each[name] for name in differing if each.get(name)) for each in facts]
    return [label or f"run {number}" for number, label in enumerate(labels, 1)]


def _facts(focus: Focus) -> dict[str, str]:
    run, views = focus.run, focus.run.recipe.views
    facts = {"model": run.provenance.model, "method": focus.label, "corruption": "clean"}
    if views.corruption != "none":
        facts["corruption"] = f"{CORRUPTIONS[views.corruption].label} at severity {views.severity}"
    facts |= {name: spec.stated(getattr(views, name)) for name, spec in views.specs().items() if name not in facts}
    del facts["severity"]
    facts |= {
        "prompt": prompt_of(run),
        "classes": f"{len(run.class_names) - len(run.recipe.edits.added_names):,} classes",
        "extras": counted(len(run.recipe.extras), "extra image"),
        "edits": ", ".join(run.recipe.edits.in_words()) or "no edits",
    }
    return facts | dict(zip((f"method {name}" for name in focus.method.specs()), focus.method.stated(), strict=True))


def by_own_names(pairs: Mapping[str, str], runs: Sequence[Run]) -> dict[str, str]:
    """With each class spelt as the runs spell it. It may be given as it is printed, without its parenthesis."""
    names = list(dict.fromkeys(name for run in runs for name in run.class_names))
    found: dict[str, str] = {}
    for given, value in pairs.items():
        short = [name for name in names if spoken(name.partition(" (")[0]) == spoken(given)]
        exact = [name for name in short if spoken(name) == spoken(given)]
        found |= dict.fromkeys(exact or short or [names[index_of(given, names)]], value)
    return found


def renamed(run: Run, printed: Mapping[str, str]) -> Run:
    """Classes of one name count as one, so a new name must be no other class's."""
    if not printed:
        return run
    names = [printed.get(name, name) for name in run.class_names]
    owners: dict[str, str] = {}
    for old, new in zip(run.class_names, names, strict=True):
        if spoken(owners.setdefault(spoken(new), old)) != spoken(old):
            raise InputError(f"“{owners[spoken(new)]}” and “{old}” would both be printed as “{new}”.")
    recipe = run.recipe
    if run.has_true_class:
        true_class = names[run.class_index(recipe.compare.true_class)]
        recipe = replace(recipe, compare=replace(recipe.compare, true_class=true_class))
    return replace(run, class_names=tuple(names), recipe=recipe)


def colouring_of(focuses: Sequence[Focus], style: Style) -> Colouring:
    if len(focuses) == 1 and not style.class_colours:
        return Colouring(style.colours)
    return Colouring.shared([(focus.run, _contenders(focus)) for focus in focuses], style.colours, style.class_colours)


def _contenders(focus: Focus) -> list[int]:
    """The answer, and zero-shot's or else the runner-up."""
    ranked = [focus.trace.answer, focus.run.trace(REFERENCE).answer, *top_classes(focus.trace.scores, 2).tolist()]
    return list(dict.fromkeys(ranked))[:2]
