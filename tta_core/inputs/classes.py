"""Class lists, typed or saved, and the prompts made from them. A class is its index, never its name."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Final, Literal

from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_CLASS_FILE_BYTES, MAX_CLASSES, FilePath, read_file

IMAGENET: Final = "imagenet"
Classes = Literal["imagenet"] | tuple[str, ...]

_SEPARATORS = "\t;,，、"
_REMARK = re.compile(r"\s*(# |// |```|sep=.$)")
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
    return parse_classes(text, Path(name).suffix.lower())


def parse_classes(text: str, suffix: str = "") -> Classes:
    """Names one a line, or separated on one line, or as JSON. In a table, the column of names."""
    lines = [line for line in text.lstrip("\ufeff").splitlines() if line.strip() and not _REMARK.match(line)]
    if lines and (suffix == ".json" or re.match(r"""\s*[\[{]\s*["'\]}\[{\d]""", "".join(lines[:2]))):
        return check_classes(_json_names("\n".join(lines)))
    if len(lines) == 1:
        return check_classes(_rows(lines)[0])
    numbered = len(lines) > 2 and all(re.match(r"\s*n?\d+\s*[,;]\s*\D", line) for line in lines[1:])
    if lines and (suffix in (".csv", ".tsv") or "\t" in lines[0].strip() or numbered):
        lines = _name_column(_rows(lines))
        if not _HEADER.fullmatch(lines[0]) and (late := next(filter(_HEADER.fullmatch, lines[1:4]), None)):
            raise InputError(f"“{late}” looks like a header. Remove the rows above it, or add a first row “name”.")
    names = _without_ids([line.strip().rstrip(_SEPARATORS) for line in lines])
    return check_classes(names[1:] if names and _HEADER.fullmatch(names[0]) else names)


def _without_ids(lines: list[str]) -> list[str]:
    """Such as "n01440764 tench", "0 tench" or "1. tench". A name like "3 wheeler" keeps its number."""
    for pattern, first in (
        ("n[0-9]{8}[ ,;:]", None),
        ("([0-9]+)[ ,;:]", 0),
        ("([0-9]+)[,;:]", 1),
        ("([0-9]+)[.)] ", 1),
    ):
        found = list(filter(None, map(re.compile(pattern).match, lines)))
        if len(found) == len(lines) and all(
            first is None or id[1] == str(place + first) for place, id in enumerate(found)
        ):
            return [id.string[id.end() :] for id in found]
    return lines


def as_text(names: Sequence[str]) -> str:
    """Text that `parse_classes` reads back as these very names."""
    with suppress(InputError):
        if parse_classes(lines := "\n".join(names)) == tuple(names):
            return lines
    return json.dumps(list(names), ensure_ascii=False, indent=0)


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
    if not isinstance(parsed, dict):
        return parsed if isinstance(parsed, list) else [parsed]
    values = list(parsed.values())
    if len(values) == 1 and isinstance(values[0], list):  # {"classes": [...]}
        return values[0]
    if all(key.isdecimal() for key in parsed):  # {"0": "cat"}
        return [parsed[key] for key in sorted(parsed, key=int)]
    if all(isinstance(value, int) for value in values):  # {"cat": 0}
        return sorted(parsed, key=parsed.__getitem__)
    return values


def _rows(lines: list[str]) -> list[list[str]]:
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines[:50]]
    separator = next(
        (mark for mark in _SEPARATORS if 2 * sum(mark in line for line in unquoted) >= len(unquoted)), "\t"
    )
    try:
        rows = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise InputError(f"The class list cannot be split into names: {error}.") from error


def _name_column(rows: list[list[str]]) -> list[str]:
    """The only column that holds words, or else the one whose header says that it holds the names."""
    columns: dict[int, list[str]] = {}
    for row in rows:
        for position, cell in enumerate(row):
            if cell:
                columns.setdefault(position, []).append(cell)
    found = [cells for cells in columns.values() if cells[0].lower().endswith("name")] or list(columns.values())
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
