"""Class lists, typed or as they are published: parsed into rows of an id and a name, cleaned, and checked."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from tta_core.errors import InputError
from tta_core.inputs import tables
from tta_core.inputs.classes import IMAGENET, Classes, as_classes, class_names, spoken
from tta_core.inputs.document_tables import table_in
from tta_core.inputs.documents import Pairs, parse_document, tree_of
from tta_core.inputs.doubts import check_hashes, check_numbering, check_order, check_wrapping
from tta_core.inputs.headings import below_header, below_heading, first_row_is_set_apart
from tta_core.inputs.limits import MAX_CLASS_FILE_BYTES, MAX_CLASSES, MAX_NAME_LENGTH, FilePath, decode_text, read_file
from tta_core.inputs.names import Entry, are_years, check_names, cleaned, tidy, with_imagenet_names
from tta_core.inputs.plain_text import aligned_rows, without_comments

EXACT = "exact_names"  # {"exact_names": […]} is taken as it stands
_LONG_LIST = 100  # in a shorter one, with no ids, a repeated name is a slip
_MAY_BE_COUNTED = r"^[1-9][0-9]* \w|^\D+[ :=,;(][0-9]+\)?$"  # “12 otter” and “otter: 12”, but not “12: otter”

ClassSource = FilePath | Iterable[Any] | Mapping[Any, Any]


@dataclass(frozen=True)
class ClassList:
    entries: tuple[Entry, ...]  # in the order of the classes

    @property
    def classes(self) -> Classes:
        return as_classes([entry.name for entry in self.entries])


def load_class_list(source: ClassSource) -> ClassList:
    """From "imagenet", a file's path, or a list or dict such as a JSON file could hold."""
    if isinstance(source, str) and source == IMAGENET:
        return ClassList(tuple(Entry(name, number) for number, name in enumerate(class_names(IMAGENET))))
    if isinstance(source, str) or not isinstance(source, Iterable):
        return decode_class_list(read_file(source, MAX_CLASS_FILE_BYTES), Path(source).name)
    tree = tree_of(source)
    assert isinstance(tree, Pairs | list)
    return _from_document(tree, may_repeat=isinstance(tree, Pairs))


def load_classes(source: ClassSource) -> Classes:
    return IMAGENET if isinstance(source, str) and source == IMAGENET else load_class_list(source).classes


def decode_class_list(content: bytes, name: str) -> ClassList:
    return parse_class_list(decode_text(content, name), name)


def parse_class_list(text: str, file_name: str = "") -> ClassList:
    suffix = Path(file_name).suffix.lower()
    if text.startswith("{\\rtf"):
        raise InputError("The class list is rich text. Save it as plain text.")
    lines = tables.content_lines(re.sub("[\u200b\ufeff]", "", text))  # invisible, and would hide a comment
    if not lines:
        return _checked([], may_repeat=False)
    if suffix not in tables.TABLE_SUFFIXES and (tree := parse_document(lines, suffix)) is not None:
        return _from_document(tree, may_repeat=True)
    _check_count(len(lines) - 1)
    listed = _checked(_entries_in_text(text, without_comments(lines), Path(file_name)), may_repeat=False)
    check_hashes([entry.name for entry in listed.entries])
    return listed


@lru_cache(4)  # the page sends its list with every request
def parse_classes(text: str) -> Classes:
    return parse_class_list(text).classes


def as_text(names: Sequence[str]) -> str:
    """Text that `parse_classes` reads back as these very names."""
    with suppress(InputError):
        if class_names(parse_classes(lines := "\n".join(names))) == tuple(names):
            return lines
    return json.dumps({EXACT: list(names)}, ensure_ascii=False, indent=0)


def exact_names(names: Iterable[object]) -> tuple[str, ...]:
    """Checked, but neither cleaned nor put in another order."""
    given = list(names)
    if not all(isinstance(name, str) for name in given):
        raise InputError("Every class name must be text.")
    kept = tuple(filter(None, (tidy(str(name)) for name in given)))
    if len(kept) < 2:
        found = "has only one name" if kept else "is empty"
        raise InputError(f"The class list {found}. Give at least two names, one a line or separated by commas.")
    _check_count(len(kept))
    if re.search(r"[\x00-\x1f\ud800-\udfff]", "".join(kept)):
        raise InputError("The class list holds characters that are not text.")
    return kept


def _check_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"The class list has more than {MAX_CLASSES:,} names; the limit is {MAX_CLASSES:,}.")


def _from_document(tree: Pairs | list[object], *, may_repeat: bool) -> ClassList:
    match tree:
        case Pairs([(key, list(names))]) if key == EXACT:
            return ClassList(tuple(map(Entry, exact_names(names))))
    return _checked(tables.entries_of(table_in(tree)), may_repeat=may_repeat)


def _entries_in_text(text: str, lines: list[str], file: Path) -> list[Entry]:
    """One line of names, a table, or a name a line. Only a table's commas separate anything on several lines."""
    rows, suffix = tables.split_rows(lines), file.suffix.lower()
    if not _is_table(rows) and (aligned := aligned_rows(lines)):
        return tables.entries_of(tables.headed_columns(aligned))
    is_wrapped = suffix not in tables.TABLE_SUFFIXES and all(re.search(r"[,;，、]\s*$", line) for line in lines[:-1])
    if len(lines) > 1 and (suffix in tables.TABLE_SUFFIXES or "\t" in lines[0].strip() or _is_table(rows)):
        columns = tables.headed_columns(rows)
        if len(columns) == 1 and columns[0].header is None:
            cells = list(filter(None, columns[0].cells))
            return list(map(Entry, below_header(cells, file.stem, is_set_apart=first_row_is_set_apart(text))))
        return tables.entries_of(columns)
    if len(lines) == 1 or is_wrapped:
        names = [cell for row in rows for cell in row if cell]
        if all(tables.is_header(name) or tables.is_id_header(name) for name in names):
            return []
        opening, colon, rest = names[0].partition(":")
        if colon and tables.is_header(opening):  # classes: cat, dog
            names = list(filter(None, [rest, *names[1:]]))
        if len(names) > 2 and (last := re.fullmatch(r"(?:and|or) (.+?)\.?", names[-1])):  # cat, dog, and fox.
            names[-1] = last[1]
        return list(map(Entry, below_heading(names)))
    names = [line.strip().strip("|").rstrip(tables.SEPARATORS).strip() for line in lines]
    entries = list(map(Entry, below_heading(names)))
    check_wrapping(entries)
    return entries


def _is_table(rows: list[list[str]]) -> bool:
    """Rows of one width, with a column of ids or under a header."""
    body = rows[1:]
    if len(set(map(len, body))) != 1 or sum(map(bool, body[0])) < 2:
        return False
    if all(row[0].isdecimal() and re.match(r"[0-9]{3}( |$)", row[1]) for row in body):  # 5,000 yen
        return False
    if all(re.match(r"[1-9][0-9]?(,[0-9]+)+-[^\W\d]", ",".join(row)) for row in rows):  # 1,2-dichloroethane
        return False
    ids = [column for column in zip(*body, strict=True) if all(map(tables.is_id, column))]
    has_ids = any(not (all(map(str.isdecimal, column)) and are_years(map(int, column))) for column in ids)
    return has_ids or (len(rows[0]) > 1 and any(map(tables.is_header, rows[0])))


def _checked(entries: list[Entry], *, may_repeat: bool) -> ClassList:
    _check_count(len(entries))
    if long := next((entry.name for entry in entries if len(entry.name) > MAX_NAME_LENGTH), None):
        raise InputError(f"“{long[:60]}…” is too long for the model. Put each name on a line of its own.")
    had_numbers = any(entry.number is not None for entry in entries)
    entries = with_imagenet_names(cleaned(entries))
    names = exact_names(entry.name for entry in entries)
    check_names(names)
    check_numbering(entries, f'Remove it, write ids as “1. name”, or keep it with {{"{EXACT}": ["…", "…"]}}.')
    if not had_numbers and all(re.search(_MAY_BE_COUNTED, entry.written) for entry in entries):
        check_order(entries)
    ids = [entry.key if entry.number is None else entry.number for entry in entries]
    if None not in ids and (twice := _most_repeated(ids))[1] > 1:
        raise InputError(f"The id {twice[0]} is given to more than one class.")
    name, count = _most_repeated(list(map(spoken, names)))
    if 2 * len(set(map(spoken, names))) < len(names):
        raise InputError(f"“{name}” is listed {count} times. These look like the labels of images, not a class list.")
    if count > 1 and not (may_repeat or None not in ids or len(names) >= _LONG_LIST):
        raise InputError(f"The class “{[each for each in names if spoken(each) == name][1]}” is listed twice.")
    return ClassList(tuple(sorted(entries, key=lambda entry: entry.number or 0)))


def _most_repeated(values: Sequence[object]) -> tuple[object, int]:
    return Counter(values).most_common(1)[0]
