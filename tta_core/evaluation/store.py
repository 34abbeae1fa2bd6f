"""The embeddings that an evaluation keeps: a file for each image and seed, and one for each set of prompts.

Each is written whole or not at all, by whichever process has that image, and one that is damaged counts as missing.
"""

import hashlib
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from tta_core.methods.common import Embeddings
from tta_core.run.recipe import Recipe
from tta_core.run.reuse import text_key
from tta_core.storage import write_errors, write_for_user
from tta_core.views import ViewSettings

EMBEDDINGS = "embeddings"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@dataclass(frozen=True)
class Encoded:
    views: Tensor  # N × D in float32, as the encoder gave them
    checksum: str  # of the image that they came from
    seconds: float  # that they took


def series_of(views: ViewSettings) -> str:
    """Equal for settings that draw the same views in the same order, however many they take."""
    unused = {"views"} if views.corruption != "none" else {"views", "severity"}
    return digest({name: value for name, value in views.flat().items() if name not in unused})[:16]


@dataclass(frozen=True)
class Store:
    folder: Path

    def views(self, image: str, settings: ViewSettings) -> Encoded | None:
        """All that it has, which may be more or fewer than the settings ask for."""
        if not (found := _read(self._views_path(image, settings))):
            return None
        tensors, notes = found
        return Encoded(tensors["views"], notes["image_checksum"], float(notes["seconds"]))

    def view_count(self, image: str, settings: ViewSettings) -> int:
        """From the file's header alone."""
        try:
            with safe_open(self._views_path(image, settings), "pt") as file:
                return file.get_slice("views").get_shape()[0]
        except (OSError, SafetensorError):
            return 0

    def keep_views(self, image: str, settings: ViewSettings, encoded: Encoded) -> None:
        notes = {"image": json.dumps(image), "image_checksum": encoded.checksum, "seconds": str(encoded.seconds)}
        _write(self._views_path(image, settings), {"views": encoded.views}, notes)

    def classes(self, recipe: Recipe) -> Embeddings | None:
        """With no views."""
        if not (found := _read(self._classes_path(recipe))):
            return None
        tensors, notes = found
        return Embeddings(torch.empty(0), tensors["classes"], float(notes["logit_scale"]), tensors.get("templates"))

    def keep_classes(self, recipe: Recipe, embeddings: Embeddings) -> None:
        tensors = {"classes": embeddings.classes}
        if embeddings.templates is not None:
            tensors["templates"] = embeddings.templates
        _write(self._classes_path(recipe), tensors, {"logit_scale": str(embeddings.logit_scale)})

    def _views_path(self, image: str, settings: ViewSettings) -> Path:
        return self.folder / EMBEDDINGS / series_of(settings) / f"{digest(image)[:32]}.safetensors"

    def _classes_path(self, recipe: Recipe) -> Path:
        return self.folder / EMBEDDINGS / f"classes-{digest(text_key(recipe))[:16]}.safetensors"


def _checksum(tensors: dict[str, Tensor]) -> str:
    """safetensors checks only a file's length."""
    return " ".join(str(zlib.crc32(tensors[name].numpy().data)) for name in sorted(tensors))


def _write(path: Path, tensors: dict[str, Tensor], notes: dict[str, str]) -> None:
    tensors = {name: each.contiguous() for name, each in tensors.items()}
    with write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_for_user(path, safetensors.torch.save(tensors, notes | {"checksum": _checksum(tensors)}))


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, str]] | None:
    try:
        with safe_open(path, "pt") as file:
            # Copied, since the file is mapped, and may be replaced by one with more views.
            tensors, notes = {name: file.get_tensor(name).clone() for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (OSError, SafetensorError):
        return None
    return (tensors, notes) if notes.get("checksum") == _checksum(tensors) else None
