"""Which images a row was asked about, and their classes. The folder keeps this, so that it needs no photos."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tta_core.errors import InputError
from tta_core.evaluation.rows import Fact
from tta_core.evaluation.store import digest
from tta_core.inputs.class_lists import ClassSource, load_class_list
from tta_core.inputs.classes import IMAGENET, Classes, class_names
from tta_core.inputs.datasets import Dataset, checksum_of
from tta_core.inputs.matching import match_labels
from tta_core.inputs.own_embeddings import LabelledEmbeddings
from tta_core.settings import Spec
from tta_core.words import counted


@dataclass(frozen=True)
class Listing:
    images: dict[str, int]  # name → class index
    class_names: tuple[str, ...]
    is_imagenet: bool = False
    written: dict[str, str] = field(default_factory=dict)  # name → its label as given
    own_classes: str = ""  # the checksum of a user's own class embeddings

    @classmethod
    def of(cls, data: Dataset) -> "Listing":
        own = ""
        if isinstance(data, LabelledEmbeddings):
            own = f"{checksum_of(data.class_embeddings.tobytes())} {data.logit_scale}"
        written = {image: data.written[image] for image in data.images if image in data.written}
        return cls(data.images, class_names(data.classes), data.classes == IMAGENET, written, own)

    @property
    def classes(self) -> Classes:
        return IMAGENET if self.is_imagenet else self.class_names

    @cached_property
    def key(self) -> str:
        return digest([self.images, self.class_names, self.written, self.own_classes])[:16]

    @cached_property
    def places(self) -> dict[str, int]:
        return {image: place for place, image in enumerate(self.images)}

    @cached_property
    def facts(self) -> dict[str, Fact]:
        classes = digest([self.class_names, self.own_classes])[:16]
        return {
            "classes": Fact(classes, f"{len(self.class_names):,} classes, list {classes[:4]}"),
            "images": Fact(digest(list(self.images))[:16], counted(len(self.images), "image")),
        }


@dataclass(frozen=True, eq=False)
class Remembered(Dataset):
    """An earlier call's images, without their pixels."""

    unreadable: Mapping[str, str] = field(default_factory=dict)  # name → why, when it was last tried

    def content(self, image: str) -> bytes:
        raise InputError(self.unreadable.get(image, "Its stored embeddings are damaged. Name the images' folder."))


def remembered(
    listing: Listing, root: str | None, layout: str, unreadable: Mapping[str, str], classes: ClassSource | None
) -> Remembered:
    data = Remembered(
        Path(root) if root else None, layout, listing.classes, listing.images, listing.written, unreadable
    )
    if classes is None:
        return data
    written = listing.written or {image: listing.class_names[label] for image, label in listing.images.items()}
    matched = match_labels(sorted(set(written.values())), load_class_list(classes), folder=None)
    return replace(data, classes=matched.classes, images={x: matched.index[written[x]] for x in listing.images})


def sampled(data: Dataset, limit: int | None, seed: int) -> Dataset:
    if limit is None:
        return data
    count = int(Spec(1, "The limit", "", limits=(1, 10**9)).check(limit))
    sample = set(random.Random(seed).sample(list(data.images), min(count, len(data.images))))
    return replace(data, images={image: label for image, label in data.images.items() if image in sample})
