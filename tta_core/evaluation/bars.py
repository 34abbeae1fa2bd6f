"""Progress as bars, on a terminal or in a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from tta_core.progress import OnProgress, Progress


def in_notebook() -> bool:
    return "ipykernel" in sys.modules


@contextmanager
def progress_bars(opening: str = "", *, logged: bool = False) -> Iterator[OnProgress]:
    """One bar for each stage, with the time left. In a log, only long jobs show it, and seldom.

    The `opening` comes with the first report: after the input has passed its checks, and before the slow work.
    """
    bars: dict[str, tqdm] = {}
    is_watched = sys.stderr.isatty() or in_notebook()

    def report(progress: Progress) -> None:
        nonlocal opening
        if opening:
            print(opening, file=sys.stderr, flush=True)
            opening = ""
        stage = progress.stage.partition(",")[0]
        if stage not in bars:
            close()
            bars[stage] = tqdm(
                desc=stage,
                total=progress.total,
                initial=progress.done,
                disable=not (is_watched or (logged and progress.total)),
                leave=False,
                mininterval=0.1 if is_watched else 30,
                bar_format=None if progress.total else "{desc}",
            )
        bars[stage].update(progress.done - bars[stage].n)

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    try:
        yield report
    finally:
        close()
