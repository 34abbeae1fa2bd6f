"""Files that give each image's label: tables of paths and labels, and CoOp's split files."""

import json
import os
import re
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path

from tta_core.errors import InputError
from tta_core.inputs import tables
from tta_core.inputs.document_tables import table_in
from tta_core.inputs.documents import Pairs, parse_document
from tta_core.inputs.limits import MAX_LABEL_FILE_BYTES, decode_text, read_file
from tta_core.inputs.names import IMAGE_SUFFIX
from tta_core.inputs.tables import Column
from tta_core.inputs.trees import ANNOTATIONS
from tta_core.inputs.wordnet import WORDNET_ID

LABEL_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".json")
_LABEL_HEADERS = (
    r"(class|label|category) ?names?",
    r"class(es)?|labels?|category|target",
    r"(class|label) ?(id|index)",
)
_NOT_LABELS = r"text|caption|prompt|description|split|set|(unnamed: 0)?|width|height|size"
_PATH_HEADER = r"\D*(id|image|img|file|name|path)s?"
_SAMPLE = 20


class NoImagesError(InputError):
    """Nothing in the file names an image, so it may never have been meant to."""


@dataclass(frozen=True)
class Labels:
    root: Path
    by_image: dict[str, str]  # path under the root → the label as it is written
    source: str  # in words
    is_declared: bool = True  # False if its last column may as well be a licence or an address


def read_label_file(path: Path, split: str) -> Labels:
    text = decode_text(read_file(path, MAX_LABEL_FILE_BYTES), path.name)
    if path.name.startswith("split_") and path.suffix == ".json":
        return _from_split(path, text, split)
    rows = _rows(text, path.suffix.lower())
    place, root = _find_images(path, rows)
    header, body = _header_and_body(rows, place)
    images = _paths(root, [row[place] for row in body])

    def beside_the_path(row: list[str]) -> list[str]:
        return [*row[:place], *row[place + 1 :]]

    columns = tables.columns_of(list(map(beside_the_path, body)), header and beside_the_path(header))
    if not columns and all("/" in image for image in images):
        columns = [Column("label", [image.rpartition("/")[0] for image in images])]
    column, source = _label_column(path, columns), path.name
    labelled = list(zip(images, column.cells, strict=True))
    for splits in tables.best_headed(columns, ["split|set"])[:1]:
        if len(set(splits.cells)) > 1:
            labelled = [pair for pair, cell in zip(labelled, splits.cells, strict=True) if cell.lower() == split]
            source = f"the {split} split of {path.name}"
    by_image: dict[str, str] = {}
    for image, label in labelled:
        if by_image.setdefault(image, label) != label:
            raise InputError(f"{path.name} gives {image} more than one label.")
    kept = {image: label for image, label in by_image.items() if label}
    if not kept:
        raise InputError(f"No image has a label in {source}.")
    if unlabelled := len(by_image) - len(kept):
        source += f", less {unlabelled} with no label"
    is_declared = any(map(column.is_headed, _LABEL_HEADERS)) or (not header and all(map(tables.is_id, kept.values())))
    return Labels(root, kept, source, is_declared)


def _rows(text: str, suffix: str) -> list[list[str]]:
    """With any header among them. Lines of a name, a space and a label may have further spaces in either."""
    lines = tables.content_lines(text)
    if lines and suffix in (".json", ".jsonl") and isinstance(tree := parse_document(lines, suffix), Pairs | list):
        if isinstance(tree, Pairs) and all(re.search(IMAGE_SUFFIX, key) for key, _ in tree.items):
            return [[key, str(label)] for key, label in tree.items]
        columns = table_in(tree)
        header = [[each.header or "" for each in columns]] if any(each.header for each in columns) else []
        return header + [list(row) for row in zip(*(each.cells for each in columns), strict=True)]
    last = lines[-1].strip() if lines else ""
    if suffix in tables.TABLE_SUFFIXES or "\t" in last or re.match(rf"\S+[,;]|.*{IMAGE_SUFFIX}\"?[,;]", last):
        return tables.split_rows(lines)
    spaced = re.compile(rf"(.*?{IMAGE_SUFFIX}(?!\S)|\S+)\s*(.*)")
    pairs = (match.groups() for line in lines if (match := spaced.fullmatch(line.strip())))
    return [[name, *(rest.split() if re.fullmatch(r"[-0-9. ]+", rest) else [rest])] for name, rest in pairs]


def _header_and_body(rows: list[list[str]], place: int) -> tuple[list[str] | None, list[list[str]]]:
    """The header is the last row near the top whose cell in the column of paths is a word for one, and not a path."""
    rows = [row for row in rows if any(row[place : place + 1])]
    with_suffixes = _has_suffix(rows[-1][place])
    headers = [
        number
        for number, row in enumerate(rows[:5])
        if not _has_suffix(row[place]) and (with_suffixes or re.fullmatch(_PATH_HEADER, row[place], re.IGNORECASE))
    ]
    return (rows[headers[-1]], rows[headers[-1] + 1 :]) if headers else (None, rows)


def _has_suffix(cell: str) -> bool:
    return bool(re.search(f"{IMAGE_SUFFIX}$", cell))


def _paths(root: Path, cells: list[str]) -> list[str]:
    """Each as a path under the root. One with no suffix gets its file's."""

    @cache
    def stems(folder: str) -> dict[str, str]:
        try:
            return {name.rpartition(".")[0]: name for name in sorted(os.listdir(root / folder)) if _has_suffix(name)}
        except (OSError, ValueError):
            return {}

    def path(cell: str) -> str:
        name = cell.replace("\\", "/").removeprefix("./")
        if name.startswith("/") and not os.path.isfile(name):  # Places365 starts them at its own root
            name = name.lstrip("/")
        folder, slash, stem = name.rpartition("/")
        return name if _has_suffix(name) else folder + slash + stems(folder).get(stem, stem)

    return list(map(path, cells))


def _find_images(path: Path, rows: list[list[str]]) -> tuple[int, Path]:
    """The column of paths, and the folder that they start in."""
    sample = rows[:_SAMPLE] + rows[:: max(1, len(rows) // _SAMPLE)]
    columns = list(zip_longest(*sample, fillvalue=""))
    # An index that pandas added has no header, and can look like the stems of numbered files.
    places = sorted(range(len(columns)), key=lambda place: columns[place][0] in ("", "Unnamed: 0"))

    def holds_images(root: Path, place: int) -> bool:
        files = filter(_has_suffix, _paths(root, list(columns[place])))
        return 4 * sum(os.path.isfile(root / file) for file in files) >= len(sample)

    near = path.parent
    is_aside = re.search("meta|annot|label|list|split|sets", near.name, re.IGNORECASE)
    for roots in [near], near.glob("*/"), near.parent.glob("*/") if is_aside else []:
        usable = [root for root in sorted(roots) if root == near or not ANNOTATIONS.fullmatch(root.name)]
        for place in places:
            found = [root for root in usable if holds_images(root, place)]
            found = [root for root in found if root.name.lower() in path.stem.lower()] or found
            if len(found) > 1:
                both = " and ".join(root.name for root in found[:2])
                raise InputError(f"The images that {path.name} lists are in both {both}. Move it into the right one.")
            if found:
                return place, found[0]
    raise NoImagesError(f"The images that {path.name} lists are not beside it, or in a folder beside it.")


def _label_column(path: Path, columns: list[Column]) -> Column:
    usable = [each for each in columns if not each.is_headed(_NOT_LABELS)]
    headed = tables.best_headed(usable, _LABEL_HEADERS)
    choices = (
        [each for each in headed if not all(map(tables.is_id, each.cells))]
        or headed
        or [each for each in usable if each.holds(re.compile(WORDNET_ID))]
        or usable
    )
    if len(choices) != 1:
        found = "several columns beside the paths" if choices else "no column of labels"
        raise InputError(f"{path.name} has {found}. Head the one with the classes “label”.")
    return choices[0]


def _from_split(path: Path, text: str, split: str) -> Labels:
    """Entries are [path, number, name]. The paths start in a folder whose name differs with the data set."""
    try:
        labels = {str(image): str(name) for image, _, name in json.loads(text)[split]}
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path.name} is not a CoOp split file with a “{split}” list of [path, number, name]."
        ) from error
    sample = list(labels)[:_SAMPLE]
    for root in (path.parent, *sorted(path.parent.glob("*/"))):
        if any((root / image).is_file() for image in sample):
            return Labels(root, labels, f"the {split} split of {path.name}")
    raise InputError(f"The images that {path.name} lists are not beside it.")
