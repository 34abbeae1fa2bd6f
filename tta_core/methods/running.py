"""Runs any method: checks each step that it yields, and makes a trace of them."""

import reprlib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.errors import MethodError, TTAError, first_line
from tta_core.methods.base import Method, Step
from tta_core.methods.common import Embeddings, only_original
from tta_core.methods.encoder import Encoder
from tta_core.methods.subsets import renumbered
from tta_core.methods.traces import StepTrace, Trace
from tta_core.model.device import memory_errors
from tta_core.progress import Progress

MAX_STEPS = 2000
_SUM_TOLERANCE = 1e-3


def solve(method: Method, embeddings: Embeddings) -> Trace:
    """Only a path takes another start. To any other method, the first view is the original."""
    *_, trace = running(method, embeddings)
    if embeddings.start and isinstance(trace, Trace) and not trace.path:
        *_, trace = running(method, replace(embeddings, order=tuple(embeddings.kept)))
    assert isinstance(trace, Trace)
    return trace


def running(method: Method, embeddings: Embeddings, encoder: Encoder | None = None) -> Iterator[Progress | Trace]:
    """Its progress, and any unfinished traces, and last its trace."""
    if embeddings.order is None:
        yield from _running(method, embeddings, encoder)
        return
    order = embeddings.kept if encoder else list(embeddings.order)
    for event in _running(method, embeddings.seen(order), encoder and replace(encoder, pixels=encoder.pixels[order])):
        yield event if isinstance(event, Progress) else renumbered(event, order, len(embeddings.views))


def _running(method: Method, embeddings: Embeddings, encoder: Encoder | None) -> Iterator[Progress | Trace]:
    steps, trace = Steps(method, embeddings), None
    events = _events(method, embeddings, encoder)
    while True:
        with blamed_on(method), memory_errors(), torch.enable_grad():
            event = next(events, StopIteration)
        if event is StopIteration:
            break
        if isinstance(event, Progress):
            yield event
        elif isinstance(event, Trace):
            yield (trace := event)
        else:
            steps.add(event)
            yield Progress(f"Running {method.label}")  # where a slow one can be cancelled
    if trace is None:
        yield steps.trace()


def _events(method: Method, embeddings: Embeddings, encoder: Encoder | None) -> Iterator[object]:
    # Other methods and other visitors share these tensors, and `*=` is an easy slip.
    own = replace(embeddings, views=embeddings.views.clone(), classes=embeddings.classes.clone())
    result = method.tune(own, encoder) if encoder else method.solve(own)
    if isinstance(result, Iterable) and not hasattr(result, "shape"):
        yield from result
    elif result is not None:
        yield result


@contextmanager
def blamed_on(method: Method) -> Iterator[None]:
    try:
        yield
    except TTAError:
        raise
    except Exception as error:
        kind = type(method)
        entry = next((x for x in ("stream", "tune") if getattr(kind, x) is not getattr(Method, x)), "solve")
        own_file = getattr(kind, entry).__code__.co_filename
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == own_file]
        place = f" at line {lines[-1]} of {Path(own_file).name}" if lines else ""
        raise MethodError(
            f"The method {method.name} raised {type(error).__name__}{place}: {first_line(error)}"
        ) from error


class Steps:
    """Row 0 is the start: the point on view 0, with CLIP's logits for it."""

    def __init__(self, method: Method, embeddings: Embeddings) -> None:
        self.method, self.embeddings = method, embeddings
        self.given: list[dict[str, Tensor]] = []

    def mistake(self, what: str) -> MethodError:
        return MethodError(f"The method {self.method.name} {what}.")

    def add(self, step: object) -> None:
        if not isinstance(step, Step):
            raise self.mistake(f"gave a {type(step).__name__}. It must yield Step(weights=…) or Step(logits=…)")
        if len(self.given) == MAX_STEPS:
            raise self.mistake(f"yielded more than {MAX_STEPS:,} steps")
        given = {each.name: getattr(step, each.name) for each in fields(Step)}
        parts = {part: self.checked(part, value) for part, value in given.items() if value is not None}
        if not parts:
            raise self.mistake(f"gave no weights, trust or logits at step {len(self.given) + 1}")
        self.given.append(parts)

    def checked(self, part: str, value: object) -> Tensor:
        gave = f"gave {part} at step {len(self.given) + 1}"
        try:
            values = torch.as_tensor(value).detach().to("cpu", torch.float32).clone()  # it may reuse its own
        except (TypeError, ValueError, RuntimeError):
            raise self.mistake(f"{gave} as {reprlib.repr(value)}, which is no array of numbers") from None
        rows, each = (self.embeddings.classes, "class") if part == "logits" else (self.embeddings.views, "view")
        if values.shape != (len(rows),):
            raise self.mistake(f"{gave} of shape {tuple(values.shape)}. It must be ({len(rows)},), one for each {each}")
        if not values.max().isfinite():  # minus infinity alone is sound: it rules a class out
            raise self.mistake(f"{gave} with NaN or infinity")
        if part == "logits":
            return values.nan_to_num()
        if values.min() < 0:
            raise self.mistake(f"{gave} with a negative value")
        if abs(values.sum() - 1) > _SUM_TOLERANCE:
            raise self.mistake(f"{gave} with a sum of {values.sum():.4g}. They must sum to 1")
        return values

    def trace(self) -> StepTrace:
        if not self.given:
            raise self.mistake("yielded no Step")
        f, parts = self.embeddings.views, {part for step in self.given for part in step}
        even = torch.full((len(f),), 1 / len(f))
        rows = [{"weights": only_original(len(f)), "trust": even, "logits": self.embeddings.logits(f[0]).cpu()}]
        for step in self.given:
            implied = {}
            if "weights" in step:
                implied["logits"] = self.embeddings.logits(normalize(step["weights"].to(f.device) @ f, dim=0)).cpu()
            rows.append(rows[-1] | implied | step)
        columns = {part: torch.stack([row[part] for row in rows]) for part in parts | {"logits"}}
        shares = columns.get("weights", columns.get("trust"))
        return StepTrace(
            rows[-1]["logits"],
            None if shares is None else shares[-1],
            columns["logits"],
            columns.get("weights"),
            columns.get("trust"),
        )
