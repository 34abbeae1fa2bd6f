"""How fast the page answers an edit, each beside a change of λ in the same run."""

import time
from statistics import median

from playwright.sync_api import Page

from benchmarks.harness import VIEWPORT, chromium, serving, settle
from benchmarks.timing import duration, row, table, times

ROUNDS = 7
DRAG_SECONDS = 4
# Milliseconds from an edit until its whole result is painted.
_EDIT = """async (settings) => {
    const { page } = TTA;
    const start = performance.now();
    page.dispatch({ type: "edit", settings });
    const isShown = () => Object.entries(settings).every(([name, x]) => page.state.shown.question.settings[name] === x);
    do await new Promise((done) => page.player.addEventListener("drawn", () => setTimeout(done), { once: true }));
    while (!isShown() || page.player.drawing);
    return performance.now() - start;
}"""
_DRAG = """async (seconds) => {
    const { page } = TTA;
    const { surface } = page.tools[1];
    const [x, y] = surface.inPixels(surface.pointsOf("original")[0].point);
    const pictures = new Set();
    page.player.addEventListener("drawn", () => pictures.add(page.player.scene.figures.plane));
    surface.press([x, y]);
    for (const start = performance.now(); performance.now() - start < 1000 * seconds; ) {
        const angle = (performance.now() - start) / 400;
        surface.move([x + 80 * Math.sin(angle), y + 60 * Math.sin(2 * angle)]);
        await new Promise(requestAnimationFrame);
    }
    surface.release();
    return pictures.size / seconds;
}"""


def edit_seconds(page: Page, name: str, values: list[str], usual: str) -> float:
    taken = []
    for value in values:
        taken.append(page.evaluate(_EDIT, {name: value}) / 1000)
        settle(page)
    page.evaluate(_EDIT, {name: usual})
    settle(page)
    return median(taken)


def main() -> None:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport=VIEWPORT, reduced_motion="reduce")
        page.goto(f"{server.url}?more=hands")
        settle(page)
        edit_seconds(page, "drawn_crops", ["0,0,0.9,0.9"], "")
        time.sleep(15)  # until UMAP has loaded too
        numbers = range(1, ROUNDS + 1)
        change = edit_seconds(page, "mta_lambda_affinity", [f"{4 + x / 4}" for x in numbers], "4")
        table("An edit, median of 7", "Time", "Against a change of λ")
        row("A change of λ", change, "")
        for label, name, values, usual in (
            ("Leaving a view out", "left_out", list(map(str, numbers)), ""),
            ("Moving the start", "start", list(map(str, numbers)), "0"),
            ("Drawing a crop", "drawn_crops", [f"0.{x},0.1,0.3,0.3" for x in numbers], ""),
            ("Adding a class", "added_classes", [f"alpaca {x}" for x in numbers], ""),
        ):
            taken = edit_seconds(page, name, values, usual)
            row(label, duration(taken), times(taken / change))
        page.click("[data-set=tab][value=playground]")
        settle(page)
        row("Dragging in the playground", f"{page.evaluate(_DRAG, DRAG_SECONDS):.0f} pictures a second", "")


if __name__ == "__main__":
    main()
