"""Makes the pictures in assets/readme from the real page and the real model: `python -m scripts.pictures`."""

import subprocess
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image

from benchmarks.harness import ROOT, chromium, serving, settle
from tta_core import explore, save_figure
from tta_core.evaluation.tables import report_latex
from tta_core.export.several import Runs
from tta_core.run.pipeline import solved
from tta_core.ui.examples import EXAMPLES, MEASURED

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


def figure(name: str, runs: Runs, panel: str, **choices: object) -> None:
    path = FOLDER / f"{name}.png"
    save_figure(runs, path, panel, **choices)
    with Image.open(path) as picture:
        picture.reduce(3).save(path, optimize=True)


def figures() -> None:
    stored = EXAMPLES["llama"].run
    compared = explore(ROOT / "assets/photos/llama.png", methods=["tnt", "tpt", "vpt"], true_class="llama")
    for panel, run in {
        "mta-overview": stored,
        "filmstrip": stored,
        "tnt-overview": stored,
        "compare": compared,
    }.items():
        figure(panel, run, panel, steps=[0, 10, 20, 40] if panel == "filmstrip" else [])
    figure("joint-map", [stored, solved(stored, recipe=stored.recipe.changed({"mta_lambda_affinity": 0.5}))], "map")


def paper() -> None:
    """Needs pdflatex and pdftoppm."""
    runs = [EXAMPLES[name].run for name in ("llama", "cardoon", "beetle")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_figure(runs, folder / "teaser.pdf", "teaser", font="serif", text_size=8)
        save_figure(
            runs[0],
            folder / "map.pdf",
            "map",
            font="serif",
            text_size=8,
            height=2.1,
            title="From sheep to llama",
            class_names={"ram": "sheep"},
            keys=["classes", "marks"],
        )
        whole = MEASURED | {"differences": dict.fromkeys(MEASURED["labels"], ())}  # the stored report is abridged
        (folder / "table.tex").write_bytes(report_latex(whole))
        subprocess.run(["pdflatex", "-interaction=batchmode", ROOT / "docs/paper.tex"], cwd=folder, check=True)
        upper_part = ["-r", "150", "-x", "90", "-y", "110", "-W", "1095", "-H", "1030"]
        as_jpeg = ["-singlefile", "-jpeg", "-jpegopt", "quality=88,optimize=y"]
        subprocess.run(["pdftoppm", *upper_part, *as_jpeg, folder / "paper.pdf", FOLDER / "paper"], check=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    page_pictures()
    figures()
    paper()
