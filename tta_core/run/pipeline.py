"""image → views → embeddings → traces. A change recomputes only the stages to its right."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from PIL import Image

from tta_core.corruptions import corrupt
from tta_core.errors import InputError, TTAError
from tta_core.inputs.class_lists import ClassSource, load_classes
from tta_core.inputs.classes import IMAGENET, class_names, index_of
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
from tta_core.run.crops import Crops
from tta_core.run.device_work import Job, TimedTraces, Worker, timed_solve
from tta_core.run.recipe import Given, Recipe
from tta_core.run.record import Provenance, Repeat, Run
from tta_core.views import draw_views

if TYPE_CHECKING:
    from tta_core.model.clip import Model


@dataclass(frozen=True)
class Engine:
    """The models that a run needs, and what does their work."""

    model: "Model"
    helper: "Model | None" = None
    work: Worker = device_work.work

    def check(self, recipe: Recipe) -> None:
        if prompt := prompt_of(recipe):
            self.model.check_prompt(prompt)


def explore(
    image: FilePath | Image.Image,
    *,
    methods: Iterable[Asked] = DEFAULT_METHODS,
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
    return last_run(computing(image, recipe, methods, engine), on_progress)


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
        recipe.methods[name].check_views(recipe.view_count)
    if recipe.is_ensemble and recipe.classes != IMAGENET and len(recipe.classes) > MAX_ENSEMBLE_CLASSES:
        raise InputError(f"The 80 templates can be used with at most {MAX_ENSEMBLE_CLASSES:,} classes.")
    if recipe.compare.true_class.strip():
        index_of(recipe.compare.true_class, class_names(recipe.classes))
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
    return recipe.methods[name].revised(run.traces[name], run.embeddings, run.recipe.methods[name])


def revised(run: Run, recipe: Recipe, methods: Iterable[str]) -> Run | None:
    """The run under another recipe, without the model; None if that needs new embeddings.

    A trace that needs the encoder is kept while it still holds, and left out once it does not.
    """
    if (run.recipe.views_key, run.recipe.prompts_key) != (recipe.views_key, recipe.prompts_key):
        return None
    results: TimedTraces = {}
    for name in recipe.methods.with_baselines([*(name for name in run.traces if name in recipe.methods), *methods]):
        if trace := held_trace(run, name, recipe):
            results[name] = trace, run.seconds.get(name)
        elif recipe.methods[name].is_quick:
            results[name] = timed_solve(recipe.methods[name], run.embeddings)
    unchanged = {name for name, (trace, _) in results.items() if trace is run.traces.get(name)}

    def again(repeat: Repeat) -> Repeat:
        embeddings = replace(run.embeddings, views=repeat.view_embeddings)
        answers = {name: answer for name, answer in repeat.answers.items() if name in unchanged}
        quick = [each for each in recipe.methods if each.is_quick and each.name in results.keys() - answers.keys()]
        return replace(repeat, answers=answers | {each.name: solve(each, embeddings).answer for each in quick})

    repeats = tuple(map(again, run.repeats[: recipe.compare.seeds - 1]))
    return with_results(replace(run, recipe=recipe, traces={}, seconds={}, repeats=repeats), results)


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
            for event in _one_seed(image, other, recipe.methods.with_baselines(missing), engine, run):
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
    if earlier and earlier.provenance.model != model.name:
        earlier = None
    same_views = (
        earlier if earlier and earlier.image is image and earlier.recipe.views_key == recipe.views_key else None
    )
    same_prompts = earlier if earlier and earlier.recipe.prompts_key == recipe.prompts_key else None
    run = same_views and revised(same_views, recipe, methods)
    missing = tuple(name for name in methods if not (run and name in run.traces and run.traces[name].finished))
    if run and not missing:
        yield run
        return

    settings, names = recipe.views, class_names(recipe.classes)
    photo = same_views.photo if same_views else corrupt(image, settings.corruption, settings.severity, settings.seed)
    views = (
        same_views.views if same_views else draw_views(photo.size, settings, len(recipe.extras), model.preprocessing)
    )
    crops = Crops(photo, recipe, views, model.resolution)
    known_classes = (
        same_prompts.embeddings.encoded_classes if same_prompts else class_cache.recall(model, text_key(recipe))
    )
    known_views = same_views.embeddings.views if same_views else None
    for event in engine.work(Job(model, engine.helper, recipe, missing, names, crops, known_views, known_classes)):
        if isinstance(event, TTAError):
            raise event
        if isinstance(event, Progress):
            yield event
        elif isinstance(event, Embeddings):
            if known_classes is None:
                class_cache.remember(model, text_key(recipe), event.encoded_classes)
            provenance = same_views.provenance if same_views else _provenance(model)
            layouts = same_views.layouts if same_views else Layouts(event.views.numpy())
            run = run or Run(image, photo, recipe, provenance, views, names, event, {}, layouts)
        else:
            assert run is not None
            run = with_results(run, event)
            yield run


def text_key(recipe: Recipe) -> list[str]:
    """All that the class embeddings depend on, beside the model."""
    return [repr((recipe.prompt, recipe.coop)), *class_names(recipe.classes)]


def with_results(run: Run, results: TimedTraces) -> Run:
    traces = {**run.traces, **{name: trace for name, (trace, _) in results.items()}}
    seconds = {**run.seconds, **{name: seconds for name, (_, seconds) in results.items() if seconds is not None}}
    return replace(
        run,
        traces={each.name: traces[each.name] for each in run.recipe.methods if each.name in traces},
        seconds=seconds,
    )


@cache
def libraries() -> dict[str, str]:
    return {name: version(name) for name in ("torch", "open_clip_torch", "umap-learn", "numpy", "pillow")}


def _provenance(model: "Model") -> Provenance:
    return Provenance(model.name, model.device.type, model.precision, model.resolution, libraries())
