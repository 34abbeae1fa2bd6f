"""The one boundary that all device work passes through.

Only picklable CPU values go in and come out; a model pickles as its name. Nothing here writes a cache. So the work can
run in a forked process, as ZeroGPU runs it.
"""

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.audience import NOBODY, Audience
from tta_core.errors import TTAError
from tta_core.evidence import Evidence
from tta_core.inputs.classes import ensemble_templates, prompts
from tta_core.methods.base import Method
from tta_core.methods.common import Embeddings, top_classes
from tta_core.methods.encoder import Encoder
from tta_core.methods.running import running, solve
from tta_core.methods.traces import Trace
from tta_core.model.device import memory_errors, using
from tta_core.progress import ENCODING, Progress, relabelled
from tta_core.run.attachments import context_of
from tta_core.run.crops import Crops
from tta_core.run.recipe import Recipe
from tta_core.views import MIN_VIEWS

if TYPE_CHECKING:
    from tta_core.model.clip import Model

GROWTH_SECONDS = 1.5  # between two handovers. Each is solved and drawn, on the cores that are encoding.


@dataclass(frozen=True)
class Job:
    """Embeddings that are given are not computed again. They may be those of the first views or classes alone."""

    model: "Model"
    helper: "Model | None"  # a second model, for a method that asks for one
    recipe: Recipe
    methods: tuple[str, ...]
    names: tuple[str, ...]
    crops: Crops
    view_embeddings: Tensor | None
    class_embeddings: Tensor | None  # K × D, or 80 × K × D for the ensemble
    audience: Audience = NOBODY
    precision: str = ""  # of the views, once they are all encoded

    @property
    def known_views(self) -> int:
        return 0 if self.view_embeddings is None else len(self.view_embeddings)

    @property
    def new_names(self) -> tuple[str, ...]:
        return self.names[0 if self.class_embeddings is None else self.class_embeddings.shape[-2] :]

    def pixels(self, rows: slice = slice(None)) -> Tensor:
        """A GPU rounds a few pixels the other way, so float32, which must agree between machines, cuts on the CPU."""
        return self.crops.pixels(
            self.model.device if self.model.asked_precision == "auto" else torch.device("cpu"), rows
        )


@dataclass(frozen=True, kw_only=True)
class FirstLook(Progress):
    """What can be shown as soon as the original is encoded."""

    crops: Crops = field(repr=False)
    zero_shot: list[tuple[str, float]]  # the top classes, and their probabilities


@dataclass(frozen=True)
class Arrived:
    """The first views, while the rest are being encoded."""

    embeddings: Embeddings


TimedTraces = dict[str, tuple[Trace, float | None]]  # method → its trace, and the seconds it has taken
Event = Progress | Evidence | Arrived | Embeddings | TimedTraces | TTAError
Worker = Callable[[Job], Iterator[Event]]


def work(job: Job) -> Iterator[Event]:
    """Yields new views' evidence, the embeddings, all the quick methods at once, then each step of the slow ones.

    An error is yielded, not raised, because ZeroGPU passes on only the name of one that is raised.
    """
    events = _work(job)
    try:
        while True:
            with memory_errors(), using(job.model.device):  # a step at a time, since each may run in another thread
                event = next(events, None)
            if event is None:
                return
            yield event
    except TTAError as error:
        yield type(error)(str(error))  # without the traceback, which would hold on to the device's memory


def timed_solve(method: Method, embeddings: Embeddings) -> tuple[Trace, float]:
    start = time.perf_counter()
    return solve(method, embeddings), time.perf_counter() - start


def _work(job: Job) -> Iterator[Event]:
    model, recipe = job.model, job.recipe
    classes = yield from _class_embeddings(job)
    templates = classes if recipe.is_ensemble else None
    if templates is not None:
        classes = normalize(templates.mean(0, dtype=torch.float32), dim=-1)
    views = yield from _view_embeddings(job, classes)
    embeddings = Embeddings(views, classes, model.logit_scale, templates, recipe.edits.order(len(views)))
    yield embeddings.to("cpu")

    embeddings = embeddings.to(model.device)
    methods = [recipe.methods[name] for name in job.methods]
    yield {method.name: timed_solve(method, embeddings) for method in methods if method.is_quick}
    for method in (method for method in methods if method.tunes):
        encoder = Encoder(
            model,
            job.pixels(),
            recipe.views.seed,
            job.names,
            recipe.prompt.template,
            context_of(recipe),
            job.helper,
            job.audience,
            is_finer="int8" in job.precision,
        )
        seconds, start = 0.0, time.perf_counter()
        for event in running(method, embeddings, encoder):
            seconds += time.perf_counter() - start
            yield event if isinstance(event, Progress) else {method.name: (event, seconds)}
            start = time.perf_counter()


def _class_embeddings(job: Job) -> Generator[Progress, None, Tensor]:
    model, recipe, names, known = job.model, job.recipe, job.new_names, job.class_embeddings
    if known is not None and not names:
        return known
    if recipe.coop:
        prompt = model.soft_prompt(names, recipe.prompt.template, context_of(recipe))
        new = yield from prompt.encode(prompt.context)
    elif recipe.is_ensemble:
        new = yield from _ensemble(model, names)
    else:
        new = yield from model.encoding_texts(prompts(names, recipe.prompt.template))
    return new if known is None else torch.cat([known.to(new.device), new], dim=-2)


def _view_embeddings(job: Job, classes: Tensor) -> Generator[Progress | Evidence | Arrived, None, Tensor]:
    model, count, known = job.model, len(job.crops.views), job.view_embeddings
    if known is not None and len(known) == count:
        return known

    def embed(rows: slice) -> tuple[Tensor, ...]:
        has_original = job.crops.views[rows.start].kind == "original"
        return model.embed_views(job.pixels(rows), has_original=has_original, explains=job.audience.sees_evidence)

    def new_evidence() -> Iterator[Evidence]:
        if shares:
            yield Evidence(torch.cat(shares).cpu())
        shares.clear()

    chunks = [] if known is None else [known.to(model.device)]
    shares: list[Tensor] = []
    due = 0.0
    yield Progress(ENCODING, job.known_views, count)
    for chunk, *own_shares in model.in_chunks(embed, count, job.known_views):
        chunks.append(chunk)
        shares += own_shares
        progress = Progress(ENCODING, sum(map(len, chunks)), count)
        if progress.done == count:
            break
        yield _first_look(job, progress, chunk[0], classes) if len(chunks) == 1 else progress
        is_enough = MIN_VIEWS <= progress.done <= min(count - MIN_VIEWS, job.recipe.views.views)
        if job.audience.sees_growth and is_enough and time.monotonic() >= due:
            yield from new_evidence()
            yield Arrived(Embeddings(torch.cat(chunks), classes, model.logit_scale).to("cpu"))
            due = time.monotonic() + GROWTH_SECONDS
    yield from new_evidence()
    return torch.cat(chunks)


def _first_look(job: Job, progress: Progress, original: Tensor, classes: Tensor) -> FirstLook:
    probabilities = Embeddings(original[None], classes.to(original.device), job.model.logit_scale).probabilities(
        original
    )
    top = [(job.names[index], probabilities[index].item()) for index in top_classes(probabilities, 5).tolist()]
    return FirstLook(**vars(progress), crops=job.crops, zero_shot=top)


def _ensemble(model: "Model", names: tuple[str, ...]) -> Generator[Progress, None, Tensor]:
    """In float16, which halves 164 MB for ImageNet and moves a logit by about 0.001."""
    templates, parts, start = ensemble_templates(), [], time.monotonic()
    for done, template in enumerate(templates):
        left = f", about {(time.monotonic() - start) / done * (len(templates) - done):.0f} s left" if done else ""
        encoding = model.encoding_texts(prompts(names, template))
        parts.append(
            (yield from relabelled(encoding, Progress(f"Encoding the templates{left}", done, len(templates)))).half()
        )
    return torch.stack(parts)
