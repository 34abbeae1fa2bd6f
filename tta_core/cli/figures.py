"""The `figure` command: its flags, and what it does with saved runs or with an evaluation's folder."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from tta_core.cli.commands import check_destination
from tta_core.cli.flags import add_groups, add_methods, given, given_settings
from tta_core.cli.methods import FORMS, method_from
from tta_core.errors import InputError
from tta_core.evaluation import chart_files
from tta_core.export import FORMATS, default_panel, format_of, save_figure
from tta_core.figures.sheet import SIZES
from tta_core.figures.style import KEYS, STYLE_CHOICES
from tta_core.figures.text import FONTS
from tta_core.figures.theme import PALETTES
from tta_core.methods.built_in import BUILT_IN, DEFAULT_METHODS, STREAMS
from tta_core.panels.options import OPTIONS
from tta_core.panels.registry import PANELS
from tta_core.run.file import load_run
from tta_core.run.pipeline import solved
from tta_core.run.recipe import Recipe
from tta_core.run.record import Run

_OPTIONS = ("projection", "colour", "marks", "names", "zoom")
_OF_RUNS = ("step", "steps", "view", "for_class", "rival", "callouts", "labels", "columns", "joint", *_OPTIONS)


def add_arguments(figure: ArgumentParser, offered: Recipe) -> None:
    figure.add_argument("runs", nargs="+", metavar="RUN|RESULTS", help="run files, or an evaluation's folder")
    suffixes = f"ends in .{', .'.join(FORMATS)}; repeat for several"
    figure.add_argument("-o", "--output", action="append", required=True, type=Path, metavar="OUT", help=suffixes)
    panels = (
        f"{', '.join(PANELS)} (default: an overview; a teaser for several photos; a map for several runs of one). "
        "For results: curve, stream, reliability, classes, time"
    )
    figure.add_argument("--panel", metavar="NAME", help=panels)
    figure.add_argument("--step", type=int, metavar="N", help="a row of the trace (default: the last)")
    figure.add_argument("--steps", type=int, nargs="+", metavar="N", help="the frames of a filmstrip")
    figure.add_argument("--for-class", metavar="NAME", help="the class that the evidence is for (default: the answer)")
    figure.add_argument("--rival", metavar="NAME", help="and the class that it is against")
    figure.add_argument("--view", type=int, metavar="N", help="mark this view")
    figure.add_argument(
        "--callout", type=int, action="append", dest="callouts", metavar="N", help="show this view's crop"
    )
    for name in _OPTIONS:
        figure.add_argument(f"--{name}", choices=OPTIONS[name])
    figure.add_argument("--method", metavar="METHOD", help=f"the one to draw: {FORMS} (default: the run's own)")
    figure.add_argument("--against", metavar="METHOD", help="a second path for the map, or none")

    several = figure.add_argument_group("several runs")
    several.add_argument("--label", action="append", dest="labels", metavar="TEXT", help="repeat for each run")
    several.add_argument("--columns", type=int, metavar="N", help="of the grid (default: as many as fit)")
    several.add_argument("--joint", action=BooleanOptionalAction, help="two runs of one photo on one map, or apart")

    style = figure.add_argument_group("style")
    style.add_argument("--size", choices=SIZES, help="(default: column; double for an overview; slide for a film)")
    for name in ("width", "height"):
        style.add_argument(f"--{name}", metavar="LENGTH", help="exact, in inches, or such as 8.3cm, 83mm or 237pt")
    style.add_argument("--title", metavar="TEXT", help="(default: none, but a slide has a headline)")
    style.add_argument("--font", choices=FONTS, help="serif is like Times (default: sans)")
    style.add_argument("--text-size", metavar="POINTS", help="of the smallest text (default: 7; 15 on a slide)")
    style.add_argument("--theme", choices=OPTIONS["theme"])
    style.add_argument("--palette", metavar="COLOURS", help=f"{', '.join(PALETTES)}, or teal,#e69f00, or CLASS=teal,…")
    style.add_argument(
        "--class-name", action="append", dest="class_names", metavar="OLD=NEW", help="as it is printed; repeatable"
    )
    style.add_argument("--keys", metavar="A,B", help=f"some of {', '.join(KEYS)}, or none (default: all)")

    add_groups(figure, ("compare", "edits", "map"), "the run's own")
    add_methods(figure, [method for method in offered.methods.owners if method.is_quick], "the run's own")


def figure(options: Namespace) -> None:
    if any(Path(path).is_dir() for path in options.runs):
        _of_results(options)
        return
    if options.baseline:
        raise InputError("--baseline is for an evaluation's figure. For a run's, use --against.")
    for path in options.output:
        format_of(path)
        check_destination(path, options.runs)
    stored = list(map(load_run, options.runs))
    runs, methods = zip(*(_solved(run, options) for run in stored), strict=True)
    if any(each != methods[0] for each in methods):
        raise InputError("These runs know that method by different names. Give the name that they all have.")
    choices: dict[str, Any] = methods[0] | given(options, ("size", "theme", *_OF_RUNS, *STYLE_CHOICES))
    choices["class_names"] = "\n".join(options.class_names or ())
    for path in options.output:
        usual = default_panel(runs if methods[0] else stored, format_of(path), choices.get("method"))
        save_figure(runs, path, options.panel or usual.name, **choices)


def _solved(stored: Run, options: Namespace) -> tuple[Run, dict[str, str]]:
    """Under the flags' settings. Also the names that it has for the methods that are asked for."""
    named = {role: method_from(text) for role, text in given(options, ("method", "against")).items()}
    # A built-in method keeps the run's settings, so one that is given with others is a second use of it.
    recipe, names = stored.recipe.asking([*named.values(), *BUILT_IN], given_settings(options))
    methods = dict(zip(named, names, strict=False))
    recipe.methods.with_baselines(x for x in methods.values() if x in recipe.methods or x in STREAMS)  # as in `serve`
    has_own = any(method.name in stored.traces for method in recipe.methods.added)
    wanted = [name for name in methods.values() if name in recipe.methods.quick]
    return solved(stored, wanted if has_own else [*wanted, *DEFAULT_METHODS], recipe), methods


def _of_results(options: Namespace) -> None:
    results, *others = options.runs
    if others:
        raise InputError("Name run files, or one evaluation's folder. For several folders, use `table`.")
    if for_a_run := given(options, (*_OF_RUNS, "class_names", "keys")) | given_settings(options):
        raise InputError(f"The option {next(iter(for_a_run))} is for a run's figure, and not for an evaluation's.")
    choices = given(options, ("method", "size", "theme", *chart_files.STYLE_CHOICES))
    for path in options.output:
        check_destination(path, [Path(results, f"report{path.suffix}")])
        baseline = options.baseline or options.against
        chart_files.save_results_figure(results, path, options.panel, baseline=baseline, **choices)
