"""A run from a user's own embeddings, with no image and no model."""

import zipfile
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from torch import Tensor

from tta_core.errors import InputError, TTAError
from tta_core.inputs.class_lists import exact_names, load_classes
from tta_core.inputs.classes import as_classes
from tta_core.inputs.classes import class_names as names_of
from tta_core.inputs.limits import MAX_RUN_BYTES, FilePath, read_file, too_large
from tta_core.methods import METHODS
from tta_core.methods.common import Embeddings
from tta_core.methods.mta import MTASettings, checked_embeddings
from tta_core.projection import Layouts, MapSettings
from tta_core.run.pipeline import DEFAULT_METHODS, check_methods, libraries, solved
from tta_core.run.recipe import Recipe
from tta_core.run.record import Provenance, Run
from tta_core.views import View, ViewSettings


def explore_embeddings(
    view_embeddings: Tensor | ArrayLike,
    class_embeddings: Tensor | ArrayLike,
    *,
    class_names: Iterable[str] | None = None,
    logit_scale: float = 100.0,
    methods: Iterable[str] = DEFAULT_METHODS,
    mta: MTASettings | None = None,
    map: MapSettings | None = None,
) -> Run:
    """Row 0 of the views is the original. The run can be plotted and saved like any other, less its pictures."""
    given = checked_embeddings(view_embeddings, class_embeddings, logit_scale)
    embeddings = Embeddings(given.views.cpu(), given.classes.cpu(), given.logit_scale)
    count = len(embeddings.classes)
    if isinstance(class_names, Mapping):
        classes = load_classes(class_names)
    else:  # each belongs to the embedding in its place, so none may move
        classes = as_classes(exact_names([f"class {k}" for k in range(count)] if class_names is None else class_names))
    if len(names := names_of(classes)) != count:
        raise InputError(f"There are {len(names)} class names for {count} class embeddings.")
    recipe = Recipe(
        classes=classes,
        views=ViewSettings(views=len(embeddings.views)),
        mta=mta or MTASettings(),
        map=map or MapSettings(),
    )
    methods = check_methods(methods, recipe)
    if tuned := [name for name in methods if not METHODS[name].solve]:
        raise InputError(f"{METHODS[tuned[0]].label} needs a photo and a model, not only embeddings.")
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
    return explore_embeddings(
        views, classes, class_names=names, logit_scale=scale, methods=methods, mta=recipe.mta, map=recipe.map
    )
