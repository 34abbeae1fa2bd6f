"""The one boundary that all device work passes through.

Beside the loaded model, only picklable CPU values go in and come out, and nothing here writes a cache. So the work can
run in another process, as ZeroGPU runs it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from tta_core.errors import ModelError
from tta_core.methods import METHODS
from tta_core.methods.common import Embeddings, Trace
from tta_core.progress import Progress
from tta_core.run.recipe import Recipe

if TYPE_CHECKING:
    from tta_core.model.clip import Model


@dataclass(frozen=True)
class Job:
    """Embeddings that are given are not computed again."""

    recipe: Recipe
    methods: tuple[str, ...]
    pixels: Tensor | None
    prompts: tuple[str, ...]
    view_embeddings: Tensor | None
    class_embeddings: Tensor | None


def work(model: "Model", job: Job) -> Iterator[Progress | Embeddings | dict[str, Trace]]:
    """Yields the embeddings, then the traces of all the quick methods at once, then each step of the slow ones."""
    try:
        yield from _work(model, job)
    except torch.OutOfMemoryError as error:
        raise ModelError("The device ran out of memory. Try fewer views.") from error


def _work(model: "Model", job: Job) -> Iterator[Progress | Embeddings | dict[str, Trace]]:
    views, classes = job.view_embeddings, job.class_embeddings
    if classes is None:
        classes = yield from model.encoding_texts(job.prompts)
    if views is None:
        assert job.pixels is not None
        views = yield from model.encoding_images(job.pixels)
    yield Embeddings(views.cpu(), classes.cpu(), model.logit_scale)

    embeddings = Embeddings(views.to(model.device), classes.to(model.device), model.logit_scale)
    yield {
        name: solve(embeddings, *job.recipe.settings_of(name)) for name in job.methods if (solve := METHODS[name].solve)
    }
    for name in job.methods:
        if tune := METHODS[name].tune:
            for event in tune(embeddings, *job.recipe.settings_of(name), model, job.pixels, job.recipe.views.seed):
                yield event if isinstance(event, Progress) else {name: event}
