"""Labelled images, however they are held. An image has a name, by which results and stored embeddings know it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from PIL import Image

from tta_core.errors import InputError
from tta_core.inputs.classes import Classes, preview
from tta_core.inputs.images import at_working_size, decode_image
from tta_core.inputs.limits import MAX_IMAGE_BYTES, read_file


def checksum_of(content: bytes) -> str:
    return f"{len(content)}-{zlib.crc32(content):08x}"


@dataclass(frozen=True, eq=False)
class Dataset:
    KIND: ClassVar[str]

    root: Path | None
    layout: str  # in words
    classes: Classes
    images: dict[str, int]  # name → class index
    written: Mapping[str, str] = field(default_factory=dict)  # name → its label as given, to match with other classes

    @property
    def preview(self) -> str:
        return f"{len(self.images):,} images, labelled by {self.layout}; {preview(self.classes)}"

    def content(self, image: str) -> bytes:
        raise NotImplementedError

    def photo(self, image: str) -> tuple[Image.Image, str]:
        """At its working size, and its checksum."""
        content = self.content(image)
        return at_working_size(decode_image(content, Path(image).name)), checksum_of(content)

    def checksum(self, image: str) -> str | None:
        """Tells whether the name still means the same image. None if it cannot be read."""
        try:
            return checksum_of(self.content(image))
        except InputError:
            return None


@dataclass(frozen=True, eq=False)
class LabelledFolder(Dataset):
    """Each image is a file, named by its path under the root."""

    KIND = "files"

    root: Path

    def content(self, image: str) -> bytes:
        return read_file(self.root / image, MAX_IMAGE_BYTES)
