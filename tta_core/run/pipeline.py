"""image → views → embeddings → traces. A change recomputes only the stages to its right."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from PIL import Image

from tta_core.corruptions import corrupt
from tta_core.errors import InputError
from tta_core.inputs.classes import IMAGENET, class_names, load_classes, prompts
from tta_core.inputs.images import at_working_size, load_image
from tta_core.inputs.limits import FilePath
from tta_core.methods import METHODS, with_baselines
from tta_core.methods.common import Embeddings, Trace
from tta_core.methods.mta import MTASettings
from tta_core.methods.tnt import TNTSettings
from tta_core.model import class_cache
from tta_core.model.loading import DEFAULT_MODEL, load_model
from tta_core.progress import Progress
from tta_core.projection import Layouts, MapSettings
from tta_core.run.device_work import Job, work
from tta_core.run.recipe import PromptSettings, Recipe
from tta_core.run.record import Provenance, Run
from tta_core.views import ViewSettings, draw_views, render_views

if TYPE_CHECKING:
    from tta_core.model.clip import Model

DEFAULT_METHODS = ("mta",)


def explore(
    image: FilePath | Image.Image,
    *,
    methods: Iterable[str] = DEFAULT_METHODS,
    classes: FilePath | Iterable[str] = IMAGENET,
    template: str = PromptSettings.template,
    model: "str | Model" = DEFAULT_MODEL,
    precision: str = "auto",
    views: int = ViewSettings.views,
    seed: int = ViewSettings.seed,
    corruption: str = ViewSettings.corruption,
    severity: int = ViewSettings.severity,
    mta: MTASettings | None = None,
    tnt: TNTSettings | None = None,
    map: MapSettings | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Run:
    """Run the methods on a photo, with zero-shot and their other baselines. `precision` applies to a model's name."""
    recipe = Recipe(
        classes=load_classes(classes),
        views=ViewSettings(views=views, seed=seed, corruption=corruption, severity=severity),
        prompt=PromptSettings(template=template),
        map=map or MapSettings(),
        mta=mta or MTASettings(),
        tnt=tnt or TNTSettings(),
    )
    return run_recipe(image, recipe, methods, model, precision, on_progress)


def run_recipe(
    image: FilePath | Image.Image,
    recipe: Recipe,
    methods: Iterable[str],
    model: "str | Model" = DEFAULT_MODEL,
    precision: str = "auto",
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Run:
    methods, image = check_methods(methods, recipe), at_working_size(load_image(image))
    if isinstance(model, str):
        model = load_model(model, precision=precision, on_progress=on_progress)
    for event in computing(image, recipe, methods, model):
        if isinstance(event, Progress):
            on_progress(event)
        else:
            run = event
    return run


def check_methods(methods: Iterable[str], recipe: Recipe) -> tuple[str, ...]:
    """The methods with their baselines. Refuses, before any slow work, what would fail after it."""
    methods = with_baselines(methods)
    if "tnt" in methods:
        recipe.tnt.check_views(recipe.views.views)
    return methods


def revised(run: Run, recipe: Recipe, methods: Iterable[str]) -> Run | None:
    """The run under another recipe, without the model; None if that needs new embeddings.

    A trace that needs the encoder is kept while it still holds, and left out once it does not.
    """
    if not (_same_views(run.recipe, recipe) and _same_prompts(run.recipe, recipe)):
        return None
    traces: dict[str, Trace] = {}
    for name in with_baselines([*run.traces, *methods]):
        method, trace = METHODS[name], run.traces.get(name)
        before, now = run.recipe.settings_of(name), recipe.settings_of(name)
        if trace and before == now:
            traces[name] = trace
        elif method.solve:
            traces[name] = method.solve(run.embeddings, *now)
        elif (
            trace and trace.finished and method.revise and (kept := method.revise(trace, run.embeddings, *before, *now))
        ):
            traces[name] = kept
    return replace(run, recipe=recipe, traces=traces)


def solved(run: Run, methods: Iterable[str] = DEFAULT_METHODS, recipe: Recipe | None = None) -> Run:
    """As `revised`, for a caller that has no model to fall back on."""
    if result := revised(run, recipe or run.recipe, methods):
        return result
    raise InputError("These settings have not been run yet.")


def computing(
    image: Image.Image, recipe: Recipe, methods: Iterable[str], model: "Model", earlier: Run | None = None
) -> Iterator[Progress | Run]:
    """Yields the run each time it grows. What still holds of an `earlier` run on the same image is not redone."""
    methods = check_methods(methods, recipe)
    if earlier and (earlier.image is not image or earlier.provenance.model != model.name):
        earlier = None
    run = earlier and revised(earlier, recipe, methods)
    same_views = earlier if earlier and _same_views(earlier.recipe, recipe) else None
    missing = tuple(name for name in methods if not (run and name in run.traces and run.traces[name].finished))

    settings = recipe.views
    photo = same_views.photo if same_views else corrupt(image, settings.corruption, settings.severity, settings.seed)
    views = same_views.views if same_views else draw_views(photo.size, settings)
    names = class_names(recipe.classes)
    texts = prompts(names, recipe.prompt.template)
    needs_pixels = not same_views or any(METHODS[name].tune for name in missing)
    job = Job(
        recipe=recipe,
        methods=missing,
        pixels=render_views(photo, views, model.resolution) if needs_pixels else None,
        prompts=texts,
        view_embeddings=same_views.embeddings.views if same_views else None,
        class_embeddings=run.embeddings.classes if run else class_cache.recall(model, texts),
    )
    for event in work(model, job):
        if isinstance(event, Progress):
            yield event
        elif isinstance(event, Embeddings):
            if job.class_embeddings is None:
                class_cache.remember(model, texts, event.classes)
            provenance = same_views.provenance if same_views else _provenance(model)
            layouts = same_views.layouts if same_views else Layouts(event.views.numpy())
            run = run or Run(image, photo, recipe, provenance, views, names, event, {}, layouts)
        else:
            assert run is not None
            run = replace(run, traces={**run.traces, **event})
            yield run


def _same_views(before: Recipe, now: Recipe) -> bool:
    if before.views.corruption == "none":  # then the severity does nothing
        return replace(before.views, severity=now.views.severity) == now.views
    return before.views == now.views


def _same_prompts(before: Recipe, now: Recipe) -> bool:
    return (before.classes, before.prompt) == (now.classes, now.prompt)


@cache
def libraries() -> dict[str, str]:
    return {name: version(name) for name in ("torch", "open_clip_torch", "umap-learn", "numpy", "pillow")}


def _provenance(model: "Model") -> Provenance:
    return Provenance(model.name, model.device.type, model.precision, model.resolution, libraries())
