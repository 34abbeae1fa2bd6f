"""Work on a folder of images: what evaluation and prompt training add to the encoding, and their memory."""

import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.harness import APP, memory
from benchmarks.inputs import PHOTO, views_of, write_folder
from benchmarks.timing import duration, row, seconds, table, times
from tta_core import evaluate, load_image, load_model, train_prompt
from tta_core.methods.roster import Roster
from tta_core.progress import Progress


def main() -> None:
    model, pixels = load_model(), views_of(load_image(PHOTO))
    count = 12 if model.device.type == "cpu" else 500
    marks: dict[int, tuple[float, float]] = {}

    def mark(progress: Progress) -> None:
        marks[progress.done] = time.perf_counter(), memory(os.getpid())

    def in_shell(*arguments: str | Path) -> float:
        return seconds(partial(subprocess.run, [*APP, *arguments], check=True, capture_output=True))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        images = write_folder(folder / "images", count, classes=count)
        table("Evaluation", "Encoding an image", "Python, an image", "Images a second", f"Command line, {count} images")
        for label, methods in (("MTA and its λ sweep", ["mta"]), ("The six quick methods", Roster().quick)):
            evaluate(images, folder / label, methods=methods, classes="imagenet", on_progress=mark)
            each = (marks[count - 1][0] - marks[1][0]) / (count - 2)
            encoding = seconds(lambda: [model.encode_images(pixels) for _ in range(3)]) / 3
            flags = [f"--out={folder / label} again", "--classes=imagenet", *(f"--method={one}" for one in methods)]
            rate = f"{1 / each:.3g}"
            row(
                label,
                encoding,
                f"{duration(each)} ({times(each / encoding)})",
                rate,
                in_shell("evaluate", images, *flags),
            )

        many = write_folder(folder / "many", 201, classes=10)
        evaluate(many, folder / "out", methods=Roster().quick, classes="imagenet", views=8, on_progress=mark)
        print(
            f"\nWith 8 views, memory is {marks[20][1]:,.0f} MB after 20 images and {marks[200][1]:,.0f} MB after 200."
        )
        for path in many.iterdir():
            path.rename(many / f"kind {path.name}")
        prompt = folder / "prompt.safetensors"
        python = duration(seconds(partial(train_prompt, many, prompt, shots=4)))
        shell = duration(in_shell("train-prompt", many, "--shots=4", "-o", prompt))
        print(f"Training a prompt on 10 classes and 4 shots takes {python} in Python and {shell} as a command.")


if __name__ == "__main__":
    main()
