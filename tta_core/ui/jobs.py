"""The model's work for a page. A job belongs to the server: a page only asks how it is going, and may come back."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import Any

from tta_core.errors import TTAError
from tta_core.progress import Progress
from tta_core.run.device_work import FirstLook
from tta_core.run.pipeline import computing, helper_name
from tta_core.run.record import Run
from tta_core.ui.holdings import Holdings
from tta_core.ui.hosting import Host
from tta_core.ui.queues import JobQueue
from tta_core.ui.store import Store
from tta_core.viewpoint import MAP_TAB, Tab

PATIENCE_SECONDS = 30  # for a page that has gone
_REMEMBERED_SECONDS = 120
_PROGRESS_SECONDS = 0.3


@dataclass
class Job:
    heard_from: float
    # Each report is whole, because a page may see only the last of several.
    report: dict[str, Any] = field(default_factory=lambda: {"number": 0, "results": 0})
    is_cancelled: bool = False
    look: FirstLook | None = None
    run: Run | None = None

    def tell(self, **news: object) -> None:
        self.report = self.report | news | {"number": self.report["number"] + 1}


class Jobs:
    def __init__(self, host: Host, store: Store, clock: Callable[[], float] = time.monotonic) -> None:
        self._host, self._store, self._clock = host, store, clock
        self._queue, self._lock = JobQueue(), threading.Lock()
        self._jobs: dict[str, Job] = {}

    def start(self, secret: str, holdings: Holdings, tabs: list[Tab]) -> Job:
        """Asking twice starts it once."""
        for tab in tabs:
            holdings.check(tab)
        job = Job(self._clock())
        with self._lock:
            if (known := self._jobs.setdefault(secret, job)) is not job:
                known.heard_from = job.heard_from
                return known
        # The context tells ZeroGPU whose quota to charge.
        threading.Thread(target=copy_context().run, args=(self._work, secret, job, holdings, tabs), daemon=True).start()
        return job

    def get(self, secret: str | None) -> Job | None:
        """Asking also shows that the job's page is still there."""
        if job := self._jobs.get(secret or ""):
            job.heard_from = self._clock()
        return job

    def cancel(self, secret: str) -> None:
        """It may arrive before the start that it follows, so it leaves a job that is already over."""
        with self._lock:
            self._jobs.setdefault(
                secret, Job(self._clock(), {"number": 1, "results": 0, "done": True})
            ).is_cancelled = True

    def tidy(self) -> None:
        with self._lock:
            for secret, job in list(self._jobs.items()):
                if job.report.get("done") and self._clock() - job.heard_from > _REMEMBERED_SECONDS:
                    del self._jobs[secret]

    def _work(self, secret: str, job: Job, holdings: Holdings, tabs: list[Tab]) -> None:
        ending: dict[str, object] = {"done": True}
        try:
            with closing(self._computing(holdings, tabs)) as events:
                for event in events:
                    self._take(job, holdings, event)
                    if job.is_cancelled:
                        break
                    if self._clock() - job.heard_from > PATIENCE_SECONDS:
                        with self._lock:  # a page that does come back finds no job, and starts it again
                            del self._jobs[secret]
                        break
        except TTAError as error:
            ending["error"] = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            ending["error"] = f"The run failed with an unexpected {type(error).__name__}. The server's log has more."
        job.look = job.run = None
        job.tell(**ending)

    def _take(self, job: Job, holdings: Holdings, event: Progress | Run) -> None:
        if isinstance(event, FirstLook):
            job.look = event
        if isinstance(event, Progress):
            job.tell(progress={"stage": event.stage, "done": event.done, "total": event.total}, look=bool(job.look))
        elif not job.is_cancelled:
            job.run = event
            holdings.source.keep(event)
            self._store.put(holdings.key, holdings.source)  # even if others' uploads displaced it meanwhile
            job.tell(results=job.report["results"] + 1)

    def _computing(self, holdings: Holdings, tabs: list[Tab]) -> Generator[Progress | Run, None, None]:
        for tab in tabs:
            order = holdings.order(tab)
            engine = yield from self._host.engine(order.model, helper_name(order.recipe, order.methods))
            engine = replace(engine, audience=replace(engine.audience, sees_steps=True, sees_growth=tab == MAP_TAB))
            with self._queue.place() as waiting:
                if self._host.shares_one_device:
                    yield from waiting
                earlier = holdings.to_go_on_from(tab)
                yield from _thinned(computing(holdings.source.image, order.recipe, order.methods, engine, earlier))


def _thinned(events: Iterator[Progress | Run]) -> Iterator[Progress | Run]:
    """Each report makes the browser paint, so a stage's count comes only so often, and with each result."""
    stage, due, held = "", 0.0, None
    for event in events:
        if type(event) is Progress:
            if event.stage == stage and time.monotonic() < due:
                held = event
                continue
            stage, due = event.stage, time.monotonic() + _PROGRESS_SECONDS
        elif held:
            yield held
        held = None
        yield event
