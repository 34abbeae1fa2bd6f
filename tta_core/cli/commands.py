"""What each command does, but for `run` and those that publish."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from tta_core.cli.flags import given, given_settings
from tta_core.cli.methods import method_from
from tta_core.errors import InputError
from tta_core.evaluation import evaluate as evaluation
from tta_core.evaluation import tables, training
from tta_core.evaluation.bars import progress_bars
from tta_core.evaluation.chart_files import save_results_figure
from tta_core.evaluation.datasets_table import column_names, table_of
from tta_core.evaluation.store import EMBEDDINGS
from tta_core.evaluation.team import is_leader
from tta_core.export import default_panel, format_of, save_figure
from tta_core.inputs.folders import read_folder
from tta_core.inputs.sources import read_dataset
from tta_core.methods.base import Method
from tta_core.methods.built_in import BUILT_IN, DEFAULT_METHODS, STREAMS
from tta_core.progress import OnProgress
from tta_core.run.file import load_run
from tta_core.run.pipeline import solved

FIGURE_OPTIONS = ("projection", "colour", "marks", "zoom")
MODEL_OPTIONS = ("model", "precision", "device")


def asked_methods(options: Namespace) -> list[str | Method]:
    return list(map(method_from, options.method or DEFAULT_METHODS))


def serve(options: Namespace) -> None:
    from tta_core.ui.app import offered, serve

    methods = offered(asked_methods(options), given_settings(options))
    serve(methods=methods, **given(options, ("host", "port", "root_path", "results", *MODEL_OPTIONS)))


def figure(options: Namespace) -> None:
    if Path(options.run).is_dir():
        _results_figure(options)
        return
    if options.baseline:
        raise InputError("--baseline is for an evaluation's figure. For a run's, use --against.")
    for path in options.output:
        format_of(path)
        check_destination(path, [options.run])
    stored = load_run(options.run)
    named = {role: method_from(text) for role, text in given(options, ("method", "against")).items()}
    # A built-in method keeps the run's settings, so one that is given with others is a second use of it.
    recipe, names = stored.recipe.asking([*named.values(), *BUILT_IN], given_settings(options))
    choices = dict(zip(named, names, strict=False))
    recipe.methods.with_baselines(x for x in choices.values() if x in recipe.methods or x in STREAMS)  # as in `serve`
    has_own = any(method.name in stored.traces for method in recipe.methods.added)
    wanted = [name for name in choices.values() if name in recipe.methods.quick]
    result = solved(stored, wanted if has_own else [*wanted, *DEFAULT_METHODS], recipe)
    choices |= given(options, ("size", "step", "steps", "view", "for_class", "rival", "callouts", *FIGURE_OPTIONS))
    for path in options.output:
        usual = default_panel([result if named else stored], format_of(path), choices.get("method"))
        save_figure(result, path, options.panel or usual.name, **choices)


def _results_figure(options: Namespace) -> None:
    for_a_run = given(options, ("step", "steps", "view", "callouts", *FIGURE_OPTIONS)) | given_settings(options)
    if for_a_run:
        raise InputError(f"The option {next(iter(for_a_run))} is for a run's figure, and not for an evaluation's.")
    choices = given(options, ("method", "size"))
    for path in options.output:
        check_destination(path, [Path(options.run, f"report{path.suffix}")])
        save_results_figure(options.run, path, options.panel, baseline=options.baseline or options.against, **choices)


def evaluate(options: Namespace) -> None:
    if options.folder and not Path(options.folder).exists() and Path(options.out, EMBEDDINGS).exists():
        raise InputError(f"{options.folder} does not exist. Leave it out to use the embeddings in {options.out}.")
    data = read_dataset(options.folder, options.classes) if options.folder else None
    chosen = given(options, ("classes", "coop", "limit", "baseline", "keep_embeddings", *MODEL_OPTIONS))
    chosen |= given_settings(options) | {"methods": asked_methods(options), "vary": _varied(options.vary)}
    if not is_leader():
        with redirect_stdout(sys.stderr):
            evaluation.evaluate(data, options.out, **chosen)
        return
    with progress_bar(data.preview if data else "", logged=True) as report:
        summary = evaluation.evaluate(data, options.out, on_progress=report, **chosen)
    print(json.dumps(summary) if options.json else tables.terminal(summary))


def _varied(flags: Sequence[str]) -> dict[str, list[str]]:
    varied: dict[str, list[str]] = {}
    for flag in flags:
        name, equals, values = flag.partition("=")
        if not equals:
            raise InputError(f"--vary takes a setting and its values, as in views=8,16,32; got {flag!r}.")
        varied.setdefault(name.strip().replace("-", "_"), []).extend(value.strip() for value in values.split(","))
    return varied


def table(options: Namespace) -> None:
    named = [("", text) if Path(text).exists() or "=" not in text else text.split("=", 1) for text in options.results]
    folders = column_names([(name, folder) for name, folder in named])
    for path in options.output:
        check_destination(path, [])
    made = table_of(folders, options.baseline)
    for path in options.output:
        made.save(path)
    print(made.text)


def train_prompt(options: Namespace) -> None:
    check_destination(options.output, [options.folder, options.classes])
    data = read_folder(options.folder, options.classes, "train")
    with progress_bar(data.preview, logged=True) as report:
        chosen = given(options, (*MODEL_OPTIONS, *training.TrainingSettings.specs()))
        scores = training.train_prompt(data, options.output, on_progress=report, **chosen)
    lines = [
        f"{part.replace('_', '-')} images ({each['images']}), {name} prompt: "
        f"loss {each[name]['loss']:.3f}, top-1 {each[name]['top1']:.1f}%"
        for part, each in scores.items()
        for name in ("template", "learnt")
    ]
    print(json.dumps(scores) if options.json else "\n".join(lines))


def check_destination(path: Path, inputs: Sequence[str | Path | None]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if path.exists() and any(each and Path(each).exists() and path.samefile(each) for each in inputs):
        raise InputError(f"Saving to {path} would overwrite an input. Choose another name.")


@contextmanager
def progress_bar(opening: str, *, logged: bool = False) -> Iterator[OnProgress]:
    with progress_bars(opening, logged=logged) as report, redirect_stdout(sys.stderr):
        yield report  # standard output is for the result alone
