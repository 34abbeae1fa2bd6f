"""A run from a user's own embeddings, with no image and no model."""

import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from torch import Tensor

from tta_core.arguments import checked
from tta_core.edits import Edits
from tta_core.errors import InputError, TTAError
from tta_core.inputs.class_lists import exact_names, load_classes
from tta_core.inputs.classes import as_classes
from tta_core.inputs.classes import class_names as names_of
from tta_core.inputs.limits import MAX_RUN_BYTES, FilePath, read_file, too_large
from tta_core.methods.built_in import DEFAULT_METHOD, DEFAULT_METHODS
from tta_core.methods.common import Embeddings, checked_embeddings
from tta_core.methods.roster import NO_METHOD, Asked
from tta_core.plane import CLASS_NAMES, SCENES, lifted
from tta_core.projection import Layouts
from tta_core.run.pipeline import check_methods, libraries, solved
from tta_core.run.recipe import Given, PathSettings, Recipe
from tta_core.run.record import Provenance, Run
from tta_core.views import MAX_VIEWS, View, ViewSettings


@checked
def explore_embeddings(
    view_embeddings: Tensor | ArrayLike,
    class_embeddings: Tensor | ArrayLike,
    *,
    class_names: Iterable[str] | None = None,
    logit_scale: float = 100.0,
    methods: Iterable[Asked] | Asked = DEFAULT_METHODS,
    **settings: Given,
) -> Run:
    """Row 0 of the views is the original. The run can be plotted and saved like any other, less its pictures.

    `settings` are the methods' and the map's, as `explore` takes them.
    """
    recipe, names = Recipe(views=ViewSettings(views=MAX_VIEWS)).asking(methods, settings)
    if recipe != _applicable(recipe, recipe.views.views) or "views" in settings:
        raise InputError(
            "With embeddings alone, only the methods' and the map's settings, `left_out` and `start` apply."
        )
    return _run_of(view_embeddings, class_embeddings, class_names, logit_scale, recipe, names)


def _applicable(asked: Recipe, count: int) -> Recipe:
    edits = Edits(left_out=asked.edits.left_out, start=asked.edits.start)
    return Recipe(views=ViewSettings(views=count), edits=edits, paths=asked.paths, map=asked.map, methods=asked.methods)


@checked
def playground(scene: str = "hill", *, methods: Iterable[Asked] | Asked = DEFAULT_METHODS, **settings: Given) -> Run:
    """A run on points in a plane: one of the scenes, or your own `playground_points` and `playground_classes`."""
    return playground_run(*Recipe().asking(methods, {"playground_scene": scene} | settings))


def playground_run(asked: Recipe, methods: Iterable[str]) -> Run:
    plane, default = asked.playground, asked.methods[DEFAULT_METHOD]
    paths = (
        PathSettings(lead=str(default.baseline), against=NO_METHOD)
        if SCENES[plane.scene].is_baselines
        else PathSettings()
    )
    recipe = Recipe(paths=paths if asked.paths == PathSettings() else asked.paths, methods=asked.methods)
    run = _run_of(lifted(plane.point_places), lifted(plane.class_places), CLASS_NAMES, 100, recipe, methods)
    points = tuple(replace(view, kind="point") for view in run.views)
    return replace(run, views=points, recipe=replace(run.recipe, playground=plane))


def _run_of(
    view_embeddings: Tensor | ArrayLike,
    class_embeddings: Tensor | ArrayLike,
    class_names: Iterable[str] | None,
    logit_scale: float,
    asked: Recipe,
    methods: Iterable[str],
) -> Run:
    given = checked_embeddings(view_embeddings, class_embeddings, logit_scale)
    embeddings = Embeddings(given.views.cpu(), given.classes.cpu(), given.logit_scale)
    count = len(embeddings.classes)
    if isinstance(class_names, Mapping):
        classes = load_classes(class_names)
    else:  # each belongs to the embedding in its place, so none may move
        classes = as_classes(exact_names([f"class {k}" for k in range(count)] if class_names is None else class_names))
    if len(names := names_of(classes)) != count:
        raise InputError(f"There are {len(names)} class names for {count} class embeddings.")
    recipe = replace(_applicable(asked, len(embeddings.views)), classes=classes)
    methods = check_methods(methods, recipe)
    if tuned := [name for name in methods if not recipe.methods[name].is_quick]:
        raise InputError(f"{recipe.methods.label(tuned[0])} needs a photo and a model, not only embeddings.")
    blank, views = Image.new("RGB", (1, 1), "lightgrey"), (View("embedding", 0, 0, 1, 1),) * len(embeddings.views)
    provenance = Provenance("own embeddings", "cpu", "float32", 1, libraries())
    layouts = Layouts(embeddings.views.numpy())
    return solved(Run(blank, blank, recipe, provenance, views, names, embeddings, {}, layouts), methods)


def explore_npz(path: FilePath, recipe: Recipe, methods: Iterable[str]) -> Run:
    """The file's arrays are named as `explore_embeddings`'s first four arguments."""
    name = Path(path).name
    try:
        with np.load(BytesIO(read_file(path, MAX_RUN_BYTES))) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > MAX_RUN_BYTES:
                raise too_large(name, MAX_RUN_BYTES)
            views, classes = (arrays[key].astype(np.float32) for key in ("view_embeddings", "class_embeddings"))
            names = arrays["class_names"].tolist() if "class_names" in arrays else None
            scale = float(arrays.get("logit_scale", 100))
    except TTAError:
        raise
    except (KeyError, ValueError, TypeError, EOFError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} must hold the arrays view_embeddings and class_embeddings: {error}") from error
    names = names or (None if isinstance(recipe.classes, str) else recipe.classes)
    return _run_of(views, classes, names, scale, recipe, methods)
