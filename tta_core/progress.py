"""What slow work yields between its steps. Each yield is also a point where it can be cancelled."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

ENCODING = "Encoding views"


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int = 0
    total: int = 0  # 0 when the size of the stage is unknown


OnProgress = Callable[[Progress], None]


def finish[Result](work: Generator[Progress, None, Result]) -> Result:
    """Run the work to its end and return its result."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def relabelled[Result](
    work: Generator[Progress, None, Result], progress: Progress
) -> Generator[Progress, None, Result]:
    """The work, as one step of something larger."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value
        yield progress
