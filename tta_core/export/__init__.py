"""Every file that a run can become. The page and the command line both come through `export`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tta_core.errors import InputError
from tta_core.export import captions, editable, pictures, standalone
from tta_core.export.csv_file import to_csv
from tta_core.export.plate import Plate, unsized, with_named_methods
from tta_core.export.several import Runs, checked_runs
from tta_core.inputs.limits import FilePath
from tta_core.panels.choices import Choices
from tta_core.panels.joint import is_one_photo
from tta_core.panels.panel import Panel
from tta_core.panels.registry import FOR_A_FILE, FOR_A_PLOT, FOR_PHOTOS, PANELS, panel_named, usual_panel
from tta_core.panels.still import Still
from tta_core.run.record import Run
from tta_core.storage import write_for_user

if TYPE_CHECKING:
    import plotly.graph_objects


@dataclass(frozen=True)
class Format:
    label: str
    make: Callable[[Plate, str], bytes]  # (what to draw, the file's name without its suffix)
    is_animated: bool = False  # and so a slide, unless a size is given


def _only(plate: Plate) -> Still:
    if len(plate.stills) > 1:
        raise InputError("A .npy or .html file holds one run. Save each by itself.")
    return plate.stills[0]


def _array(still: Still) -> bytes:
    if not (array := still.panel.array or still.panel.needs.array):
        raise InputError("A .npy file holds a noise. Choose the noise panel.")
    packed = BytesIO()
    np.save(packed, array(still.focus, still.step).numpy())
    return packed.getvalue()


FORMATS = {
    "pdf": Format("PDF", lambda plate, name: pictures.pdf_of(plate.draw())),
    "svg": Format("SVG", lambda plate, name: pictures.svg_of(plate.draw())),
    "png": Format("PNG", lambda plate, name: pictures.png_of(plate.draw())),
    "gif": Format("GIF", lambda plate, name: pictures.gif(plate), is_animated=True),
    "mp4": Format("MP4", lambda plate, name: pictures.mp4(plate), is_animated=True),
    "tex": Format("LaTeX", lambda plate, name: captions.latex(plate, name).encode()),
    "txt": Format("Caption", lambda plate, name: (captions.caption(plate) + "\n").encode()),
    "csv": Format("CSV", lambda plate, name: to_csv(plate.table())),
    "npy": Format("Noise (.npy)", lambda plate, name: _array(_only(plate))),
    "html": Format("Standalone page", lambda plate, name: standalone.page_at(_only(plate)).encode()),
}


def format_of(path: FilePath) -> str:
    if not isinstance(path, str | PathLike):
        raise InputError(f"Expected the path of a file to write, such as figure.pdf; got {type(path).__name__}.")
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell the format of {Path(path).name}. End it in .{', .'.join(FORMATS)}.")
    return kind


def default_panel(runs: Sequence[Run], kind: str | None, method: str | None = None) -> Panel:
    """For a file of that kind, or else for a plot."""
    if kind == "npy":
        return next(panel for panel in PANELS.values() if panel.needs.array)
    if len(runs) > 1 and not is_one_photo(runs) and all(run.has_photo for run in runs):
        return usual_panel(runs[0], FOR_PHOTOS, method)
    return usual_panel(runs[0], FOR_A_FILE if kind and len(runs) == 1 else FOR_A_PLOT, method)


def export(runs: Runs, panel: Panel, choices: Choices, path: FilePath) -> bytes:
    kind = FORMATS[format_of(path)]
    plate = Plate(checked_runs(runs), panel, choices, is_animated=kind.is_animated)
    if panel.needs.clock and not all(still.focus.trace.finished for still in plate.stills):
        raise InputError("This method has not finished, so there is nothing to export yet.")
    return kind.make(plate, Path(path).stem)


def _asked(given: object, panel: str | None, kind: str | None, choices: Choices) -> tuple[list[Run], Panel]:
    runs = [with_named_methods(run, choices) for run in checked_runs(given)]
    return runs, default_panel(runs, kind, choices.method) if panel is None else panel_named(panel)


def save_figure(
    run: "Runs | plotly.graph_objects.Figure", path: FilePath, panel: str | None = None, **choices: Any
) -> None:
    """Write a figure of a run, or of a list of runs, in the format that the path's suffix names.

    The choices are `plot`'s. In place of a run, it takes a Plotly figure, such as one from `plot` with your edits.
    """
    kind = format_of(path)
    if editable.is_plotlys(run):
        if kind not in pictures.STILLS or panel is not None:
            raise InputError(f"A Plotly figure is saved with no panel, as .{', .'.join(pictures.STILLS)}.")
        write_for_user(path, pictures.STILLS[kind](editable.from_plotly(run, choices)))
        return
    chosen = Choices.of(**choices)
    write_for_user(path, export(*_asked(run, panel, kind, chosen), chosen, path))


def plot(run: Runs, panel: str | None = None, **choices: Any) -> "plotly.graph_objects.Figure":
    """A panel of a run, or of a list of runs, as a Plotly figure. By default, the map at the last step.

    What to draw: `method`, `against`, `step`, `steps`, `view`, `callouts`, `projection`, `colour`, `marks`, `names`,
    `zoom`, `for_class`, `rival`. For several runs: `labels`, `columns`, `joint`.
    Its look: `size`, `width`, `height`, `title`, `font`, `text_size`, `palette`, `class_names`, `keys`, `theme`.
    """
    chosen = Choices.of(**choices)
    runs, drawn = _asked(run, panel, None, chosen)
    if len(runs) == 1 and drawn.figure and not chosen.needs_a_size:
        return editable.for_plotly(unsized(runs[0], drawn, chosen))
    return editable.for_plotly(Plate(runs, drawn, chosen).draw())
