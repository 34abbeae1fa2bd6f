"""Labelled images as people have them: a folder for each class, a table of paths and labels, or a CoOp split file."""

import re
from collections.abc import Callable
from pathlib import Path

from tta_core.errors import InputError
from tta_core.inputs.class_lists import ClassSource, load_class_list
from tta_core.inputs.classes import spoken
from tta_core.inputs.datasets import LabelledFolder
from tta_core.inputs.label_files import LABEL_SUFFIXES, Labels, NoImagesError, read_label_file
from tta_core.inputs.limits import FilePath
from tta_core.inputs.matching import lister, match_labels
from tta_core.inputs.tables import is_id
from tta_core.inputs.trees import folder_labels, images_under

_METADATA = ("metadata.csv", "metadata.jsonl")  # Hugging Face's
_MAX_TABLES = 30  # more text files than this are notes on single images


def read_folder(path: FilePath, classes: ClassSource | None = None, split: str = "test") -> LabelledFolder:
    """The classes are those present, unless a list is given. `split` applies to a file that has splits."""
    listed, path = None if classes is None else load_class_list(classes), Path(path)
    if not path.exists():
        raise InputError(f"{path.name} does not exist.")
    if path.is_file():
        labels, loose = read_label_file(path.parent.resolve() / path.name, split), 0
    else:
        labels, loose = _labels_in(path.resolve(), split, lister(listed))
    folder = None if labels.source else labels.root.name
    matched = match_labels(sorted(set(labels.by_image.values())), listed, folder=folder)
    layout = (labels.source or matched.by) + (f", less {loose} outside any class's folder" if loose else "")
    images = {image: matched.index[label] for image, label in sorted(labels.by_image.items())}
    return LabelledFolder(labels.root, layout, matched.classes, images, labels.by_image)


def _labels_in(root: Path, split: str, is_listed: Callable[[str], bool]) -> tuple[Labels, int]:
    """From a file in the folder, or else from its folders; and the count of images that this leaves out."""
    if splits := sorted(root.glob("split_zhou_*.json")):
        if len(splits) > 1:
            raise InputError(f"{root.name} has several split files. Name the one to use in place of the folder.")
        return read_label_file(splits[0], split), 0
    images = images_under(root)
    tables, failure = _tables_in(root, split)
    try:
        folders = folder_labels(root, images, is_listed)
    except InputError:
        if not tables and failure:
            raise failure from None
        if not tables:
            raise
        return _only(root, tables), 0
    if not all(map(is_listed, tops := set(folders.values()))):
        if tables and len(tops) == 1:
            return _only(root, tables), 0
        for name, table in tables.items():
            if table.is_declared and _contradicts(table, root, folders):
                if name in _METADATA:
                    return table, 0
                raise InputError(
                    f"{name} labels the images otherwise than their folders do. Name it in place of {root.name} to "
                    "use it. To use the folders, list them with --classes."
                )
    return Labels(root, folders, ""), len(images) - len(folders)


def _tables_in(root: Path, split: str) -> tuple[dict[str, Labels], InputError | None]:
    """The files that label images here, and what is wrong with a file that was surely meant to."""
    paths = [path for path in sorted(root.iterdir()) if path.suffix.lower() in LABEL_SUFFIXES]
    paths = [path for path in paths if not re.search(r"^\.|^readme|^licen[cs]e|submission", path.name, re.IGNORECASE)]
    paths = [path for path in paths if path.name in _METADATA] or paths
    tables = {}
    failure: InputError | None = None
    for path in paths if len(paths) <= _MAX_TABLES else []:
        try:
            tables[path.name] = read_label_file(path, split)
        except NoImagesError as error:
            failure = error if path.name in _METADATA else failure
        except InputError as error:
            failure = error if path.suffix.lower() != ".txt" else failure
    return tables, failure


def _only(root: Path, tables: dict[str, Labels]) -> Labels:
    if len(tables) > 1:
        raise InputError(f"{root.name} has several label files: {', '.join(tables)}. Name one in place of the folder.")
    return next(iter(tables.values()))


def _contradicts(table: Labels, root: Path, folders: dict[str, str]) -> bool:
    """Whether it splits a folder between classes, or calls one by another name. An id may stand for any name."""
    prefix = "" if table.root == root else f"{table.root.name}/"
    pairs = {(folders[prefix + image], label) for image, label in table.by_image.items() if prefix + image in folders}
    if len(pairs) > len({folder for folder, _ in pairs}):
        return True
    named = [(spoken(folder), spoken(label)) for folder, label in pairs if not (is_id(folder) or is_id(label))]
    return bool(named) and not any(label in folder or folder in label for folder, label in named)
