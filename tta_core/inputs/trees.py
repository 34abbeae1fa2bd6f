"""The images in a tree of folders, each labelled by the folder that it lies in."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from tta_core.errors import InputError
from tta_core.inputs.names import UNDER_INITIAL
from tta_core.inputs.wordnet import WORDNET_ID

RESULTS_MARK = "evaluation.json"  # a folder with this file holds our own results, wherever it lies

_STRAY = re.compile(
    r"^\.|^__MACOSX$|^(readme|licen[cs]e)$"
    r"|\.(txt|md|csv|tsv|jsonl?|xml|ya?ml|db|ini|lnk|log|py|sh|mat|npy|parquet|zip|tar|gz|ttarun|safetensors)$",
    re.IGNORECASE,
)
_SPLIT = re.compile(r"(?<![a-z])(train(ing)?|test(ing)?|val(id(ation)?)?)[0-9]*(?![a-z])", re.IGNORECASE)
_SHARD = re.compile(r"(.*[-_ ])?(part|shard|batch|chunk|fold)[-_ ]?[0-9]+", re.IGNORECASE)
_IMAGES = re.compile(r"(jpeg)?images|imgs?|jpe?g", re.IGNORECASE)
ANNOTATIONS = re.compile(r"annotations?|labels|masks|trimaps|segmentations?|meta", re.IGNORECASE)


def images_under(root: Path) -> list[str]:
    """Whatever is not a known stray is taken for an image, so that one in an unknown form is reported, not dropped."""

    def walk(folder: Path, prefix: str, above: frozenset[str]) -> Iterator[str]:
        entries = list(os.scandir(folder))
        if (real := os.path.realpath(folder)) in above or (prefix and any(x.name == RESULTS_MARK for x in entries)):
            return
        for entry in entries:
            if entry.is_dir() and not re.match(r"\.|__MACOSX$", entry.name):
                yield from walk(Path(entry), f"{prefix}{entry.name}/", above | {real})
            elif not entry.is_dir() and not _STRAY.search(entry.name):
                yield prefix + entry.name

    try:
        return sorted(walk(root, "", frozenset()))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def folder_labels(root: Path, images: list[str], is_listed: Callable[[str], bool]) -> dict[str, str]:
    """The top folders are the classes, unless the tree's shape says otherwise and the user's list does not."""
    folders = {image: image.split("/")[:-1] for image in images if "/" in image}
    if not folders:
        raise InputError(f"{root.name} has no folders of images. It needs one folder for each class, or a label file.")
    paths = {image: "/".join(parts) for image, parts in folders.items()}
    if all(re.fullmatch(UNDER_INITIAL, path) for path in set(paths.values())):
        return paths
    tops = sorted({parts[0] for parts in folders.values()})
    if not all(re.match(WORDNET_ID, top) or is_listed(top) for top in tops):
        _check_names(root, tops)
        _check_depth(root, tops, list(folders.values()))
    return {image: parts[0] for image, parts in folders.items() if not any(map(ANNOTATIONS.fullmatch, parts[1:]))}


def _check_names(root: Path, tops: list[str]) -> None:
    """A class may be called “train” or “test tube”, but two names that differ only in such a word are splits."""
    held = ", ".join(tops[:5])
    stems = [_SPLIT.sub("", top).lower() for top in tops if _SPLIT.search(top)]
    if len(set(stems)) < len(stems) or all(map(_SPLIT.fullmatch, tops)):
        raise InputError(f"{root.name} holds {held}, which are splits, not classes. Name one of those.")
    if 2 * sum(any(kind.fullmatch(top) for kind in (_IMAGES, ANNOTATIONS, _SHARD)) for top in tops) > len(tops):
        raise InputError(
            f"{root.name} holds {held}, which are not classes. Name the folder that holds the classes, or a label file."
        )


def _check_depth(root: Path, tops: list[str], folders: list[list[str]]) -> None:
    with_own_images = {top for top, *rest in folders if all(map(_IMAGES.fullmatch, rest))}
    if 2 * len(with_own_images) >= len(tops) and not any(map(_SPLIT.fullmatch, set(tops) - with_own_images)):
        return
    *above, _ = deeper = next(parts for parts in folders if parts[0] not in with_own_images)
    choice = "the one folder that holds them"
    if re.fullmatch("[1-5]", above[-1]):
        choice = "one corruption and severity" if len(above) > 1 else "one severity"
    raise InputError(
        f"The classes in {root.name} seem to lie deeper, as in {'/'.join(deeper)}. Name {choice}, such as "
        f"{'/'.join([root.name, *above])}. If the top folders are the classes, list them with --classes."
    )
