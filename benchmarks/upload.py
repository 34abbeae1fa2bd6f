"""What a visitor waits for after choosing a photo, beside plain open_clip's encoding and our own."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.encoder import plain_seconds
from benchmarks.harness import chromium, serving
from benchmarks.inputs import PHOTO, views_of, write_photo
from benchmarks.interfaces import Case, earliest, upload, warm_page
from benchmarks.timing import alone, race, row, table
from tta_core import load_image, load_model
from tta_core.model.loading import DEFAULT_MODEL

MOMENTS = {"look": "zero-shot and the crops", "map": "the first MTA map", "result": "the finished map"}


def main() -> None:
    plain, uploads = alone(plain_seconds, DEFAULT_MODEL, 2), []
    encode = partial(load_model().encode_images, views_of(load_image(PHOTO)))
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, serving() as server:
        page, case = warm_page(browser, server.url), Case("12-megapixel photo", size=(4000, 3000))
        photo = write_photo(Path(folder, "photo.jpg"), case.size)
        encoding, _ = race([encode, lambda: uploads.append(upload(page, server.url, case, photo, {}))], 4)
    table(
        f"From choosing a {case.name} to", "Time", f"Of plain's encoding, {plain:.3g} s", f"Of ours, {encoding:.3g} s"
    )
    for moment, name in MOMENTS.items():
        if taken := earliest(uploads, moment):
            row(name, taken, f"{taken / plain:.3f}", f"{taken / encoding:.2f}")


if __name__ == "__main__":
    main()
