"""Every file that a run can become. The page and the command line both come through `export`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tta_core.errors import InputError
from tta_core.export import captions, pictures, standalone, tables
from tta_core.figures.still import COMPOSED, Shot, Still, shot_of
from tta_core.inputs.limits import FilePath
from tta_core.run.record import Run
from tta_core.storage import write_for_user


@dataclass(frozen=True)
class Format:
    label: str
    make: Callable[[Still, str], bytes]  # (what to draw, the file's name without its suffix)
    is_animated: bool = False  # and so a slide, unless a size is given


FORMATS = {
    "pdf": Format("PDF", lambda still, name: pictures.pdf_of(still.draw(), str(still.size))),
    "svg": Format("SVG", lambda still, name: pictures.svg_of(still.draw(), str(still.size))),
    "png": Format("PNG", lambda still, name: pictures.png(still)),
    "gif": Format("GIF", lambda still, name: pictures.gif(still), is_animated=True),
    "mp4": Format("MP4", lambda still, name: pictures.mp4(still), is_animated=True),
    "tex": Format("LaTeX", lambda still, name: captions.latex(still, name).encode()),
    "txt": Format("Caption", lambda still, name: (captions.caption(still) + "\n").encode()),
    "csv": Format("CSV", lambda still, name: tables.table(still)),
    "npy": Format("Noise (.npy)", lambda still, name: tables.noise_array(still)),
    "html": Format(
        "Standalone page", lambda still, name: standalone.page(still.run, standalone.viewpoint_of(still)).encode()
    ),
}


def format_of(path: FilePath) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell the format of {Path(path).name}. End it in .{', .'.join(FORMATS)}.")
    return kind


def default_panel(run: Run, kind: str) -> str:
    if kind == "npy":
        return "noise"
    return f"{run.leading_method}-overview"


def for_export(run: Run, shot: Shot, kind: str = "pdf") -> Still:
    """On white, at a printed size."""
    usual = "double" if shot.panel in (*COMPOSED, "compare") else "column"
    size = shot.size or ("slide" if FORMATS[kind].is_animated else usual)
    return Still(run, replace(shot, size=size, options={**shot.options, "theme": "light"}))


def export(run: Run, shot: Shot, path: FilePath) -> bytes:
    kind = format_of(path)
    still = for_export(run, shot, kind)
    if not run.trace(still.method).finished:
        raise InputError("This method has not finished, so there is nothing to export yet.")
    return FORMATS[kind].make(still, Path(path).stem)


def save_figure(run: Run, path: FilePath, panel: str | None = None, **choices: Any) -> None:
    """Write a figure in the format that the path's suffix names. The choices are `plot`'s."""
    write_for_user(path, export(run, shot_of(panel or default_panel(run, format_of(path)), **choices), path))
