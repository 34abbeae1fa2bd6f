"""Several photos at once, and another count of views, through each interface. A call stands for the server."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from gradio_client import Client, handle_file

from benchmarks.export import download
from benchmarks.hands import edit_seconds
from benchmarks.harness import APP, chromium, serving, settle
from benchmarks.inputs import PHOTO, PHOTOS, views_of
from benchmarks.interfaces import warm_page
from benchmarks.timing import duration, row, seconds, table, times
from tta_core import explore, load_image, load_model, save_figure
from tta_core.ui.examples import EXAMPLES

TEASED = [EXAMPLES[name] for name in ("llama", "cardoon", "beetle")]


def in_shell(*arguments: str | Path) -> float:
    return seconds(partial(subprocess.run, [*APP, *arguments], check=True, capture_output=True))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, serving() as server:
        page, client, photos = warm_page(browser, server.url), Client(server.url, verbose=False), PHOTOS[:3]
        explore(PHOTO, views=8)
        encoding = seconds(partial(load_model().encode_images, views_of(load_image(PHOTO))))

        def cell(taken: float) -> str:
            return f"{duration(taken)} ({times(taken / encoding)})"

        table(f"Job, and its ratio to one encoding of {duration(encoding)}", "Python", "Command line", "Server")
        python = seconds(lambda: [explore(each) for each in photos])
        called = seconds(lambda: [client.predict(handle_file(each), api_name="/classify") for each in photos])
        row("Each of three photos", *(cell(each / 3) for each in (python, in_shell("run", *photos), called)))
        for label, views in ("From 64 views to 32, on the page", "32"), ("From 64 views to 72, on the page", "72"):
            row(label, "", "", cell(edit_seconds(page, "views", [views], "64")))

        for example in TEASED:
            page.click(f"[data-example={example.name}]")
            settle(page)
            page.click("[data-export]")
            if example is not TEASED[-1]:
                page.click(".export [data-keep]")
                page.keyboard.press("Escape")
        path = Path(folder, "teaser.pdf")
        python = seconds(partial(save_figure, [each.run for each in TEASED], path, "teaser"), 2)
        shell = in_shell("figure", *(each.path for each in TEASED), "-o", path)
        row("A teaser of three, as PDF", python, shell, seconds(partial(download, page, "pdf"), 2))


if __name__ == "__main__":
    main()
