"""Several folders of results as one table of top-1 accuracy, with a column for each data set."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.report import Analysis, Report
from tta_core.evaluation.report_files import report_csv
from tta_core.export.csv_file import to_csv
from tta_core.inputs.limits import FilePath
from tta_core.storage import write_for_user

_AVERAGE, _ABSENT = "Average", "n/a"
Folders = FilePath | Sequence[FilePath] | Mapping[str, FilePath]  # the last names the columns


@dataclass(frozen=True)
class Table:
    text: str
    latex: bytes
    csv: bytes

    def save(self, path: FilePath) -> None:
        files = {".tex": self.latex, ".csv": self.csv, ".txt": f"{self.text}\n".encode()}
        if (suffix := Path(path).suffix.lower()) not in files:
            raise InputError(f"A table cannot be written as {Path(path).name}. End it in {', '.join(files)}.")
        write_for_user(path, files[suffix])


def save_table(folders: Folders, path: FilePath, *, baseline: str | None = None) -> None:
    """One folder's full table, or several folders' top-1 side by side, as .tex, .csv or .txt."""
    table_of(folders, baseline).save(path)


def table_of(folders: Folders, baseline: str | None = None) -> Table:
    if isinstance(folders, str | os.PathLike):
        folders = [folders]
    columns = folders if isinstance(folders, Mapping) else column_names([("", folder) for folder in folders])
    if not columns:
        raise InputError("Name at least one folder of results.")
    if len(columns) > 1 and baseline:
        raise InputError("A baseline is for one folder's table. Several folders give top-1 alone.")
    analyses = {name: Analysis(ResultsFolder.open(folder), baseline) for name, folder in columns.items()}
    if len(analyses) > 1:
        return _side_by_side(analyses)
    summary = next(iter(analyses.values())).report
    return Table(tables.terminal(summary), tables.report_latex(summary), report_csv(summary))


def column_names(given: Sequence[tuple[str, FilePath]]) -> dict[str, FilePath]:
    """A folder with no name is known by its own."""
    columns = {name or Path(folder).resolve().name: folder for name, folder in given}
    if len(columns) < len(given):
        raise InputError("Two folders have one name. Name their columns, as in Pets=pets/results.")
    return columns


def _side_by_side(analyses: Mapping[str, Analysis]) -> Table:
    if taken := analyses.keys() & {"Method", _AVERAGE}:
        raise InputError(f"A column cannot be called {min(taken)}.")
    reports: list[Report] = [analysis.report for analysis in analyses.values()]
    holder = {key: each for each in reversed(reports) for key in each["results"]}
    keys = list(dict.fromkeys(key for each in reports for key in each["results"]))
    keys.sort(key=lambda key: holder[key]["results"][key]["stream"])

    header = ["Method", *analyses, _AVERAGE]
    texts, numbers = [header], []
    for key in keys:
        rows = [each["results"].get(key) for each in reports]
        top1 = [row["top1"] if row else None for row in rows]
        average = round(sum(filter(None, top1)) / len(top1), 2) if all(rows) else None  # else it could not be compared
        shown = [tables.spread(row, "top1") if row else _ABSENT for row in rows]
        texts.append([tables.marked_label(holder[key], key), *shown, _ABSENT if average is None else f"{average:.1f}"])
        numbers.append([*top1, average])

    columns = enumerate(zip(*numbers, strict=True), 1)
    bold = {(line, column) for column, values in columns for line in tables.best_in(values)}
    rules = [place for place, key in enumerate(keys, 1) if holder[key]["results"][key]["stream"]][:1]
    notes = [*([tables.STREAM_NOTE] if rules else []), *_caveats(analyses)]
    lines = [dict(zip(header, [text[0], *row], strict=True)) for text, row in zip(texts[1:], numbers, strict=True)]
    return Table("\n".join([*tables.aligned(texts), *notes]), tables.latex(texts, bold, rules, notes), to_csv(lines))


def _caveats(analyses: Mapping[str, Analysis]) -> list[str]:
    """Whatever differs along a row, beside the data set; and which columns are unfinished."""
    stated: dict[tuple[str, str], dict[str, str]] = {}  # (row, setting) → column → its value in words
    for column, analysis in analyses.items():
        stated.setdefault(("", "model"), {})[column] = analysis.results.settings["model"]
        for key, outcome in analysis.outcomes.items():
            for name in outcome.row.without("images", "classes"):
                owner = "" if name in outcome.row.shared() else f"{outcome.row.label} with "
                stated.setdefault((key, name), {})[column] = owner + outcome.row.stated[name]
    notes = [
        "; ".join(f"{column}: {words}" for column, words in by_column.items()) + "."
        for by_column in stated.values()
        if len(set(by_column.values())) > 1
    ]
    for column, analysis in analyses.items():
        if left := analysis.report["images_left"]:
            notes.append(f"{column} has {left:,} images still to do.")
    return list(dict.fromkeys(notes))
