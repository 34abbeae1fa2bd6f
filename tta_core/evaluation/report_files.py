"""The JSON, CSV, LaTeX and figures that a report leaves in its folder."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tta_core.errors import ExportError, InputError
from tta_core.evaluation import tables
from tta_core.evaluation.charts import sweep_figure
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.report import Report, report
from tta_core.export.csv_file import to_csv
from tta_core.export.pictures import pdf_of
from tta_core.storage import write_errors, write_for_user


class ShownReport(Report):
    """A dict, which a notebook shows as its table."""

    def _repr_html_(self) -> str:
        return tables.as_html(self)


def report_csv(summary: Report) -> bytes:
    def columns(row: Report) -> Report:
        flat = {key: value for key, value in row.items() if not key.endswith("_interval")}
        for key in ("top1", "gain"):
            flat[f"{key}_low"], flat[f"{key}_high"] = row[f"{key}_interval"] or (None, None)
        return flat

    return to_csv(
        {"method": name} | columns(row) | {"label": summary["labels"][name]} for name, row in summary["results"].items()
    )


def write_report(results: ResultsFolder, notes: Sequence[str] = ()) -> ShownReport:
    summary, folder = ShownReport(report(results)), results.folder
    _remove_stale_sweeps(folder, summary["sweeps"])
    files = {
        "report.json": json.dumps(summary, indent=1).encode(),
        "report.csv": report_csv(summary),
        "report.tex": tables.report_latex(summary),
    }
    for name, sweep in summary["sweeps"].items():
        header = [f"{sweep['row_name']} / {sweep['column_name']}", *(f"{value:g}" for value in sweep["columns"])]
        rows = list(zip(sweep["rows"], sweep["top1"], strict=True))
        files[f"sweep-{name}.csv"] = to_csv(dict(zip(header, [value, *row], strict=True)) for value, row in rows)
        files[f"sweep-{name}.tex"] = tables.latex(
            [header, *([f"{value:g}", *(f"{each:.1f}" for each in row)] for value, row in rows)]
        )
    for name, content in files.items():
        write_for_user(folder / name, content)
    if not summary["images"]:
        raise InputError(f"No image has a result. {' '.join(list(summary['unreadable'].values())[:1])}".strip())
    try:
        for name, sweep in summary["sweeps"].items():
            if not (path := folder / f"sweep-{name}.pdf").exists():
                write_for_user(path, pdf_of(sweep_figure(sweep)))
    except ExportError as error:
        notes = [*notes, f"The sweeps' figures were not drawn. {error}"]
    if notes:
        summary["notes"] = list(notes)
    return summary


def _remove_stale_sweeps(folder: Path, sweeps: Report) -> None:
    """A file that stays is still right, which spares starting a browser to draw it again."""
    try:
        before = dict(json.loads((folder / "report.json").read_bytes())["sweeps"])
    except (OSError, ValueError, LookupError, TypeError):
        before = {}
    stale = {f"sweep-{name}" for name in before.keys() | sweeps.keys() if before.get(name) != sweeps.get(name)}
    for path in folder.glob("sweep-*"):
        if path.stem in stale and path.suffix in (".csv", ".tex", ".pdf"):
            with write_errors(path), suppress(FileNotFoundError):
                path.unlink()
