"""How fast the page opens, plays and answers a new setting, in Chromium."""

import subprocess
import sys
import time
from functools import partial
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.harness import VIEWPORT, chromium, serving, settle
from benchmarks.timing import duration, row, seconds, table, times

_HAS_MAP = "document.querySelector('[data-figure=map] .point') && performance.now()"
# Resolves once a frame has been painted after the player next draws.
_DRAWN = """new Promise((done) => TTA.page.player.addEventListener("drawn", () => setTimeout(done), { once: true }))"""


def opened(browser: Browser, url: str) -> tuple[Page, float]:
    """A page with an empty cache, and the seconds until its map was drawn."""
    page = browser.new_context(viewport=VIEWPORT).new_page()
    page.goto(url, wait_until="commit")
    drawn = page.wait_for_function(_HAS_MAP)
    settle(page)
    return page, drawn.json_value() / 1000


def playback(page: Page) -> tuple[float, int]:
    """Frames a second over a whole playback, and the requests made meanwhile."""
    urls: list[str] = []
    page.on("request", lambda request: urls.append(request.url))
    rate = page.evaluate(
        """() => new Promise((done) => {
            const { playback } = TTA.page.player;
            const start = performance.now();
            let frames = 0;
            const count = () => {
                frames++;
                if (playback.timer) requestAnimationFrame(count);
                else done((1000 * frames) / (performance.now() - start));
            };
            playback.play();
            count();
        })"""
    )
    return rate, sum(url.startswith("http") for url in urls)


def new_lambda(page: Page, stop: int) -> float:
    """Milliseconds from moving the λ slider until the new solution is painted."""
    return page.evaluate(
        f"""async (stop) => {{
            const slider = document.querySelector("[name=mta_lambda_affinity] + input");
            const before = TTA.page.player.scene.figures.map;
            const start = performance.now();
            slider.value = stop;
            slider.dispatchEvent(new Event("input", {{ bubbles: true }}));
            do await {_DRAWN}; while (TTA.page.player.scene.figures.map === before);
            return performance.now() - start;
        }}""",
        stop,
    )


def start_up(browser: Browser) -> tuple[float, float]:
    """The seconds that Python takes to import torch and gradio, and that the app takes to draw its example."""
    code = "import torch, gradio, os; os._exit(0)"  # without the time that they take to shut down
    imports = seconds(partial(subprocess.check_call, [sys.executable, "-c", code]))
    with browser.new_page(viewport=VIEWPORT) as page:
        start = time.perf_counter()
        with serving() as server:
            page.goto(server.url, wait_until="commit")
            page.wait_for_function(_HAS_MAP)
            return imports, time.perf_counter() - start


def main() -> None:
    table("The page", "Time")
    with chromium() as browser:
        imports, drawn = map(min, zip(*(start_up(browser) for _ in range(5)), strict=True))
        row("Start of the process to a drawn example", f"{duration(drawn)} ({times(drawn / imports)} the imports)")
        row("`import torch, gradio`", imports)
        with serving() as server:
            opened(browser, server.url)[0].close()
            page, first = opened(browser, server.url)
            row("Opening it while the server loads the model", first)
            time.sleep(15)  # until the model and UMAP have loaded
            openings = []
            for _ in range(5):
                page.context.close()
                page, taken = opened(browser, server.url)
                openings.append(taken)
            row("Opening it later, median of 5", median(openings))
            row("Playback", "{:.0f} frames a second, {} requests".format(*playback(page)))
            changes = [new_lambda(page, stop) / 1000 for stop in (0, 2, 4, 6, 8, 10, 11, 9, 5)]
            row("A change of λ, median of 9", f"{duration(median(changes))} (slowest {duration(max(changes))})")


if __name__ == "__main__":
    main()
