"""Delimited text as a table, and which of a table's columns hold the ids and the names."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from tta_core.errors import InputError
from tta_core.inputs.doubts import check_order
from tta_core.inputs.names import MACHINE_ID, Entry
from tta_core.inputs.wordnet import WORDNET_ID

SEPARATORS = "\t;,，、|"
TABLE_SUFFIXES = (".csv", ".tsv")

_BLANK = SEPARATORS + " \xa0\u3000\u200b\ufeff"
_REMARK = re.compile(r"\s*(#+( |$)|// |```|sep=.$|[-|:= ]{3,}$)")  # the last is Markdown's rule
_NUMBER = re.compile(r"-?[0-9]{1,9}(\.0+)?")
_KEY = re.compile(f"{WORDNET_ID}|{MACHINE_ID}")
_ANY_FIGURE = re.compile(r"[-+]?[0-9.,]+%?")
_KIND = "(class|label|category)"
_HEADER = re.compile(rf"(({_KIND}|display) ?)?names?|class(es)?|labels?|categor(y|ies)")
_NAME_HEADERS = (
    r"display ?name",
    rf"({_KIND} ?)?names?",
    r"(?!file|folder|dir|path).*name",
    r"class(es)?|labels?|categor(y|ies)",
)  # by rank
_ID_HEADERS = (
    rf"{_KIND} ?(id|index|idx|number|no)",
    rf"id|index|idx|number|no|#|{_KIND}|target|wnid|synset|code|key",
    r".*(id|index|idx)",
    r"(unnamed: 0)?",
)
_TALLY = r".*(count|total|images|samples|size|rank|freq(uency)?)"


@dataclass(frozen=True)
class Column:
    header: str | None  # None if the table has none
    cells: Sequence[str]
    is_guessed: bool = False  # the header is ours, not the file's

    def holds(self, pattern: re.Pattern[str]) -> bool:
        return all(pattern.fullmatch(cell) for cell in self.cells if cell)

    def is_headed(self, pattern: str) -> bool:
        return self.header is not None and bool(re.fullmatch(pattern, _words(self.header)))


def _words(header: str) -> str:
    return " ".join(header.lower().replace("_", " ").strip("\"'*.: ").split())


def is_header(cell: str) -> bool:
    return bool(_HEADER.fullmatch(_words(cell)))


def is_id_header(cell: str) -> bool:
    return any(re.fullmatch(pattern, _words(cell)) for pattern in _ID_HEADERS[:2])


def is_id(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _KEY.fullmatch(cell))


def is_figure(cell: str) -> bool:
    return bool(_ANY_FIGURE.fullmatch(cell))


def content_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip(_BLANK) and not _REMARK.match(line)]


def split_rows(lines: Sequence[str]) -> list[list[str]]:
    """At a separator that half of the lines have, and the first line too if there is such a one."""
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines[:50]]
    counts = {mark: sum(mark in line for line in unquoted) for mark in SEPARATORS}
    common = [mark for mark, count in counts.items() if 2 * count >= len(unquoted)]
    separator = next((mark for mark in common if mark in unquoted[0]), next(iter(common), "\t"))
    try:
        rows = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
        return [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise InputError(f"The table cannot be split into columns: {error}.") from error


def columns_of(rows: Sequence[Sequence[str]], header: Sequence[str] | None = None) -> list[Column]:
    """Those that are not empty."""
    headers = [*(header or []), *[None if header is None else ""] * max(map(len, rows), default=0)]
    every = zip(headers, zip_longest(*rows, fillvalue=""), strict=False)
    return [Column(title, cells) for title, cells in every if any(cells)]


def headed_columns(rows: list[list[str]]) -> list[Column]:
    """Under their header, if a row near the top is one. The title that a spreadsheet has above it is dropped."""
    top = next((place for place, row in enumerate(rows[:10]) if any(row[1:])), 0)
    if rows and _is_header_row(rows[top], rows[top + 1 : top + 4]) and not (top and is_header(rows[0][0])):
        return columns_of(rows[top + 1 :], rows[top])
    if late := next((cell for row in rows[1:4] for cell in row if is_header(cell)), None):
        raise InputError(f"“{late}” looks like a header. Remove the rows above it, or add a first row “name”.")
    return columns_of(rows)


def _is_header_row(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """It has a header's word, or has no id where the rows below have theirs."""
    columns = [(cell, under) for cell, *under in zip_longest(row, *below, fillvalue="") if any(under)]
    above_ids = [cell for cell, under in columns if all(map(is_id, under))]
    if above_ids:
        return not any(is_id(cell) or is_figure(cell) for cell in above_ids)
    if list(row) == ["0"]:  # what pandas calls a column that has no name
        return bool(below) and not any(is_id(each[0]) for each in below)
    return any(map(is_header, row)) or (len(row) > 1 and any(map(is_id_header, row)))


def best_headed(columns: Sequence[Column], ranks: Sequence[str]) -> list[Column]:
    """Those whose header fits the best pattern that any fits."""
    return next(filter(None, ([each for each in columns if each.is_headed(rank)] for rank in ranks)), [])


def entries_of(columns: Sequence[Column]) -> list[Entry]:
    """A row with no name is a gap: the others keep their ids."""
    if all(each.is_headed(_ID_HEADERS[0] + "|id|index") and each.holds(_NUMBER) for each in columns):
        return []
    names = _name_column(columns)
    others = [each for each in columns if each is not names]
    # A count under an unknown header is the ids, sooner than the row numbers that pandas puts under none.
    marked = best_headed(others, _ID_HEADERS[:-1]) + _counting(others)
    ids = (marked or best_headed(others, _ID_HEADERS)) + [each for each in others if each.header is None]
    numbers = next((each for each in ids if _is_numbered(each)), None)
    keys = [each for each in others if each.holds(_KEY)] + [each for each in ids if not each.holds(_ANY_FIGURE)]

    def entry(row: int) -> Entry:
        if numbers and not _NUMBER.fullmatch(numbers.cells[row]):
            odd = numbers.cells[row] or names.cells[row]
            raise InputError(f"“{odd[:60]}” is not numbered, as the other classes are. Give it a number, or remove it.")
        number = int(float(numbers.cells[row])) if numbers else None
        key = keys[0].cells[row] if keys else ""
        return Entry(names.cells[row], number, key or None)

    entries = [entry(row) for row, name in enumerate(names.cells) if name.strip()]
    if numbers and (numbers.header is None or numbers.is_guessed):
        check_order(entries)
    return entries


def has_own_numbers(columns: Sequence[Column]) -> bool:
    """Whether one of them numbers the classes, by its header or by its count."""
    return bool(best_headed(list(filter(_is_numbered, columns)), _ID_HEADERS[:2]) or _counting(columns))


def _counting(columns: Sequence[Column]) -> list[Column]:
    """Those that count up under any header but a tally's."""
    headed = [each for each in columns if each.header and not each.is_headed(f"{_ID_HEADERS[-1]}|{_TALLY}")]
    return list(filter(_counts_up, headed))


def _is_numbered(column: Column) -> bool:
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in column.cells) > len(column.cells)


def _counts_up(column: Column) -> bool:
    """From 0 or 1, in any order and with few gaps."""
    numbers = {int(float(cell)) for cell in column.cells if _NUMBER.fullmatch(cell)}
    return len(numbers) == len(column.cells) and min(numbers) in (0, 1) and max(numbers) <= 2 * len(numbers)


def _name_column(columns: Sequence[Column]) -> Column:
    """The one whose header says so, or else the only one that holds words."""
    worded = [each for each in columns if not (each.holds(_KEY) or each.holds(_ANY_FIGURE) or _is_numbered(each))]
    not_keys = [each for each in columns if not each.holds(_KEY)]
    choices = (
        best_headed(not_keys, _NAME_HEADERS[:2])
        or best_headed(worded, _NAME_HEADERS[2:])
        or [each for each in worded if not each.is_headed(_ID_HEADERS[1])]
        or worded
        or [each for each in columns if each.holds(_KEY)]
        or columns
    )
    if len(choices) > 1:
        raise InputError("The class list has several columns. Head the one with the class names “name”.")
    return choices[0]
