"""ImageNet's classes by their WordNet ids, such as n01440764."""

from functools import cache

from tta_core.errors import InputError
from tta_core.inputs.classes import IMAGENET, class_names

WORDNET_ID = r"n[0-9]{8}"


@cache
def imagenet_numbers() -> dict[str, int]:
    from timm.data import ImageNetInfo

    return {key: number for number, key in enumerate(ImageNetInfo().label_names())}


def imagenet_number(key: str) -> int:
    if key not in imagenet_numbers():
        raise InputError(f"{key} is not one of ImageNet's 1,000 WordNet ids. Give a class list that names it.")
    return imagenet_numbers()[key]


@cache
def imagenet_spellings() -> list[tuple[str, str]]:
    """For each class, CLIP's name and WordNet's, such as "tench" and "tench, Tinca tinca"."""
    from timm.data import ImageNetInfo

    return list(zip(class_names(IMAGENET), ImageNetInfo().label_descriptions(), strict=True))
