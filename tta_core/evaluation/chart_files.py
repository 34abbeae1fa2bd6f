"""An evaluation's figure as a file, at its printed size."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.charts import Chart, chart_of
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.report import Analysis
from tta_core.export import captions, pictures
from tta_core.export.csv_file import to_csv
from tta_core.figures.finish import Frame
from tta_core.figures.live import Figure, resolve
from tta_core.figures.sheet import NARROW, Sheet
from tta_core.figures.style import Style
from tta_core.figures.theme import CLASS_COLOURS
from tta_core.inputs.limits import FilePath
from tta_core.panels.options import OPTIONS
from tta_core.settings import Spec
from tta_core.storage import write_for_user

STYLE_CHOICES = ("title", "font", "text_size", "palette", "width", "height")


@dataclass(frozen=True)
class _Printed:
    chart: Chart
    caption: str
    sheet: Sheet
    style: Style
    theme: str

    @property
    def figure(self) -> Figure:
        title, state = self.style.title, {"theme": self.theme}
        if title is None and self.sheet.is_slide:
            title = self.chart.title
        frame, colours = (
            Frame(self.sheet, self.style, title or ""),
            zip(CLASS_COLOURS, self.style.colours, strict=False),
        )
        figure = _recoloured(resolve(self.chart.figure, state), dict(colours))
        return frame.around(figure, frame.height_within(246 if self.sheet.width < NARROW else 296), state)


def _recoloured(node: Any, colours: dict[str, str], key: str = "") -> Any:
    if isinstance(node, dict):
        return {name: _recoloured(value, colours, name) for name, value in node.items()}
    if isinstance(node, list):
        return [_recoloured(each, colours, key) for each in node]
    return colours.get(node, node) if key == "color" else node


def _page(printed: _Printed) -> bytes:
    import plotly.io

    return plotly.io.to_html(printed.figure, config={"displayModeBar": False}, validate=False).encode()


_FORMATS: dict[str, Callable[[_Printed, str], bytes]] = {  # (what to draw, the file's name without its suffix)
    ".pdf": lambda printed, name: pictures.pdf_of(printed.figure),
    ".svg": lambda printed, name: pictures.svg_of(printed.figure),
    ".png": lambda printed, name: pictures.png_of(printed.figure),
    ".tex": lambda printed, name: captions.latex_float(printed.caption, printed.sheet, name, "figure").encode(),
    ".txt": lambda printed, name: f"{printed.caption}\n".encode(),
    ".csv": lambda printed, name: to_csv(printed.chart.numbers),
    ".html": lambda printed, name: _page(printed),
}


@checked
def save_results_figure(
    results: FilePath,
    path: FilePath,
    panel: str | None = None,
    *,
    method: str | None = None,
    baseline: str | None = None,
    size: str = "column",
    theme: str = "light",
    **style: Any,
) -> None:
    """In the format that the path's suffix names. `method` and `baseline` are rows of the table.

    The style is as for `plot`: `title`, `font`, `text_size`, `palette`, `width` and `height`.
    """
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise InputError(f"An evaluation's figure cannot be {Path(path).name}. End it in {', '.join(_FORMATS)}.")
    if unknown := style.keys() - {*STYLE_CHOICES}:
        raise InputError(f"An evaluation's figure has no {min(unknown)}. Its style is {', '.join(STYLE_CHOICES)}.")
    look, theme = Style.of(**style), str(Spec("", "Theme", "", choices=OPTIONS["theme"]).check(theme))
    if look.class_colours:
        raise InputError("An evaluation's figure colours its methods. Give a palette's name, or a list of colours.")
    sheet = Sheet.of(size, look)
    analysis = Analysis(ResultsFolder.open(results), baseline)
    chart = chart_of(analysis, panel, method)
    parts = [f"{chart.title}.", chart.caption, tables.conditions(analysis.report)]
    if any(str(each.get("method")).endswith(tables.STREAM_MARK) for each in chart.numbers):
        parts.append(tables.STREAM_NOTE)
    write_for_user(path, _FORMATS[suffix](_Printed(chart, " ".join(parts), sheet, look, theme), Path(path).stem))
