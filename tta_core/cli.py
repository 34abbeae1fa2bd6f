"""The command line: `tta-explorer` serves the page, and `tta-explorer run` classifies a photo."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from tqdm import tqdm

from tta_core.errors import InputError, TTAError
from tta_core.export import FORMATS, default_panel, format_of, save_figure
from tta_core.figures.panels import OPTIONS
from tta_core.figures.still import FIGURES, SIZES
from tta_core.inputs.classes import IMAGENET, load_classes
from tta_core.methods import METHODS
from tta_core.model.device import PRECISIONS
from tta_core.model.loading import DEFAULT_MODEL, OPENAI_MODELS
from tta_core.progress import Progress
from tta_core.run.file import SUFFIX, load_run, save_run
from tta_core.run.from_embeddings import explore_npz
from tta_core.run.pipeline import DEFAULT_METHODS, run_recipe, solved
from tta_core.run.recipe import GROUPS, SPECS, Recipe, flat_name
from tta_core.run.record import Run

_FIGURE_OPTIONS = ("projection", "colour", "marks", "zoom")


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except TTAError as error:
        print(f"tta-explorer: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tta-explorer", description="Watch CLIP adapt to a photo at test time.")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="(default: the first free port from 7860)")
    parser.set_defaults(command=_serve)
    commands = parser.add_subparsers(title="commands", description="With no command, it serves the page.")

    run = commands.add_parser("run", help="classify one photo")
    run.set_defaults(command=_run)
    run.add_argument("image", metavar="IMAGE", help="a photo, or an .npz of your own embeddings")
    run.add_argument("--method", action="append", choices=METHODS, help="repeat for several (default: mta)")
    run.add_argument("--classes", default=IMAGENET, metavar="imagenet|FILE", help="a .txt, .csv or .json list")
    run.add_argument("--save", type=Path, metavar="RUN", help=f"write the run to this file, such as photo{SUFFIX}")
    run.add_argument("--json", action="store_true", help="print only JSON")
    for each in (parser, run):
        models = f"{', '.join(OPENAI_MODELS)} or ARCH:PRETRAINED (default: {DEFAULT_MODEL})"
        each.add_argument("--model", default=argparse.SUPPRESS, metavar="NAME", help=models)
        precisions = "auto uses 16 bits where the device is fast at them"
        each.add_argument("--precision", default=argparse.SUPPRESS, choices=PRECISIONS, help=precisions)
    parser.set_defaults(model=DEFAULT_MODEL, precision="auto")
    _add_settings(run)

    figure = commands.add_parser("figure", help="export a figure, an animation, a page or numbers from a saved run")
    figure.set_defaults(command=_figure)
    figure.add_argument("run", metavar="RUN")
    figure.add_argument(
        "-o",
        "--output",
        action="append",
        required=True,
        type=Path,
        metavar="OUT",
        help=f"ends in .{', .'.join(FORMATS)}; repeat for several",
    )
    figure.add_argument(
        "--panel", choices=FIGURES, metavar="NAME", help=f"{', '.join(FIGURES)} (default: the overview)"
    )
    figure.add_argument(
        "--size", choices=SIZES, help="(default: double for an overview, slide for an animation, else column)"
    )
    figure.add_argument("--step", type=int, metavar="N", help="a row of the trace (default: the last)")
    figure.add_argument("--steps", type=int, nargs="+", metavar="N", help="the frames of a filmstrip")
    figure.add_argument("--view", type=int, metavar="N", help="mark this view")
    figure.add_argument(
        "--callout",
        type=int,
        action="append",
        dest="callouts",
        metavar="N",
        help="show this view's crop beside the map",
    )
    for name in _FIGURE_OPTIONS:
        figure.add_argument(f"--{name}", choices=OPTIONS[name])
    _add_settings(figure, ("map", "mta"), "the run's own")
    return parser


def _add_settings(parser: argparse.ArgumentParser, groups: Iterable[str] = GROUPS, default: str = "") -> None:
    for group in groups:
        kind = GROUPS[group]
        flags = parser.add_argument_group(f"{group} settings")
        if kind.PRESETS:
            flags.add_argument(f"--{group}-preset", choices=kind.PRESETS, help=f"(default: {next(iter(kind.PRESETS))})")
        for name, spec in kind.specs().items():
            flags.add_argument(
                "--" + flat_name(group, name).replace("_", "-"),
                choices=spec.choices,
                metavar=None if spec.choices else spec.symbol or ("N" if spec.limits else "TEXT"),
                help=f"{spec.help} (default: {default or spec.show(spec.default)})",
            )


def _recipe(options: argparse.Namespace) -> Recipe:
    given = {name: value for name, value in vars(options).items() if value is not None}
    preset = {
        flat_name(group, name): value
        for group, kind in GROUPS.items()
        for name, value in kind.PRESETS.get(given.get(f"{group}_preset", ""), {}).items()
    }
    return Recipe.from_flat(
        preset | {name: given[name] for name in SPECS.keys() & given}, load_classes(options.classes)
    )


def _serve(options: argparse.Namespace) -> None:
    from tta_core.ui.app import serve

    serve(host=options.host, port=options.port, model=options.model, precision=options.precision)


def _run(options: argparse.Namespace) -> None:
    recipe = _recipe(options)
    if options.save:
        _check_destination(options.save, [options.image, options.classes])
    with _progress_bar() as report, redirect_stdout(sys.stderr):
        methods = options.method or DEFAULT_METHODS
        if options.image.lower().endswith(".npz"):
            run = explore_npz(options.image, recipe, methods)
        else:
            run = run_recipe(options.image, recipe, methods, options.model, options.precision, report)
        if options.save:
            report(Progress("Fitting UMAP (most of a minute, the first time)"))
            save_run(run, options.save)
    print(json.dumps(run.summary()) if options.json else _table(run))


def _figure(options: argparse.Namespace) -> None:
    for path in options.output:
        format_of(path)
        _check_destination(path, [options.run])
    given = {name: value for name, value in vars(options).items() if value is not None}
    stored = load_run(options.run)
    recipe = Recipe.from_flat(
        stored.recipe.flat() | {name: given[name] for name in SPECS.keys() & given}, stored.recipe.classes
    )
    run = solved(stored, recipe=recipe)
    choices = {
        name: given[name] for name in ("size", "step", "steps", "view", "callouts", *_FIGURE_OPTIONS) if name in given
    }
    for path in options.output:
        save_figure(run, path, options.panel or default_panel(stored, format_of(path)), **choices)


def _check_destination(path: Path, inputs: Sequence[str]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if path.exists() and any(Path(each).exists() and path.samefile(each) for each in inputs):
        raise InputError(f"Saving to {path} would overwrite an input. Choose another name.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Drawn only on a terminal."""
    with tqdm(disable=None, leave=False, bar_format="{desc}") as bar:

        def report(progress: Progress) -> None:
            bar.set_description_str(f"{progress.stage} {progress.done}/{progress.total}".removesuffix(" 0/0"))

        yield report


def _table(run: Run) -> str:
    rows = []
    for name, result in run.summary()["results"].items():
        method = METHODS[name]
        steps = f", {result['steps']} step{'s' * (result['steps'] != 1)}" if "steps" in result else ""
        rows.append((method.label + steps, method.score, result["top"]))
        if "control" in result:
            rows.append((f"{method.label} without noise", method.score, result["control"]["top"]))
    made = run.provenance
    lines = [
        f"{made.model} on {made.device} in {made.precision}, {len(run.views)} views, {len(run.class_names):,} classes"
    ]
    for label, score, top in rows:
        answers = ", ".join(f"{each['name']} {each['score']:.1%}" for each in top[:3] if each["score"] > 0)
        lines.append(f"{label:<21} {score:<12} {answers}")
    return "\n".join(lines)
