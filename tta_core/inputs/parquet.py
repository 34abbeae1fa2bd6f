"""Parquet files as the Hugging Face Hub lays them out: a column of image files, and one of labels."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tta_core.errors import InputError, first_line
from tta_core.inputs.class_lists import ClassSource, load_class_list
from tta_core.inputs.datasets import Dataset
from tta_core.inputs.hub import image_column, label_column, matched_labels

_SPLIT = re.compile(r"(?<![a-z])(test|val(?:id(?:ation)?)?|train)(?![a-z])")
_PREFERRED = ("test", "validation", "valid", "val")
_BATCH, _BUFFER_BYTES = 16, 1 << 20


class _Reader:
    """Goes through a row group a few images at a time, since one group can be the whole file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._path: Path | None = None
        self._batches: Iterator[Any] = iter(())
        self._held: dict[int, Any] = {}  # row → cell, for the last two batches, as threads ask a little out of order
        self._next = self._end = 0

    def cell(self, path: Path, row: int) -> Any:
        with self._lock, _errors(path):
            if path != self._path or not (row in self._held or self._next <= row < self._end):
                self._seek(path, row)
            while row not in self._held:
                cells = next(self._batches).column(0).to_pylist()
                recent = {place: cell for place, cell in self._held.items() if place >= self._next - _BATCH}
                self._held = recent | dict(enumerate(cells, self._next))
                self._next += len(cells)
            return self._held[row]

    def _seek(self, path: Path, row: int) -> None:
        self._path, self._held, self._end = None, {}, 0
        file = _open(path)
        for group in range(file.num_row_groups):
            self._next, self._end = self._end, self._end + file.metadata.row_group(group).num_rows
            if row < self._end:
                self._batches = file.iter_batches(_BATCH, [group], [image_column(file.schema_arrow.names)])
                self._path = path
                return
        raise InputError(f"{path.name} has no row {row}.")


@dataclass(frozen=True, eq=False)
class LabelledParquet(Dataset):
    """An image is named by its file's path under the root, and its row."""

    KIND = "parquet"

    root: Path
    _reader: _Reader = field(default_factory=_Reader, repr=False)

    def content(self, image: str) -> bytes:
        file, _, row = image.rpartition("#")
        cell = self._reader.cell(self.root / file, int(row))
        content = cell.get("bytes") if isinstance(cell, dict) else cell
        if not isinstance(content, bytes):
            raise InputError(f"Row {row} of {file} holds no image file.")
        return content


def parquet_files(path: Path) -> list[Path]:
    """The file itself, or those in the folder or in one of its folders, as the Hub's `data`."""
    if path.is_file():
        return [path] if path.suffix == ".parquet" else []
    found = [*path.glob("*.parquet"), *path.glob("*/*.parquet")]
    return sorted(each for each in found if not each.name.startswith("."))


def read_parquet(path: Path, classes: ClassSource | None = None) -> LabelledParquet:
    root = path.parent.resolve() if path.is_file() else path.resolve()
    files = [root / path.name] if path.is_file() else _one_split(root, parquet_files(root))
    labels: dict[str, Any] = {}
    declared = []
    for each in files:
        with _errors(each):
            file = _open(each)
            pictures = file.schema_arrow.field(image_column(file.schema_arrow.names))
            if "binary" not in str(pictures.type):
                raise InputError(f"The column {pictures.name} of {each.name} holds {pictures.type}, not image files.")
            column = label_column(file.schema_arrow.names)
            declared.append(_declared_names(file.schema_arrow.metadata, column))
            cells = file.read([column]).column(0).to_pylist()
        labels |= {f"{each.relative_to(root).as_posix()}#{row}": label for row, label in enumerate(cells)}
    if not labels:
        raise InputError(f"{path.name} has no rows.")
    if any(names != declared[0] for names in declared):
        raise InputError(f"The Parquet files in {path.name} have different classes. Name one in place of the folder.")
    matched, written = matched_labels(labels, declared[0], None if classes is None else load_class_list(classes))
    images = {image: matched.index[label] for image, label in written.items()}
    layout = files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    return LabelledParquet(root, layout, matched.classes, images, written)


def _one_split(root: Path, files: list[Path]) -> list[Path]:
    splits: dict[str, list[Path]] = {}
    for path in files:
        named = _SPLIT.search(path.relative_to(root).as_posix().lower())
        splits.setdefault(named[1] if named else "", []).append(path)
    held_out = [name for name in _PREFERRED if name in splits]
    chosen = next((splits[name] for name in held_out if _has_labels(splits[name][0])), files)
    # The shards of one split differ only in their numbers, and in a hash at the end.
    kinds = {(path.parent, re.sub(r"[0-9]+-of-.*|[0-9]+$", "", path.stem)) for path in chosen}
    if len(kinds) > 1:
        names = ", ".join(sorted((folder / stem).relative_to(root).as_posix() + "…" for folder, stem in kinds))
        raise InputError(f"{root.name} holds several data sets or splits: {names}. Name one's folder or file.")
    return chosen


def _has_labels(path: Path) -> bool:
    """The Hub's ImageNet gives −1 throughout its test split."""
    with _errors(path):
        file = _open(path)
        return bool(set(file.read([label_column(file.schema_arrow.names)]).column(0).to_pylist()) - {-1, None})


def _declared_names(metadata: dict[bytes, bytes] | None, column: str) -> list[str] | None:
    try:
        return list(map(str, json.loads((metadata or {})[b"huggingface"])["info"]["features"][column]["names"]))
    except (LookupError, ValueError, TypeError):
        return None


def _open(path: Path) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False)


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (OSError, StopIteration, pyarrow.ArrowException) as error:
        raise InputError(f"{path.name} cannot be read as Parquet: {first_line(error)}") from error
