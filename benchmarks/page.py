"""How fast the page opens, plays and answers a new setting, in Chromium: `python -m benchmarks.page`."""

import time
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks.harness import chromium, serving, settle

# Resolves once a frame has been painted after the player next draws.
_DRAWN = """new Promise((done) => TTA.page.player.addEventListener("drawn", () => setTimeout(done), { once: true }))"""


def opened(browser: Browser, url: str) -> tuple[Page, float]:
    """A page with an empty cache, and the seconds until its map was drawn."""
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.goto(url, wait_until="commit")
    drawn = page.wait_for_function("document.querySelector('[data-figure=map] .point') && performance.now()")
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


def main() -> None:
    with chromium() as browser, serving() as server:
        page, first = opened(browser, server.url)
        print(f"First example, as the app starts:     {first:.2f} s")
        page.close()
        page, second = opened(browser, server.url)
        print(f"First example, while the model loads: {second:.2f} s")
        time.sleep(15)  # until the model and UMAP have loaded
        times = []
        for _ in range(5):
            page.context.close()
            page, seconds = opened(browser, server.url)
            times.append(seconds)
        print(f"First example, median of 5:           {median(times):.2f} s")
        rate, requests = playback(page)
        print(f"Playback:                             {rate:.0f} frames a second, {requests} requests")
        changes = [new_lambda(page, stop) for stop in (0, 2, 4, 6, 8, 10, 11, 9, 5)]
        print(f"A change of λ, median of 9:           {median(changes):.0f} ms (slowest {max(changes):.0f} ms)")


if __name__ == "__main__":
    main()
