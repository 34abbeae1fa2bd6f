"""Tells which kind of data set a user has given."""

from os import PathLike
from pathlib import Path

from tta_core.errors import InputError
from tta_core.inputs import own_embeddings
from tta_core.inputs.class_lists import ClassSource
from tta_core.inputs.datasets import Dataset
from tta_core.inputs.folders import read_folder
from tta_core.inputs.limits import FilePath
from tta_core.inputs.parquet import parquet_files, read_parquet
from tta_core.inputs.sequences import Items, read_sequence
from tta_core.progress import OnProgress

DataSource = FilePath | Items | Dataset


def read_dataset(
    source: DataSource, classes: ClassSource | None = None, on_progress: OnProgress = lambda progress: None
) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if not isinstance(source, str | PathLike):
        return read_sequence(source, classes, on_progress)
    path = Path(source)
    if (path / own_embeddings.VIEWS).is_file():
        if classes is not None:
            raise InputError(f"Embeddings bring their own classes. Name them in {own_embeddings.NAMES}, one a line.")
        return own_embeddings.read_embeddings(path)
    if not parquet_files(path):
        return read_folder(path, classes)
    try:
        return read_parquet(path, classes)
    except InputError as error:
        if path.is_file():
            raise
        try:  # a table of something else may lie among the photos
            return read_folder(path, classes)
        except InputError:
            raise error from None
