"""Timing work, and printing it as a row of a Markdown table."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch

Work = Callable[[], object]


def seconds(work: Work, repeats: int = 1) -> float:
    """The fastest of some runs."""
    return race([work], repeats)[0]


def race(contenders: Iterable[Work], rounds: int) -> list[float]:
    """The fastest run of each. They take turns, so that a slow spell of the machine falls on all of them."""

    def once(work: Work) -> float:
        start = time.perf_counter()
        work()
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()
        return time.perf_counter() - start

    works = list(contenders)
    return list(map(min, zip(*([once(work) for work in works] for _ in range(rounds)), strict=True)))


def alone[Result](work: Callable[..., Result], *arguments: object) -> Result:
    """In a new process. Plain open_clip's time depends on what earlier work has left in the allocator."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def repeats_for(device: torch.device, on_cpu: int) -> int:
    """A GPU's runs are short, and its first ones are cold."""
    return on_cpu if device.type == "cpu" else 20


def table(*columns: str) -> None:
    print()
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


def row(*cells: str | float) -> None:
    """A number is seconds."""
    print("|", " | ".join(cell if isinstance(cell, str) else duration(cell) for cell in cells), "|", flush=True)


def duration(time: float) -> str:
    if time < 0.3:
        return f"{1000 * time:.3g} ms"
    return f"{time:.3g} s" if time < 100 else f"{time:.0f} s"


def times(ratio: float) -> str:
    if ratio < 3:
        return f"{ratio:.2f}×"
    return f"{ratio:.1f}×" if ratio < 20 else f"{ratio:.0f}×"


def versus(name: str, baseline: float, here: float) -> None:
    row(name, baseline, here, times(baseline / here))
