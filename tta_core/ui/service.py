"""The parts of the server, put together."""

import threading
from dataclasses import replace

from tta_core.ui.downloads import Downloads
from tta_core.ui.holdings import Holdings
from tta_core.ui.hosting import Host
from tta_core.ui.jobs import Job, Jobs
from tta_core.ui.questions import Request
from tta_core.ui.results import Evaluation
from tta_core.ui.sources import Sources


class Service:
    def __init__(self, host: Host, evaluation: Evaluation | None = None) -> None:
        self.host, self.sources, self.downloads = host, Sources(host, evaluation), Downloads()
        self.jobs = Jobs(host, self.sources.store)
        self.visited = threading.Event()

    def holdings(self, request: Request) -> Holdings:
        self.visited.set()
        job = self.jobs.get(request.job)
        live = job.run if job and not job.is_cancelled else None
        holdings = self.sources.look_up(request)
        return replace(holdings, live=live) if live and live.image is holdings.source.image else holdings

    def start_job(self, secret: str, request: Request) -> Job:
        holdings = self.sources.look_up(request)
        tabs = dict.fromkeys(request.tabs or [request.view.tab])
        return self.jobs.start(secret, holdings, [tab for tab in tabs if holdings.needs(tab)])

    def tidy(self) -> None:
        self.jobs.tidy()
        self.sources.store.tidy()
