"""image → views → embeddings → traces. A change recomputes only the stages to its right."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from PIL import Image

from tta_core.arguments import checked
from tta_core.audience import NOBODY, READER, Audience
from tta_core.errors import InputError, TTAError
from tta_core.evidence import Evidence
from tta_core.inputs.class_lists import ClassSource, load_classes
from tta_core.inputs.classes import IMAGENET, index_of, spoken
from tta_core.inputs.images import at_working_size, load_image
from tta_core.inputs.limits import MAX_ENSEMBLE_CLASSES, FilePath
from tta_core.methods.built_in import DEFAULT_METHODS
from tta_core.methods.common import Embeddings
from tta_core.methods.roster import Asked
from tta_core.methods.running import solve
from tta_core.methods.traces import Trace
from tta_core.model import class_cache
from tta_core.model.device import Device
from tta_core.model.loading import DEFAULT_MODEL, load_model
from tta_core.progress import OnProgress, Progress
from tta_core.projection import Layouts
from tta_core.run import device_work
from tta_core.run.attachments import coop_prompt, extra_views, prompt_of
from tta_core.run.device_work import Arrived, Job, TimedTraces, Worker, timed_solve
from tta_core.run.growth import can_grow, grown
from tta_core.run.recipe import Given, Recipe
from tta_core.run.record import Provenance, Repeat, Run
from tta_core.run.reuse import Reuse, text_key
from tta_core.run.what_if import with_ghosts

if TYPE_CHECKING:
    from tta_core.model.clip import Model


@dataclass(frozen=True)
class Engine:
    """The models that a run needs, and what does their work."""

    model: "Model"
    helper: "Model | None" = None
    work: Worker = device_work.work
    audience: Audience = NOBODY

    def check(self, recipe: Recipe) -> None:
        if prompt := prompt_of(recipe):
            self.model.check_prompt(prompt)


@checked
def explore(
    image: FilePath | Image.Image,
    *,
    methods: Iterable[Asked] | Asked = DEFAULT_METHODS,
    classes: ClassSource = IMAGENET,
    model: "str | Model" = DEFAULT_MODEL,
    precision: str = "auto",
    device: Device = None,
    coop: FilePath | None = None,
    extra_images: Iterable[FilePath | Image.Image] = (),
    on_progress: OnProgress = lambda progress: None,
    **settings: Given,
) -> Run:
    """Run the methods on a photo, with zero-shot and their other baselines.

    `settings` are named as the flags are: `views`, `seed`, `tnt_steps`. A group can be given whole, as in
    `mta=MTASettings(…)`. A loaded `model` keeps its precision and device.
    """
    recipe = Recipe(classes=load_classes(classes), coop=coop_prompt(coop), extras=extra_views(extra_images))
    return run_recipe(image, *recipe.asking(methods, settings), model, precision, device, on_progress)


def run_recipe(
    image: FilePath | Image.Image,
    recipe: Recipe,
    methods: Iterable[str],
    model: "str | Model" = DEFAULT_MODEL,
    precision: str = "auto",
    device: Device = None,
    on_progress: OnProgress = lambda progress: None,
) -> Run:
    methods, image = check_work(methods, recipe), at_working_size(load_image(image))
    engine = load_engine(model, helper_name(recipe, methods), precision, device, on_progress)
    return last_run(computing(image, recipe, methods, replace(engine, audience=READER)), on_progress)


def last_run(events: Iterable[Progress | Run], on_progress: OnProgress = lambda progress: None) -> Run:
    for event in events:
        if isinstance(event, Progress):
            on_progress(event)
        else:
            run = event
    return run


def helper_name(recipe: Recipe, methods: Iterable[str]) -> str | None:
    return next(filter(None, (recipe.methods[name].helper for name in methods)), None)


def load_engine(
    model: "str | Model", helper: str | None, precision: str, device: Device, on_progress: OnProgress
) -> Engine:
    if isinstance(model, str):
        model = load_model(model, precision=precision, device=device, on_progress=on_progress)
    if helper is None:
        return Engine(model)
    return Engine(
        model, load_model(helper, precision=model.asked_precision, device=model.device, on_progress=on_progress)
    )


def check_methods(methods: Iterable[str], recipe: Recipe) -> tuple[str, ...]:
    """The methods with their baselines. Refuses, before any slow work, what would fail after it."""
    methods = recipe.methods.with_baselines(methods)
    for name in methods:
        recipe.methods[name].check_views(recipe.view_count - len(recipe.edits.left_out_views))
    if recipe.is_ensemble and recipe.classes != IMAGENET and len(recipe.classes) > MAX_ENSEMBLE_CLASSES:
        raise InputError(f"The 80 templates can be used with at most {MAX_ENSEMBLE_CLASSES:,} classes.")
    if recipe.compare.true_class.strip():
        index_of(recipe.compare.true_class, recipe.class_names)
    if added := recipe.edits.added_names:
        uses = Counter(map(spoken, recipe.class_names))
        if repeated := [name for name in added if uses[spoken(name)] > 1]:
            raise InputError(f"“{repeated[0][:60]}” is one of the classes already.")
    return methods


def check_work(methods: Iterable[str], recipe: Recipe) -> tuple[str, ...]:
    """As `check_methods`, before anything is encoded. A stored run that breaks these rules still opens."""
    if "{{}}" in recipe.prompt.template:
        raise InputError("The prompt has {{}}, which would leave braces around each name. Write {} alone.")
    methods = check_methods(methods, recipe)
    if stored := [name for name in methods if not (recipe.methods[name].is_quick or recipe.methods[name].tunes)]:
        raise InputError(f"The method {stored[0]} came with a file, and its code is not here to run it again.")
    return methods


def held_trace(run: Run, name: str, recipe: Recipe) -> Trace | None:
    """The run's trace as it is under another recipe's settings for that method, if that needs no solving."""
    if name not in run.traces:
        return None
    before, now = run.recipe.edits, recipe.edits
    has_other_start = before.start != now.start and run.traces[name].path and not recipe.methods[name].tunes
    if before.left_out != now.left_out or has_other_start:
        return None
    return recipe.methods[name].revised(run.traces[name], run.embeddings, run.recipe.methods[name])


def revised(run: Run, recipe: Recipe, methods: Iterable[str]) -> Run | None:
    """The run under another recipe, without the model; None if that needs new embeddings.

    A trace that needs the encoder is kept while it still holds, and left out once it does not.
    """
    if (run.recipe.views_key, run.recipe.prompts_key) != (recipe.views_key, recipe.prompts_key):
        return None
    order, embeddings = recipe.edits.order(len(run.views)), run.embeddings
    if order != embeddings.order:
        embeddings = replace(embeddings, order=order)
    results: TimedTraces = {}
    for name in recipe.methods.with_baselines([*(name for name in run.traces if name in recipe.methods), *methods]):
        if trace := held_trace(run, name, recipe):
            results[name] = trace, run.seconds.get(name)
        elif recipe.methods[name].is_quick:
            results[name] = timed_solve(recipe.methods[name], embeddings)
    unchanged = {name for name, (trace, _) in results.items() if trace is run.traces.get(name)}

    def again(repeat: Repeat) -> Repeat:
        others = replace(embeddings, views=repeat.view_embeddings)
        answers = {name: answer for name, answer in repeat.answers.items() if name in unchanged}
        quick = [each for each in recipe.methods if each.is_quick and each.name in results.keys() - answers.keys()]
        return replace(repeat, answers=answers | {each.name: solve(each, others).answer for each in quick})

    repeats = tuple(map(again, run.repeats[: recipe.compare.seeds - 1]))
    bare = replace(run, recipe=recipe, embeddings=embeddings, traces={}, seconds={}, outcomes={}, repeats=repeats)
    return with_results(bare, results)


def solved(run: Run, methods: Iterable[str] = DEFAULT_METHODS, recipe: Recipe | None = None) -> Run:
    """As `revised`, for a caller that has no model to fall back on."""
    if result := revised(run, recipe or run.recipe, methods):
        return result
    raise InputError("These settings have not been run yet.")


def at_papers_settings(run: Run, methods: Iterable[str]) -> Run:
    """With those of its costly results that were made at them."""
    return solved(run.papers or run, methods, run.recipe.at_papers_settings())


def computing(
    image: Image.Image, recipe: Recipe, methods: Iterable[str], engine: Engine, earlier: Run | None = None
) -> Iterator[Progress | Run]:
    """Yields the run each time it grows. What still holds of an `earlier` run is not redone."""
    methods = check_work(methods, recipe)
    engine.check(recipe)
    for event in _one_seed(image, recipe, methods, engine, earlier):
        yield event
        if isinstance(event, Run):
            run = event
    for place, seed in enumerate(recipe.seeds[1:]):
        known = run.repeats[place].answers if place < len(run.repeats) else {}
        if missing := [name for name in methods if name not in known]:
            other = recipe.changed({"seed": seed})
            unseen = replace(engine, audience=NOBODY)
            for event in _one_seed(image, other, recipe.methods.with_baselines(missing), unseen, run):
                if isinstance(event, Progress):
                    yield replace(event, stage=f"Seed {place + 2} of {recipe.compare.seeds}. {event.stage}")
                else:
                    answers = {name: trace.answer for name, trace in event.traces.items() if trace.finished}
                    repeat = Repeat(event.embeddings.views, {**known, **answers})
            run = replace(run, repeats=(*run.repeats[:place], repeat, *run.repeats[place + 1 :]))
            yield run


def _one_seed(
    image: Image.Image, recipe: Recipe, methods: tuple[str, ...], engine: Engine, earlier: Run | None
) -> Iterator[Progress | Run]:
    model = engine.model
    known = Reuse(earlier if earlier and earlier.provenance.model == model.name else None, image, recipe)
    run = known.same_map and revised(known.same_map, recipe, methods)
    missing = tuple(name for name in methods if not (run and name in run.traces and run.traces[name].finished))
    if run and not missing:
        yield run
        return

    crops, patches, made = known.crops(model), known.patches, known.provenance(_provenance(model))
    classes = known.class_embeddings(model)
    names, views = recipe.class_names, known.view_embeddings
    has_evidence, so_far = views is None or patches is not None, None

    def begun(embeddings: Embeddings) -> Run:
        layouts = known.same_map.layouts if known.same_map else Layouts(embeddings.views[: known.fitted_count].numpy())
        extras: dict[str, Any] = {"patches": patches, "unmarked_embeddings": known.unmarked_embeddings}
        return Run(image, crops.photo, recipe, made, crops.views, names, embeddings, {}, layouts, **extras)

    audience = engine.audience if can_grow(recipe) else replace(engine.audience, sees_growth=False)
    job = Job(model, engine.helper, recipe, missing, names, crops, views, classes, audience, made.precision)
    for event in engine.work(job):
        if isinstance(event, TTAError):
            raise event
        if isinstance(event, Progress):
            yield event
        elif isinstance(event, Evidence):
            if has_evidence:
                patches = patches.extended(event) if patches else event
        elif isinstance(event, Arrived):
            yield (so_far := grown(begun(event.embeddings), so_far))
        elif isinstance(event, Embeddings):
            if classes is None:
                class_cache.remember(model, text_key(recipe), event.encoded_classes[..., : known.listed_count, :])
            run = run or begun(event)
        else:
            assert run is not None
            run = with_results(run, event)
            yield run


def with_results(run: Run, results: TimedTraces) -> Run:
    traces = {**run.traces, **{name: trace for name, (trace, _) in results.items()}}
    seconds = {**run.seconds, **{name: seconds for name, (_, seconds) in results.items() if seconds is not None}}
    ordered = {each.name: traces[each.name] for each in run.recipe.methods if each.name in traces}
    run = replace(run, traces=ordered, seconds=seconds)
    return with_ghosts(run) if any(run.recipe.methods[name].is_quick for name in results) else run


@cache
def libraries() -> dict[str, str]:
    return {name: version(name) for name in ("torch", "open_clip_torch", "umap-learn", "numpy", "pillow")}


def _provenance(model: "Model") -> Provenance:
    return Provenance(model.name, model.device.type, model.precision, model.resolution, libraries())
