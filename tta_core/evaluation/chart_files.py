"""An evaluation's figure as a file, at its printed size."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.charts import Chart, chart_of
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.report import Analysis
from tta_core.export import captions, pictures
from tta_core.export.csv_file import to_csv
from tta_core.figures.live import Figure, resolve
from tta_core.inputs.limits import FilePath
from tta_core.panels.options import SIZES, SLIDE_HEIGHT
from tta_core.storage import write_for_user

_HEIGHTS = {"column": 250, "double": 300, "slide": SLIDE_HEIGHT}


@dataclass(frozen=True)
class _Printed:
    chart: Chart
    caption: str
    size: str

    @property
    def figure(self) -> Figure:
        figure = resolve(self.chart.figure, {"theme": "light"})
        figure["layout"] |= {"width": SIZES[self.size].pixels, "height": _HEIGHTS[self.size], "paper_bgcolor": "white"}
        return figure


def _page(printed: _Printed) -> bytes:
    import plotly.io

    return plotly.io.to_html(printed.figure, config={"displayModeBar": False}, validate=False).encode()


_FORMATS: dict[str, Callable[[_Printed, str], bytes]] = {  # (what to draw, the file's name without its suffix)
    ".pdf": lambda printed, name: pictures.pdf_of(printed.figure, printed.size),
    ".svg": lambda printed, name: pictures.svg_of(printed.figure, printed.size),
    ".png": lambda printed, name: pictures.png_of(printed.figure, printed.size),
    ".tex": lambda printed, name: captions.latex_float(printed.caption, printed.size, name, "figure").encode(),
    ".txt": lambda printed, name: f"{printed.caption}\n".encode(),
    ".csv": lambda printed, name: to_csv(printed.chart.numbers),
    ".html": lambda printed, name: _page(printed),
}


def save_results_figure(
    results: FilePath,
    path: FilePath,
    panel: str | None = None,
    *,
    method: str | None = None,
    baseline: str | None = None,
    size: str = "column",
) -> None:
    """In the format that the path's suffix names. `method` and `baseline` are rows of the table."""
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise InputError(f"An evaluation's figure cannot be {Path(path).name}. End it in {', '.join(_FORMATS)}.")
    if size not in SIZES:
        raise InputError(f"The size must be one of {', '.join(SIZES)}; got {size!r}.")
    analysis = Analysis(ResultsFolder.open(results), baseline)
    chart = chart_of(analysis, panel, method)
    parts = [f"{chart.title}.", chart.caption, tables.conditions(analysis.report)]
    if any(str(each.get("method")).endswith(tables.STREAM_MARK) for each in chart.numbers):
        parts.append(tables.STREAM_NOTE)
    write_for_user(path, _FORMATS[suffix](_Printed(chart, " ".join(parts), size), Path(path).stem))
