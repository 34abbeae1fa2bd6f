"""The app under the real `spaces` package, less the two steps of a worker's start that need a card."""

import runpy
from pathlib import Path

from spaces.zero import torch as zero_torch

zero_torch.init = zero_torch.move = lambda *arguments, **options: None
runpy.run_path(str(Path(__file__).parent.parent / "app.py"), run_name="__main__")
