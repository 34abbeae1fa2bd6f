"""Files that give each image's label: tables of paths and labels, and CoOp's split files."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tta_core.errors import InputError
from tta_core.inputs import tables
from tta_core.inputs.document_tables import table_in
from tta_core.inputs.documents import Pairs, parse_document
from tta_core.inputs.limits import MAX_LABEL_FILE_BYTES, decode_text, read_file
from tta_core.inputs.names import IMAGE_SUFFIX
from tta_core.inputs.tables import Column
from tta_core.inputs.wordnet import WORDNET_ID

LABEL_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".json")
_LABEL_HEADERS = (
    r"(class|label|category) ?names?",
    r"class(es)?|labels?|category|target",
    r"(class|label) ?(id|index)",
)
_NOT_LABELS = r"text|caption|prompt|description|split|set|(unnamed: 0)?|width|height|size"
_SAMPLE = 20


@dataclass(frozen=True)
class Labels:
    root: Path
    by_image: dict[str, str]  # path under the root → the label as it is written
    source: str  # in words


def read_label_file(path: Path, split: str) -> Labels:
    text = decode_text(read_file(path, MAX_LABEL_FILE_BYTES), path.name)
    if path.name.startswith("split_") and path.suffix == ".json":
        return _from_split(path, text, split)
    rows = _rows(text, path.suffix.lower())
    place, root, files = _find_images(path, rows)
    first = next(number for number, row in enumerate(rows) if _is_image(row, place, root, files))
    header = rows[first - 1] if first and not re.search(rf"{IMAGE_SUFFIX}|\d{{3}}", "".join(rows[first - 1])) else None
    body = [row for row in rows[first if header else 0 :] if any(row[place : place + 1])]
    images = [_normal(row[place]) for row in body]
    columns = tables.columns_of(
        [[*row[:place], "", *row[place + 1 :]] for row in body], header and [*header[:place], "", *header[place + 1 :]]
    )
    labels, source, wanted = _label_column(path, columns).cells, path.name, [True] * len(body)
    for splits in tables.best_headed(columns, ["split|set"])[:1]:
        wanted, source = [cell.lower() == split for cell in splits.cells], f"the {split} split of {path.name}"
        if len(set(splits.cells)) == 1:
            wanted, source = [True] * len(body), path.name
    by_image: dict[str, str] = {}
    for image, label, is_wanted in zip(images, labels, wanted, strict=True):
        if is_wanted and by_image.setdefault(files.get(image, image), label) != label:
            raise InputError(f"{path.name} gives {image} more than one label.")
    if unlabelled := sum(not label for label in by_image.values()):
        source += f", less {unlabelled} with no label"
    if unlabelled == len(by_image):
        raise InputError(f"No image has a label in {source}.")
    return Labels(root, {image: label for image, label in by_image.items() if label}, source)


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
    return [list(match.groups()) for line in lines if (match := spaced.fullmatch(line.strip()))]


def _normal(cell: str) -> str:
    return cell.replace("\\", "/").removeprefix("./")


def _is_image(row: Sequence[str], place: int, root: Path, files: dict[str, str]) -> bool:
    name = _normal(row[place]) if place < len(row) else ""
    return name in files or bool(re.search(f"{IMAGE_SUFFIX}$", name) and len(name) < 250 and (root / name).is_file())


def _find_images(path: Path, rows: list[list[str]]) -> tuple[int, Path, dict[str, str]]:
    """The column of paths, the folder that they start in, and the files' full names if the paths lack their suffix."""
    sample = rows[:_SAMPLE] + rows[:: max(1, len(rows) // _SAMPLE)]
    has_suffixes = any(re.search(f"{IMAGE_SUFFIX}$", cell) for row in sample for cell in row)
    near = path.parent
    for roots in ([near], sorted(near.glob("*/")), sorted(near.parent.glob("*/")) if _is_aside(near) else []):
        found = []
        for root in roots:
            files = {} if has_suffixes else _by_stem(root, rows)
            for place in range(max(map(len, sample), default=0)):
                if 4 * sum(_is_image(row, place, root, files) for row in sample) >= len(sample):
                    found.append((place, root, files))
                    break
        found = [each for each in found if each[1].name.lower() in path.stem.lower()] or found
        if len(found) > 1:
            places = " and ".join(root.name for _, root, _ in found[:2])
            raise InputError(f"The images that {path.name} lists are in both {places}. Move it into the right one.")
        if found:
            return found[0]
    raise InputError(f"The images that {path.name} lists are not beside it, or in a folder beside it.")


def _is_aside(folder: Path) -> bool:
    """Whether the folder is one that data sets keep their lists in, beside the images' own."""
    return bool(re.search("meta|annot|label|list|split|sets", folder.name, re.IGNORECASE))


def _by_stem(root: Path, rows: list[list[str]]) -> dict[str, str]:
    """The images in the root, and in the folders that the rows' paths name, by their paths without a suffix."""
    folders = {""} | {_normal(row[0]).rpartition("/")[0] for row in rows if row and len(row[0]) < 250}
    paths = (Path(folder, file.name) for folder in folders if "." not in folder for file in (root / folder).glob("*.*"))
    return {
        each.with_suffix("").as_posix(): each.as_posix() for each in paths if re.fullmatch(IMAGE_SUFFIX, each.suffix)
    }


def _label_column(path: Path, columns: list[Column]) -> Column:
    usable = [each for each in columns if not each.is_headed(_NOT_LABELS)]
    choices = (
        tables.best_headed(usable, _LABEL_HEADERS)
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
