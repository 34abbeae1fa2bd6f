"""What each command does."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from tqdm import tqdm

from tta_core.cli.flags import given, given_settings
from tta_core.errors import InputError
from tta_core.evaluation import evaluate as evaluation
from tta_core.evaluation import tables, training
from tta_core.export import default_panel, format_of, save_figure
from tta_core.inputs.class_lists import load_classes
from tta_core.inputs.classes import IMAGENET, preview
from tta_core.inputs.folders import read_folder
from tta_core.methods import METHODS
from tta_core.progress import Progress
from tta_core.run.attachments import coop_prompt, extra_views, unusual_inputs
from tta_core.run.file import load_run, save_run
from tta_core.run.from_embeddings import explore_npz
from tta_core.run.pipeline import DEFAULT_METHODS, Report, run_recipe, solved
from tta_core.run.recipe import Recipe
from tta_core.run.record import Run
from tta_core.ui.deploy import deploy as upload

FIGURE_OPTIONS = ("projection", "colour", "marks", "zoom")
_MODEL = ("model", "precision", "device")


def serve(options: Namespace) -> None:
    from tta_core.ui.app import serve

    serve(**given(options, ("host", "port", "root_path", "results", *_MODEL)))


def run(options: Namespace) -> None:
    methods, settings = options.method or DEFAULT_METHODS, given_settings(options)
    if options.save:
        _check_destination(options.save, [options.image, options.classes, options.coop, *options.extra])
    classes = load_classes(options.classes or IMAGENET)
    with _progress_bar(preview(classes) if options.classes else "") as report:
        if options.image.lower().endswith(".npz"):
            result = explore_npz(options.image, Recipe.from_flat(settings, classes), methods)
        else:
            attached = {"coop": coop_prompt(options.coop), "extras": extra_views(options.extra)}
            recipe = Recipe.from_flat(settings, classes, **attached)
            result = run_recipe(options.image, recipe, methods, on_progress=report, **given(options, _MODEL))
        if options.save:
            report(Progress("Fitting UMAP (most of a minute, the first time)"))
            save_run(result, options.save)
    print(json.dumps(result.summary()) if options.json else _table(result))


def figure(options: Namespace) -> None:
    for path in options.output:
        format_of(path)
        _check_destination(path, [options.run])
    stored = load_run(options.run)
    result = solved(stored, recipe=stored.recipe.changed(given_settings(options)))
    choices = given(options, ("size", "step", "steps", "view", "callouts", *FIGURE_OPTIONS))
    for path in options.output:
        save_figure(result, path, options.panel or default_panel(stored, format_of(path)), **choices)


def evaluate(options: Namespace) -> None:
    data = read_folder(options.folder, options.classes)
    chosen = given(options, ("coop", "limit", *_MODEL)) | given_settings(options)
    with _progress_bar(data.preview, logged=True) as report:
        summary = evaluation.evaluate(
            data, options.out, methods=options.method or DEFAULT_METHODS, on_progress=report, **chosen
        )
    print(json.dumps(summary) if options.json else tables.terminal(summary))


def train_prompt(options: Namespace) -> None:
    _check_destination(options.output, [options.folder, options.classes])
    data = read_folder(options.folder, options.classes, "train")
    with _progress_bar(data.preview, logged=True) as report:
        chosen = given(options, (*_MODEL, *training.TrainingSettings.specs()))
        scores = training.train_prompt(data, options.output, on_progress=report, **chosen)
    lines = [
        f"{part.replace('_', '-')} images ({each['images']}), {name} prompt: "
        f"loss {each[name]['loss']:.3f}, top-1 {each[name]['top1']:.1f}%"
        for part, each in scores.items()
        for name in ("template", "learnt")
    ]
    print(json.dumps(scores) if options.json else "\n".join(lines))


def deploy(options: Namespace) -> None:
    print(upload(options.space, options.hardware, private=options.private))


def _check_destination(path: Path, inputs: Sequence[str | None]) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if path.exists() and any(each and Path(each).exists() and path.samefile(each) for each in inputs):
        raise InputError(f"Saving to {path} would overwrite an input. Choose another name.")


@contextmanager
def _progress_bar(opening: str, *, logged: bool = False) -> Iterator[Report]:
    """One bar for each stage, with the time left. Off a terminal, only long jobs show it, and seldom.

    The `opening` comes with the first report: after the input has passed its checks, and before the slow work.
    """
    bars: dict[str, tqdm] = {}

    def report(progress: Progress) -> None:
        nonlocal opening
        if opening:
            print(opening, file=sys.stderr, flush=True)
            opening = ""
        stage = progress.stage.partition(",")[0]
        if stage not in bars:
            close()
            style = {
                "mininterval": 0.1 if sys.stderr.isatty() else 30,
                "bar_format": None if progress.total else "{desc}",
            }
            quiet = None if not (logged and progress.total) else False
            bars[stage] = tqdm(
                desc=stage, total=progress.total, initial=progress.done, disable=quiet, leave=False, **style
            )
        bars[stage].update(progress.done - bars[stage].n)

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    try:
        with redirect_stdout(sys.stderr):  # standard output is for the result alone
            yield report
    finally:
        close()


def _rank(rank: int | None) -> str:
    return "true class has no votes" if rank is None else f"true class ranks {rank}"


def _table(run: Run) -> str:
    made = run.provenance
    lines = [
        f"{made.model} on {made.device} in {made.precision}, {len(run.views)} views, {len(run.class_names):,} classes"
    ]
    if inputs := unusual_inputs(run.recipe):
        lines[0] += f", with {' and '.join(inputs)}"
    for name, result in run.summary()["results"].items():
        steps = f", {result['steps']} step{'s' * (result['steps'] != 1)}" if "steps" in result else ""
        notes = [_rank(result["true_class_rank"])] if "true_class_rank" in result else []
        if answers := result.get("answers_over_seeds"):
            notes.append(f"the same on {answers.count(answers[0])} of {len(answers)} seeds")
        rows = [(METHODS[name].label + steps, result["top"], notes)]
        if "control" in result:
            rows.append((f"{METHODS[name].label} without noise", result["control"]["top"], []))
        for label, top, remarks in rows:
            best = ", ".join(
                f"{each['name']} {each['score']:.1%}" for each in top[:3] if each["score"] >= 5e-4 or each is top[0]
            )
            lines.append("; ".join([f"{label:<21} {result['score']:<12} {best}", *remarks]))
    return "\n".join(lines)
