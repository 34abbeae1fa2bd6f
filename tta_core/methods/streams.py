"""Runs a method that keeps state from one image to the next, and checks that it answers each before it sees more."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral, Real

import torch

from tta_core.errors import MethodError
from tta_core.methods.base import Method, StreamStep
from tta_core.methods.common import Embeddings
from tta_core.methods.running import Steps, blamed_on
from tta_core.methods.traces import StepTrace
from tta_core.model.device import memory_errors


def streaming(method: Method, images: Iterable[Embeddings]) -> Iterator[tuple[StepTrace, StreamStep]]:
    """Each image's trace, and what swayed it."""
    waiting: list[Embeddings] = []  # the image that is yet to be answered
    is_over = False

    def mistake(what: str) -> MethodError:
        return MethodError(f"The method {method.name} {what}.")

    def fed() -> Iterator[Embeddings]:
        nonlocal is_over
        for image in images:
            if waiting:
                raise mistake("took an image before it had answered the last. It must yield one Step for each")
            waiting.append(image)
            yield replace(image, views=image.views.clone(), classes=image.classes.clone())
        is_over = True

    def answers() -> Iterator[object]:
        yield from method.stream(fed())

    steps, place = answers(), 0
    while True:
        with blamed_on(method), memory_errors(), torch.enable_grad():
            step = next(steps, StopIteration)
        if step is StopIteration:
            break
        if not waiting:
            raise mistake("gave more than one Step for an image")
        checked = Steps(method, waiting.pop())
        checked.add(step)
        swayed = step if isinstance(step, StreamStep) else StreamStep()
        if not _is_sound(swayed, place, len(checked.embeddings.classes)):
            raise mistake("gave a sway that is not {place of an image so far: number}, or an against that is no class")
        yield checked.trace(), swayed
        place += 1
    if waiting or not is_over:
        raise mistake("stopped before the stream's end. It must yield one Step for each image")


def _is_sound(step: StreamStep, place: int, classes: int) -> bool:
    def is_below(number: object, limit: int) -> bool:
        return isinstance(number, Integral) and 0 <= int(number) < limit

    return (
        isinstance(step.sway, Mapping)
        and all(is_below(key, place + 1) and isinstance(x, Real) and math.isfinite(x) for key, x in step.sway.items())
        and (step.against is None or is_below(step.against, classes))
    )
