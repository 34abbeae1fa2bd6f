"""Every file that a run can become. The page and the command line both come through `export`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from tta_core.errors import InputError
from tta_core.export import captions, pictures, standalone
from tta_core.export.csv_file import to_csv
from tta_core.export.stills import still_of, with_named_methods
from tta_core.inputs.limits import FilePath
from tta_core.panels.panel import Panel
from tta_core.panels.registry import FOR_A_FILE, PANELS, panel_named, usual_panel
from tta_core.panels.still import Choices, Still
from tta_core.run.record import Run
from tta_core.storage import write_for_user


@dataclass(frozen=True)
class Format:
    label: str
    make: Callable[[Still, str], bytes]  # (what to draw, the file's name without its suffix)
    is_animated: bool = False  # and so a slide, unless a size is given


def _array(still: Still) -> bytes:
    if not (array := still.panel.array or still.panel.needs.array):
        raise InputError("A .npy file holds a noise. Choose the noise panel.")
    packed = BytesIO()
    np.save(packed, array(still.focus, still.step).numpy())
    return packed.getvalue()


FORMATS = {
    "pdf": Format("PDF", lambda still, name: pictures.pdf_of(still.draw(), str(still.size))),
    "svg": Format("SVG", lambda still, name: pictures.svg_of(still.draw(), str(still.size))),
    "png": Format("PNG", lambda still, name: pictures.png(still)),
    "gif": Format("GIF", lambda still, name: pictures.gif(still), is_animated=True),
    "mp4": Format("MP4", lambda still, name: pictures.mp4(still), is_animated=True),
    "tex": Format("LaTeX", lambda still, name: captions.latex(still, name).encode()),
    "txt": Format("Caption", lambda still, name: (captions.caption(still) + "\n").encode()),
    "csv": Format("CSV", lambda still, name: to_csv(still.panel.table(still.focus, still.step))),
    "npy": Format("Noise (.npy)", lambda still, name: _array(still)),
    "html": Format("Standalone page", lambda still, name: standalone.page_at(still).encode()),
}


def format_of(path: FilePath) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell the format of {Path(path).name}. End it in .{', .'.join(FORMATS)}.")
    return kind


def default_panel(run: Run, kind: str, method: str | None = None) -> Panel:
    if kind == "npy":
        return next(panel for panel in PANELS.values() if panel.needs.array)
    return usual_panel(run, FOR_A_FILE, method)


def for_export(run: Run, panel: Panel, choices: Choices, kind: str = "pdf") -> Still:
    """On white, at a printed size."""
    size = choices.size or ("slide" if FORMATS[kind].is_animated else panel.size)
    return still_of(run, panel, replace(choices, size=size, options={**choices.options, "theme": "light"}))


def export(run: Run, panel: Panel, choices: Choices, path: FilePath) -> bytes:
    kind = format_of(path)
    still = for_export(run, panel, choices, kind)
    if panel.needs.clock and not still.focus.trace.finished:
        raise InputError("This method has not finished, so there is nothing to export yet.")
    return FORMATS[kind].make(still, Path(path).stem)


def save_figure(run: Run, path: FilePath, panel: str | None = None, **choices: Any) -> None:
    """Write a figure in the format that the path's suffix names. The choices are `plot`'s."""
    chosen = Choices.of(**choices)
    run = with_named_methods(run, chosen)
    drawn = panel_named(panel) if panel else default_panel(run, format_of(path), chosen.method)
    write_for_user(path, export(run, drawn, chosen, path))
