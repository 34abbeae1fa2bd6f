"""Labelled folders as people have them: a folder a class, or one of CoOp's split files."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from tta_core.errors import InputError
from tta_core.inputs.classes import IMAGENET, Classes, check_classes, class_names, spoken
from tta_core.inputs.limits import MEGABYTE, FilePath, read_file

_STRAY = re.compile(
    r"\.(txt|md|csv|tsv|json|xml|ya?ml|db|ini|lnk|log|py|sh|mat|npy|zip|tar|gz)$|^(readme|licen[cs]e)$", re.I
)
_SPLIT = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|images", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledFolder:
    root: Path
    layout: str  # in words
    classes: Classes
    images: dict[str, int]  # path under the root → class index


def read_folder(path: FilePath, classes: Classes | None = None, split: str = "test") -> LabelledFolder:
    """The classes are those present, unless a list is given. `split` applies to a split file."""
    path = Path(path).resolve()
    if not path.exists():
        raise InputError(f"{path.name} does not exist.")
    splits = [path] if path.is_file() else sorted(path.glob("split_zhou_*.json"))
    if len(splits) > 1:
        raise InputError(f"{path.name} has several split files. Name the one to use in place of the folder.")
    root, labels = _from_split(splits[0], split) if splits else (path, _from_folders(path))
    if not labels:
        raise InputError(f"{path.name} has no folders of images. It needs one folder for each class.")
    present = sorted(set(labels.values()))
    layout, numbers = (f"the {split} split of {splits[0].name}", None) if splits else _numbering(present, classes)
    if numbers is None or (classes not in (None, IMAGENET) and layout == "WordNet ids"):
        names = {label: class_names(IMAGENET)[numbers[label]] if numbers else label for label in present}
        classes = classes or check_classes(present)
        index = _find(names, class_names(classes))
    else:
        known = class_names(classes or IMAGENET)
        if (highest := max(numbers.values())) >= len(known):
            raise InputError(f"A folder is numbered {highest}, but the class list has only {len(known)} names.")
        used = list(range(len(known))) if classes else sorted(set(numbers.values()))
        index = {label: used.index(number) for label, number in numbers.items()}
        if len(used) < 2:
            raise InputError(f"{path.name} has only one class. Add --classes imagenet, or another folder.")
        classes = classes or (IMAGENET if len(used) == len(known) else tuple(known[number] for number in used))
    if not splits and (
        loose := sum(each.is_file() and not _is_stray(each.relative_to(root)) for each in root.iterdir())
    ):
        layout += f", less {loose} outside any class's folder"
    return LabelledFolder(root, layout, classes, {image: index[label] for image, label in sorted(labels.items())})


def _is_stray(path: Path) -> bool:
    """Anything else is taken for an image, so that one in an unknown form is listed as unreadable, not dropped."""
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts) or bool(_STRAY.search(path.name))


def _from_folders(root: Path) -> dict[str, str]:
    files = [path.relative_to(root) for folder in root.iterdir() for path in folder.rglob("*") if not path.is_dir()]
    labels = {path.as_posix(): path.parts[0] for path in files if not _is_stray(path)}
    names = set(labels.values())
    flat = {label for image, label in labels.items() if image.count("/") == 1}
    if any(_SPLIT.fullmatch(name) for name in names - flat) or (names and all(map(_SPLIT.fullmatch, names))):
        raise InputError(f"{root.name} holds {', '.join(sorted(names)[:5])}, not classes. Name one of those.")
    return labels


def _numbered(labels: list[str], classes: Classes | None) -> tuple[str, dict[str, int] | None]:
    numbers = {label: int(label) for label in labels}
    low, high = min(numbers.values()), max(numbers.values())
    if classes is None and low <= 1 and 10 <= high - low + 1 == len(labels) < 1000:  # as in MNIST and CIFAR
        raise InputError(
            f"The folders are numbered {low} to {high}. Give their names with --classes FILE, or --classes imagenet."
        )
    if classes is None or classes == IMAGENET:
        return "ImageNet's class numbers", numbers
    if set(labels) <= set(classes):
        return "class names", None
    if low > 0 and high < len(classes):
        raise InputError("The folders could be numbered from 0 or from 1. Name them after their classes.")
    return f"class numbers from {min(low, 1)}", {label: number - min(low, 1) for label, number in numbers.items()}


def _numbering(labels: list[str], classes: Classes | None) -> tuple[str, dict[str, int] | None]:
    if all(label.isdecimal() for label in labels):
        return _numbered(labels, classes)
    ids = [label for label in labels if re.fullmatch(r"n\d{8}", label)]
    if not ids:
        return "class names", None
    from timm.data import ImageNetInfo

    known = {name: number for number, name in enumerate(ImageNetInfo().label_names())}
    if unknown := [label for label in labels if label not in known]:
        raise InputError(f"The folder {unknown[0]} is not one of ImageNet's 1,000 WordNet ids, as the others are.")
    return "WordNet ids", {label: known[label] for label in labels}


def _find(names: dict[str, str], known: tuple[str, ...]) -> dict[str, int]:
    places: dict[str, list[int]] = {}
    for index, name in enumerate(known):
        places.setdefault(spoken(name), []).append(index)
    for name in names.values():
        if (count := len(places.get(spoken(name), []))) != 1:
            raise InputError(f"The class “{name}” is {'twice' if count else 'not'} in the class list.")
    return {label: places[spoken(name)][0] for label, name in names.items()}


def _from_split(path: Path, split: str) -> tuple[Path, dict[str, str]]:
    """Entries are [path, number, name]. The paths start in a folder whose name differs with the data set."""
    content = read_file(path, 100 * MEGABYTE)
    try:
        labels = {str(image): str(name) for image, _, name in json.loads(content)[split]}
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path.name} is not a CoOp split file with a “{split}” list of [path, number, name]."
        ) from error
    sample = list(labels)[:20]
    for root in (path.parent, *sorted(path.parent.glob("*/"))):
        if any((root / image).is_file() for image in sample):
            return root, labels
    raise InputError(f"The images that {path.name} lists are not beside it.")
