"""Several folders of results as one table of top-1 accuracy, with a column for each data set."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.outcomes import Outcome
from tta_core.evaluation.report import Analysis
from tta_core.evaluation.report_files import report_csv
from tta_core.export.csv_file import to_csv
from tta_core.inputs.limits import FilePath
from tta_core.storage import write_for_user

_AVERAGE, _ABSENT = "Average", "n/a"
_Line = dict[str, Outcome]  # column → its row there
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


@checked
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


def _lines(analyses: Mapping[str, Analysis]) -> list[_Line]:
    """A row joins the line that has its settings, and else the one that has its key. Streams come last."""

    def identity(outcome: Outcome) -> object:
        return outcome.row.method, outcome.is_control, outcome.row.without("images", "classes")

    lines: list[_Line] = []
    for column, analysis in analyses.items():
        left = list(analysis.outcomes.values())
        for trait in (identity, attrgetter("key")):
            for line in lines:
                matches = [each for each in left if trait(each) == trait(_first(line))]
                if matches and column not in line:
                    line[column] = matches[0]
                    left.remove(matches[0])
        lines += [{column: outcome} for outcome in left]
    return sorted(lines, key=lambda line: _first(line).row.streams)


def _first(line: _Line) -> Outcome:
    return next(iter(line.values()))


def _side_by_side(analyses: Mapping[str, Analysis]) -> Table:
    if taken := analyses.keys() & {"Method", _AVERAGE}:
        raise InputError(f"A column cannot be called {min(taken)}.")
    lines, header = _lines(analyses), ["Method", *analyses, _AVERAGE]
    texts, numbers = [header], []
    for line in lines:
        rows = [each.report["results"][line[name].key] if name in line else None for name, each in analyses.items()]
        top1 = [row["top1"] if row else None for row in rows]
        average = round(sum(filter(None, top1)) / len(top1), 2) if all(rows) else None  # else it could not be compared
        shown = [tables.spread(row, "top1") if row else _ABSENT for row in rows]
        label = tables.marked_label(analyses[next(iter(line))].report, _first(line).key)
        texts.append([label, *shown, _ABSENT if average is None else f"{average:.1f}"])
        numbers.append([*top1, average])

    columns = enumerate(zip(*numbers, strict=True), 1)
    bold = {(place, column) for column, values in columns for place in tables.best_in(values)}
    rules = [place for place, line in enumerate(lines, 1) if _first(line).row.streams][:1]
    notes = [*([tables.STREAM_NOTE] if rules else []), *_caveats(analyses, lines)]
    cells = [dict(zip(header, [text[0], *row], strict=True)) for text, row in zip(texts[1:], numbers, strict=True)]
    return Table("\n".join([*tables.aligned(texts), *notes]), tables.latex(texts, bold, rules, notes), to_csv(cells))


def _caveats(analyses: Mapping[str, Analysis], lines: Sequence[_Line]) -> list[str]:
    """Whatever differs along a line, beside the data set; and which columns are unfinished."""
    facts = [{column: analysis.results.settings["model"] for column, analysis in analyses.items()}]
    for line in lines:
        row = _first(line).row
        for name in row.without("images", "classes"):
            owner = "" if name in row.shared() else f"{row.label} with "
            facts.append({column: owner + x.row.stated[name] for column, x in line.items() if name in x.row.stated})
    notes = [
        "; ".join(f"{column}: {words}" for column, words in by_column.items()) + "."
        for by_column in facts
        if len(set(by_column.values())) > 1
    ]
    for column, analysis in analyses.items():
        if left := analysis.report["images_left"]:
            notes.append(f"{column} has {left:,} images still to do.")
    return list(dict.fromkeys(notes))
