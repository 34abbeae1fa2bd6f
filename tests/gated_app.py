"""The app, with a model that stands still for as long as the file named by GATE exists.

A number in the file is how many views it may still encode. UMAP is not ready while the file named by COLD exists.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from tta_core import projection
from tta_core.cli import main
from tta_core.model.clip import Model

embed, gate, lock = Model.levels, Path(os.environ["GATE"]), threading.Lock()


def passes(count):
    with lock:
        try:
            left = int(gate.read_text() or 0)
        except FileNotFoundError:
            return True
        if left > 0:
            with suppress(FileNotFoundError), gate.open("r+") as file:
                file.write(f"{left - count:9}")
        return left > 0


def held(model, pixels, noise):
    while not passes(len(pixels)):
        time.sleep(0.02)
    return embed(model, pixels, noise)


def compiling():
    while Path(os.environ["COLD"]).exists():
        time.sleep(0.1)
    practise()


Model.levels, practise = held, projection._practice_fit
if "COLD" in os.environ:
    projection._practice_fit = compiling
sys.exit(main())
