"""A real server and a real browser on loopback, for the benchmarks and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

ROOT = Path(__file__).parent.parent
APP = (sys.executable, str(ROOT / "app.py"))
# These limit oneDNN, torch's own kernels and MKL, and hide any GPU. They must be set before torch starts.
AVX2_ONLY = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "CUDA_VISIBLE_DEVICES": "",
}
VIEWPORT = ViewportSize(width=1440, height=900)
SETTLED = """() => {
    const { state, player, isFetchingFrames } = window.TTA?.page ?? {};
    return window.Plotly && state?.shown && !state.fetching && !state.job
        && !state.uploading.length && !isFetchingFrames && !player.drawing
        && player.figures.every((figure) => figure.size || !figure.element.checkVisibility());
}"""


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    log: Path


@contextmanager
def serving(*flags: str, command: Sequence[str] = APP, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Runs the app from an empty folder, and ends it afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder) / "log").open("w") as output:
        process = subprocess.Popen(
            [*command, "--port", str(port), *flags],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + 120
            while "TTA Explorer is at" not in log.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The app did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield Server(f"http://127.0.0.1:{port}/", process.pid, log)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)  # its own group, and so any worker that it forked
            process.wait()


def memory(pid: int, kind: str = "VmRSS") -> float:
    """A process's resident megabytes now, or at their peak with "VmHWM". Linux only."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[kind].split()[0]) * 1024 / 1e6


def browser_path() -> str:
    """The system's Chromium or Chrome, or else Playwright's own."""
    if path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None):
        return path
    with sync_playwright() as playwright:
        return playwright.chromium.executable_path


@contextmanager
def chromium(*flags: str, path: str | None = None) -> Iterator[Browser]:
    path = path or browser_path()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


def settle(page: Page, seconds: float = 240) -> None:
    """Waits until the page has nothing to fetch, compute or draw."""
    page.wait_for_function(
        SETTLED,
        timeout=seconds * 1000,
    )
