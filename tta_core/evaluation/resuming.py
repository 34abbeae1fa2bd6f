"""Whether an earlier evaluation's results are what this one would give, so that the two can share a folder."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tta_core.errors import InputError
from tta_core.evaluation.folder import Record, ResultsFolder
from tta_core.inputs.images import at_working_size, load_image, peek, working_size
from tta_core.preprocessing import Preprocessing
from tta_core.run.recipe import Recipe
from tta_core.views import ViewSettings, random_crops

_MISSING = -1


def digest(listing: object) -> str:
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def file_size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return _MISSING


def check_settings(earlier: ResultsFolder, settings: Mapping[str, Any], root: Path, labels: Mapping[str, int]) -> None:
    """A setting that the earlier one lacks was added since, and had its default."""
    before = Recipe().flat() | earlier.manifest["settings"]
    now = json.loads(json.dumps(settings))
    if earlier.version == 1 and before["images"] in _format_1_digests(earlier, root, labels):
        before["images"] = now["images"]
    if before["methods"] == now["methods"] and before.get("code") != now.get("code"):
        raise _refusal(earlier, "from other code for a method of your own")
    if differing := [key for key in before | now if before.get(key) != now.get(key)]:
        raise _refusal(earlier, f"with other settings ({', '.join(differing)})")


def kept_records(
    earlier: ResultsFolder, root: Path, views: ViewSettings, preprocessing: Preprocessing
) -> Iterator[Record]:
    """Those that need not be redone. An image that could not be read is tried again."""
    for record in earlier.records():
        if "error" in record:
            continue
        path = root / record["image"]
        if earlier.version == 1:
            if change := _change_since_format_1(path, replace(views, seed=record["seed"]), preprocessing):
                raise _refusal(earlier, f"from an earlier release, and {change} has changed since")
            record["bytes"] = file_size(path)
        if file_size(path) not in (record["bytes"], _MISSING):
            raise _refusal(earlier, f"for other images ({record['image']} has changed)")
        yield record


def _refusal(earlier: ResultsFolder, which: str) -> InputError:
    return InputError(f"{earlier.folder} holds results {which}. Choose another --out.")


def _format_1_digests(earlier: ResultsFolder, root: Path, labels: Mapping[str, int]) -> list[str]:
    """They took in each file's size, so an image that was away at the start counted as another image."""
    failed = {record["image"] for record in earlier.records() if "error" in record}
    return [
        digest(
            [(image, label, _MISSING if image in away else file_size(root / image)) for image, label in labels.items()]
        )
        for away in (set(), failed)
    ]


def _change_since_format_1(path: Path, views: ViewSettings, preprocessing: Preprocessing) -> str | None:
    def falls_back(size: tuple[int, int]) -> bool:
        return random_crops(size, views, lambda spare: 0) != random_crops(size, views, lambda spare: spare)

    if views.augmix == "on":
        return "AugMix"
    if preprocessing.resize_mode != "shortest" or preprocessing.interpolation == "bilinear":
        return "this model's original view"
    size, is_drafted = peek(path)
    if is_drafted:
        return f"the decoding of a photo as large as {path.name}"
    size = working_size(size)
    # The header does not settle which way up the photo is, and decoding every photo would take minutes.
    if (falls_back(size) or falls_back((size[1], size[0]))) and falls_back(at_working_size(load_image(path)).size):
        return f"the cropping of a photo as narrow as {path.name}"
    return None
