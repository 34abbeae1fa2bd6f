"""The app, with a model that stands still for as long as the file named by GATE exists."""

import os
import sys
import time
from pathlib import Path

from tta_core.cli import main
from tta_core.model.clip import Model

embed = Model.levels


def held(*arguments):
    while Path(os.environ["GATE"]).exists():
        time.sleep(0.02)
    return embed(*arguments)


Model.levels = held
sys.exit(main())
