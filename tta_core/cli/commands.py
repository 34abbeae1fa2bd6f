"""What each command does, but for `run`, `figure` and those that publish."""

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
from tta_core.evaluation.datasets_table import column_names, table_of
from tta_core.evaluation.store import EMBEDDINGS
from tta_core.evaluation.team import is_leader
from tta_core.inputs.folders import read_folder
from tta_core.inputs.sources import read_dataset
from tta_core.methods.base import Method
from tta_core.methods.built_in import DEFAULT_METHODS
from tta_core.progress import OnProgress

MODEL_OPTIONS = ("model", "precision", "device")


def asked_methods(options: Namespace) -> list[str | Method]:
    return list(map(method_from, options.method or DEFAULT_METHODS))


def serve(options: Namespace) -> None:
    from tta_core.ui.app import offered, serve

    methods = offered(asked_methods(options), given_settings(options))
    serve(methods=methods, **given(options, ("host", "port", "root_path", "results", *MODEL_OPTIONS)))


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
