"""The same jobs through Python, the command line and the page, each beside the time to encode its views."""

import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page

from benchmarks.harness import APP, VIEWPORT, chromium, serving, settle
from benchmarks.inputs import PHOTO, many_names, views_of, write_photo
from benchmarks.timing import duration, race, row, seconds, table, times
from tta_core import explore, load_image, load_model
from tta_core.model.loading import DEFAULT_MODEL, OPENAI_MODELS


@dataclass(frozen=True)
class Case:
    name: str
    size: tuple[int, int] = (640, 480)
    views: int = 64
    classes: int | None = None  # this many new names, or else ImageNet's, already encoded
    model: str = DEFAULT_MODEL
    method: str = "mta"
    settings: dict[str, str] = field(default_factory=dict)
    rounds: int = 1


CASES = [
    Case("32-pixel photo", size=(32, 32), rounds=3),
    Case("12-megapixel photo", size=(4000, 3000), rounds=5),
    Case("48-megapixel photo", size=(8000, 6000), rounds=3),
    Case("8 views", views=8, rounds=3),
    Case("51 views", views=51, rounds=3),
    Case("512 views", views=512),
    *(Case(f"{count:,} new class names", classes=count) for count in (2, 2100, 21_000)),
    *(Case(name, model=name) for name in OPENAI_MODELS if name != DEFAULT_MODEL),
    Case("TNT, ten steps", method="tnt", settings={"tnt_steps": "10"}),
    Case("TPT", method="tpt"),
    Case("RLCF", method="rlcf"),
    Case("80 templates, 100 new names", classes=100, settings={"ensemble": "on"}),
]

# As while a slider is held, so that the example is not run with them first.
_CHOOSE = """(changes) => {
    TTA.page.dispatch({ type: "change", changes, dragging: true });
    TTA.page.root.addEventListener("change", (event) => event.stopPropagation());
}"""
# From the moment a file is chosen: the milliseconds until the first look, the first map and the result are painted.
_WATCH = """(method) => void (window.timed = new Promise((done) => {
    const { page } = TTA;
    const before = page.state.shown.question.source.id;
    let start, look, map;
    const painted = (act) => requestAnimationFrame(() => setTimeout(() => act(performance.now() - start)));
    document.addEventListener("change", () => (start = performance.now()), { capture: true, once: true });
    new MutationObserver(() => page.root.matches(".looking") && painted((time) => (look ??= time)))
        .observe(page.root, { attributeFilter: ["class"] });
    page.player.addEventListener("drawn", () => {
        const { shown, asked, view } = page.state;
        if (shown.question.source.id === before) return;
        setTimeout(() => (map ??= performance.now() - start));
        if (shown.about.finished.includes(method) && !shown.about.arrived)
            setTimeout(() => done({ look, map, result: performance.now() - start }));
        else if (!asked.methods.length && view.tab === "compare")
            page.root.querySelector(`[data-method=${method}]`).click();
    });
}))"""


def upload(page: Page, url: str, case: Case, photo: Path, form: dict[str, Any]) -> dict[str, float]:
    page.goto("about:blank")
    page.goto(f"{url}?example=cat&tab={case.method if case.method in ('mta', 'tnt') else 'compare'}")
    settle(page)
    page.evaluate(_CHOOSE, form)
    page.wait_for_function("!TTA.page.state.fetching")
    page.wait_for_timeout(500)  # until the answer is painted
    page.evaluate(_WATCH, case.method)
    page.set_input_files("[data-file=photo]", photo)
    moments = page.evaluate("timed")
    settle(page)
    return {name: moment / 1000 for name, moment in moments.items() if moment}


def earliest(uploads: list[dict[str, float]], moment: str) -> float | None:
    return min((each[moment] for each in uploads if moment in each), default=None)


def warm_page(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport=VIEWPORT, reduced_motion="reduce")
    upload(page, url, CASES[0], PHOTO, {})
    page.wait_for_function("TTA.page.state.shown.about.umap", timeout=240_000)
    time.sleep(2)
    return page


def measure(case: Case, page: Page, url: str, folder: Path) -> None:
    photo, model = write_photo(folder / "photo.jpg", case.size), load_model(case.model)
    settings: dict[str, Any] = {"views": str(case.views), "model": case.model, **case.settings}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    if case.classes is None:  # loads the models here and in the server, and encodes ImageNet's names
        explore(PHOTO, methods=[case.method], model=model, views=8)
        upload(page, url, case, PHOTO, {"settings": settings | {"views": "8"}})

    # One name differs between the interfaces, so that none finds its list in the cache.
    names = many_names(case.classes) if case.classes else []
    lists = [[*names, f"object {number}"][1:] for number in range(3)]
    (folder / "names.txt").write_text("\n".join(lists[1]), encoding="utf-8")
    python = partial(explore, photo, methods=[case.method], classes=lists[0] if names else "imagenet", **settings)
    command = [*APP, "run", str(photo), "--method", case.method, *flags]
    command += ["--classes", str(folder / "names.txt")] if names else []
    form = {"settings": settings, "classes": "\n".join(lists[2]) if names else None}

    uploads: list[dict[str, float]] = []
    encoding, in_python, _ = race(
        [
            partial(model.encode_images, views_of(load_image(PHOTO), case.views)),
            python,
            lambda: uploads.append(upload(page, url, case, photo, form)),
        ],
        case.rounds,
    )
    in_shell = seconds(partial(subprocess.run, command, check=True, capture_output=True), min(2, case.rounds))
    taken = in_python, in_shell, earliest(uploads, "look"), earliest(uploads, "result")
    row(case.name, encoding, *(f"{duration(each)} ({times(each / encoding)})" if each else "" for each in taken))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser, serving() as server:
        page = warm_page(browser, server.url)
        table("Job", "Encoding", "Python", "Command line", "Page: first look", "Page: result")
        for case in CASES:
            measure(case, page, server.url, Path(name))


if __name__ == "__main__":
    main()
