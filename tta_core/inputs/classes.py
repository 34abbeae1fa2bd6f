"""Class lists, typed or saved, and the prompts made from them. A class is its index, never its name."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Final, Literal

from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_CLASS_FILE_BYTES, MAX_CLASSES, FilePath, read_file

IMAGENET: Final = "imagenet"
Classes = Literal["imagenet"] | tuple[str, ...]

_SEPARATORS = "\t;,，、"
_HEADER = re.compile(r"((class|label|category)[ _]?)?names?|class(es)?|labels?|categor(y|ies)", re.IGNORECASE)


def load_classes(source: FilePath | Iterable[str]) -> Classes:
    """From "imagenet", the path of a .txt, .csv or .json file, or the names themselves."""
    if isinstance(source, str) and source == IMAGENET:
        return IMAGENET
    if isinstance(source, str) or not isinstance(source, Iterable):
        return decode_classes(read_file(source, MAX_CLASS_FILE_BYTES), Path(source).name)
    return check_classes(source)


def decode_classes(content: bytes, name: str) -> Classes:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    return parse_classes(text, table=name.lower().endswith((".csv", ".tsv")))


def parse_classes(text: str, *, table: bool = False) -> Classes:
    """Names one a line, or separated on one line, or as JSON. In a table, the column of names."""
    text = text.lstrip("\ufeff").strip()
    if re.match(r"""[\[{]\s*["'\]}\[{\d]""", text):
        return check_classes(_json_names(text))
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        return check_classes(_rows(lines)[0])
    if lines and (table or "\t" in lines[0].strip()):
        lines = _name_column(_rows(lines))
    return check_classes(lines[1:] if lines and _HEADER.fullmatch(lines[0].strip()) else lines)


def check_classes(names: Iterable[str]) -> Classes:
    given = list(names)
    if not all(isinstance(name, str) for name in given):
        raise InputError("Every class name must be text.")
    tidy = tuple(unicodedata.normalize("NFC", " ".join(name.split())) for name in given if name.strip())
    if len(tidy) < 2:
        found = "has only one name" if tidy else "is empty"
        raise InputError(f"The class list {found}. Give at least two names, one a line or separated by commas.")
    if len(tidy) > MAX_CLASSES:
        raise InputError(f"The class list has {len(tidy):,} names; the limit is {MAX_CLASSES:,}.")
    if re.search(r"[\x00-\x1f\ud800-\udfff]", "".join(tidy)):
        raise InputError("The class list holds characters that are not text.")
    seen: set[str] = set()
    for name in tidy:
        if spoken(name) in seen:
            if tidy == class_names(IMAGENET):  # which has "missile" and "sunglasses" twice
                return IMAGENET
            raise InputError(f"The class “{name}” is listed twice.")
        seen.add(spoken(name))
    return tidy


def class_names(classes: Classes) -> tuple[str, ...]:
    if classes != IMAGENET:
        return classes
    from open_clip import IMAGENET_CLASSNAMES  # a second to import, and stored runs hold their own names

    return tuple(IMAGENET_CLASSNAMES)


def spoken(name: str) -> str:
    """Names that are the same here give CLIP the same prompt."""
    return unicodedata.normalize("NFC", " ".join(name.replace("_", " ").split())).casefold()


def index_of(name: str, names: Sequence[str]) -> int:
    known = list(map(spoken, names))
    if spoken(name) in known:
        return known.index(spoken(name))
    near = "".join(f" Did you mean “{each}”?" for each in get_close_matches(spoken(name)[:100], known, 1))
    raise InputError(f"“{name[:60]}” is not one of the classes.{near}")


def ensemble_templates() -> list[str]:
    from open_clip import OPENAI_IMAGENET_TEMPLATES

    return [template("{}") for template in OPENAI_IMAGENET_TEMPLATES]


def prompts(names: Sequence[str], template: str) -> tuple[str, ...]:
    return tuple(template.replace("{}", name.replace("_", " ")) for name in names)


def _json_names(text: str) -> list[str]:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The class list is not valid JSON: {error}.") from error
    if isinstance(parsed, list):
        return parsed
    values = list(parsed.values())
    if len(values) == 1 and isinstance(values[0], list):  # {"classes": [...]}
        return values[0]
    if all(key.isdecimal() for key in parsed):  # {"0": "cat"}
        return [parsed[key] for key in sorted(parsed, key=int)]
    if all(isinstance(value, int) for value in values):  # {"cat": 0}
        return sorted(parsed, key=parsed.get)
    return values


def _rows(lines: list[str]) -> list[list[str]]:
    unquoted = re.sub(r'"[^"]*"', "", lines[0]) if lines else ""
    separator = next((mark for mark in _SEPARATORS if mark in unquoted), "\t")
    try:
        return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
    except csv.Error as error:
        raise InputError(f"The class list cannot be split into names: {error}.") from error


def _name_column(rows: list[list[str]]) -> list[str]:
    """The only column that holds words, or else the one whose header says that it holds the names."""
    columns: dict[int, list[str]] = {}
    for row in rows:
        for position, cell in enumerate(row):
            if cell:
                columns.setdefault(position, []).append(cell)
    found = list(columns.values())
    if len(found) > 1:
        found = [cells for cells in found if not all(re.fullmatch(r"n?[\d.]+", cell) for cell in cells[1:])]
    if len(found) > 1:
        found = [cells for cells in found if _HEADER.fullmatch(cells[0])]
    if len(found) != 1:
        raise InputError("The class list has several columns. Head the one with the class names “name”.")
    if len(columns) > 1 and not _HEADER.fullmatch(found[0][0]) and _numbers_start_below(rows):
        return found[0][1:]
    return found[0]


def _numbers_start_below(rows: list[list[str]]) -> bool:
    """Whether the first row is a header, as "id" is above 0, 1, 2."""
    first, second = ([cell for cell in row if re.fullmatch(r"n?[\d.]+", cell)] for row in [*rows, []][:2])
    return bool(second) and not first
