"""Runs methods on every image of a data set, and adds their rows to a folder of results."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.evaluation.answering import Task, answering, places_left, tasks_of
from tta_core.evaluation.bars import in_notebook, progress_bars
from tta_core.evaluation.beginning import begin
from tta_core.evaluation.encoders import OWN_EMBEDDINGS, Encoders
from tta_core.evaluation.folder import MANIFEST, ResultsFolder, holding
from tta_core.evaluation.listing import Listing, remembered, sampled
from tta_core.evaluation.plan import Plan, Vary, asked_recipe, plan_of
from tta_core.evaluation.report_files import ShownReport, write_report
from tta_core.evaluation.store import Store, digest
from tta_core.evaluation.streaming import run_streams
from tta_core.evaluation.team import Team
from tta_core.inputs.class_lists import ClassSource
from tta_core.inputs.datasets import Dataset
from tta_core.inputs.limits import FilePath
from tta_core.inputs.own_embeddings import LabelledEmbeddings
from tta_core.inputs.sources import DataSource, read_dataset
from tta_core.methods.built_in import DEFAULT_METHODS
from tta_core.methods.roster import Asked
from tta_core.model.device import Device
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.progress import OnProgress, Progress
from tta_core.run.pipeline import helper_name
from tta_core.run.recipe import Given
from tta_core.views import ViewSettings

if TYPE_CHECKING:
    from tta_core.model.clip import Model


@checked
def evaluate(
    folder: DataSource | None,
    out: FilePath,
    *,
    methods: Iterable[Asked] | Asked = DEFAULT_METHODS,
    classes: ClassSource | None = None,
    model: "str | Model | None" = None,
    precision: str = "auto",
    device: Device = None,
    coop: FilePath | None = None,
    limit: int | None = None,
    vary: Vary | None = None,
    baseline: str | None = None,
    keep_embeddings: bool = True,
    alone: bool = False,
    on_progress: OnProgress | None = None,
    **settings: Given,
) -> ShownReport:
    """Compute what `out` lacks of these rows, and return the report on all its rows. `settings` are `explore`'s.

    With no `folder`, it takes the last call's images, from their stored embeddings. Under `torchrun`, the processes
    share the work, unless each is told to work `alone`.
    """
    team, out = Team() if alone else Team.joined(), Path(out)
    with ExitStack() as stack:
        if on_progress is None:
            on_progress = stack.enter_context(progress_bars()) if in_notebook() else lambda progress: None
        with team.stage():
            if folder is None:
                data, model, settings = _as_last_time(out, classes, model, settings)
            else:
                data = read_dataset(folder, classes, on_progress)
            recipe, asked = asked_recipe(data, methods, coop, settings)
            data = sampled(data, limit, recipe.views.seed)
            listing = Listing.of(data)
            plan = plan_of(data, listing, recipe, asked, vary or {})
            streams = [row.label for row in plan.rows if row.streams]
            if streams and not (keep_embeddings or isinstance(data, LabelledEmbeddings)):
                raise InputError(f"{streams[0]} runs over the stored embeddings. Leave out --no-keep-embeddings.")
            models = model or DEFAULT_MODEL, helper_name(recipe, plan.methods), precision, team.device(device)
            encoders = Encoders(data, Store(out), keep_embeddings, *models, on_progress)
        if len(set(team.gathered(digest([(row.listing, row.method, row.settings) for row in plan.rows])))) > 1:
            raise InputError("The processes were given different evaluations. To run one each, pass alone=True.")

        begun = None
        with team.stage():
            if team.leads:
                results, tasks = begin(stack.enter_context(holding(out)), plan, listing, encoders, baseline)
                begun = results.manifest, encoders.made_with, [task.lacking for task in tasks]
        begun = team.gathered(begun)[0]
        with team.stage():
            if not team.leads:
                results, tasks = _follow(plan, encoders, *begun)
        with team.stage():
            _answer(team, results, tasks, encoders)
        report = None
        with team.stage():
            if team.leads:
                results.join_parts()
                run_streams(tasks, results, encoders)
                report = write_report(results, plan.notes)
        return team.gathered(report)[0]


def _as_last_time(
    out: Path, classes: ClassSource | None, model: "str | Model | None", settings: Mapping[str, Given]
) -> tuple[Dataset, "str | Model", dict[str, Given]]:
    """The last call's images and model, and the settings that chose their views."""
    if not (out / MANIFEST).exists():
        raise InputError(f"Name the images to evaluate: {out} has no stored embeddings.")
    earlier = ResultsFolder.open(out)
    if earlier.version == 1 or earlier.settings["model"] == OWN_EMBEDDINGS["model"]:
        raise InputError(f"{out} has no stored embeddings. Name its folder too: it was {earlier.manifest['root']}.")
    listing = earlier.listing(next(row.listing for row in earlier.rows if row.is_latest))
    data = remembered(listing, earlier.manifest["root"], earlier.manifest["layout"], earlier.unreadable(), classes)
    before = {name: earlier.settings[name] for name in {*ViewSettings.specs(), "seeds"} & earlier.settings.keys()}
    if counts := earlier.manifest["varied"].get("views"):
        before["views"] = max(counts)
    return data, model or earlier.settings["model"], before | dict(settings)


def _follow(
    plan: Plan, encoders: Encoders, manifest: dict[str, Any], made_with: dict[str, Any], lacking: list[dict[str, Any]]
) -> tuple[ResultsFolder, list[Task]]:
    """What the leader began. A user's method cannot always be pickled, so each process makes its own tasks."""
    out = encoders.store.folder
    if not (out / MANIFEST).exists() or (results := ResultsFolder.open(out)).manifest != manifest:
        raise InputError(f"{out} is not the same folder for every process. Put --out on a disk that they share.")
    encoders.made_with = made_with
    tasks = tasks_of([row for row in results.rows if row.is_latest], plan.recipes, len(encoders.data.images))
    return results, [replace(task, lacking=each) for task, each in zip(tasks, lacking, strict=True)]


def _answer(team: Team, results: ResultsFolder, tasks: Sequence[Task], encoders: Encoders) -> None:
    left, total = places_left(tasks), len(encoders.data.images)
    for number, records in enumerate(answering(tasks, team.part(left), encoders)):
        encoders.on_progress(Progress("Evaluating", total - len(left) + number * team.size, total))
        for record in records:
            results.append(record, team.rank)
