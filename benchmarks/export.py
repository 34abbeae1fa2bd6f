"""How long each export takes, from Python and from the command line: `python -m benchmarks.export`."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.engine import seconds
from benchmarks.harness import APP
from tta_core import save_figure
from tta_core.ui.examples import EXAMPLES


def main() -> None:
    example = EXAMPLES["astronaut"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"{'First PDF, cold':<34}{seconds(partial(save_figure, example.run, folder / 'a.pdf')):6.2f} s")
        for panel in ("map", "mta-overview", "tnt-overview"):
            for kind in ("pdf", "svg", "png", "gif", "mp4"):
                work = partial(save_figure, example.run, folder / f"a.{kind}", panel)
                print(f"{panel:<14}{kind:<20}{seconds(work, 1 if kind in ('gif', 'mp4') else 3):6.2f} s", flush=True)
        print(f"{'Standalone page':<34}{seconds(partial(save_figure, example.run, folder / 'a.html')):6.2f} s")
        command = [*APP, "figure", str(example.path), "-o", str(folder / "a.pdf")]
        print(f"{'tta-explorer figure, one PDF':<34}{seconds(partial(subprocess.check_call, command)):6.2f} s")


if __name__ == "__main__":
    main()
