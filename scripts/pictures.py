"""Makes the pictures in assets/readme from the real page and the real model: `python -m scripts.pictures`."""

from io import BytesIO

from PIL import Image

from benchmarks.harness import ROOT, chromium, serving, settle
from tta_core import explore, save_figure
from tta_core.ui.examples import EXAMPLES

FOLDER = ROOT / "assets/readme"


def page_pictures() -> None:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
        page.goto(server.url)
        settle(page)
        page.screenshot(path=FOLDER / "page.png")
        frames, durations = [], []
        for tab, steps in (("mta", range(0, 51, 5)), ("tnt", (0, 1, 3, 6, 10))):
            page.click(f"[data-set=tab][value={tab}]")
            settle(page)
            for step in steps:
                page.evaluate("(step) => TTA.page.player.playback.seek(step)", step)
                settle(page)
                page.wait_for_timeout(200)
                frames.append(Image.open(BytesIO(page.screenshot())).convert("RGB").resize((1024, 576)))
                durations.append(1800 if step == steps[-1] else 800)
    frames[0].save(FOLDER / "page.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


def figures() -> None:
    stored = EXAMPLES["llama"].run
    compared = explore(ROOT / "assets/photos/llama.png", methods=["tnt", "tpt", "vpt"], true_class="llama")
    for panel, run in {
        "mta-overview": stored,
        "filmstrip": stored,
        "tnt-overview": stored,
        "compare": compared,
    }.items():
        path = FOLDER / f"{panel}.png"
        save_figure(run, path, panel, steps=[0, 10, 20, 50] if panel == "filmstrip" else [])
        with Image.open(path) as picture:
            picture.reduce(3).save(path, optimize=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    page_pictures()
    figures()
