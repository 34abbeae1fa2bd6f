"""How long each export takes, through each interface."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.harness import APP, VIEWPORT, chromium, serving, settle
from benchmarks.timing import row, seconds, table
from tta_core import load_run, save_figure, save_run
from tta_core.ui.examples import EXAMPLES

EXAMPLE = EXAMPLES["astronaut"]


def download(page: Page, kind: str) -> None:
    with page.expect_download(timeout=240_000):
        page.click(f"[data-format={kind}]")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser, serving() as server:
        page = browser.new_page(viewport=VIEWPORT)
        page.goto(server.url)
        settle(page)
        page.wait_for_timeout(15_000)  # until the server has loaded the model and UMAP
        page.click("[data-export]")
        table("Exporting `mta-overview`", "Python", "Command line", "Page")
        for kind in ("pdf", "svg", "png", "gif", "mp4", "html", "csv"):
            path, repeats = Path(name) / f"a.{kind}", 1 if kind in ("gif", "mp4") else 3
            works = (
                partial(save_figure, EXAMPLE.run, path, "mta-overview"),
                partial(subprocess.check_call, [*APP, "figure", EXAMPLE.path, "--panel=mta-overview", "-o", path]),
                partial(download, page, kind),
            )
            row(kind.upper(), *(seconds(work, repeats) for work in works))
        path = Path(name) / "a.ttarun"
        saving = seconds(partial(save_run, EXAMPLE.run, path), 3)
        row("The run itself", saving, "", seconds(partial(download, page, "ttarun"), 3))
        row("Opening it again", seconds(partial(load_run, path), 3), "", "")


if __name__ == "__main__":
    main()
