"""What a call can keep of a folder's earlier results, and what would mix with them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tta_core.errors import InputError
from tta_core.evaluation.folder import Record, ResultsFolder
from tta_core.evaluation.listing import Listing
from tta_core.evaluation.rows import Row
from tta_core.evaluation.store import digest
from tta_core.inputs.classes import IMAGENET
from tta_core.inputs.datasets import Dataset, LabelledFolder
from tta_core.inputs.images import at_working_size, load_image, peek, working_size
from tta_core.preprocessing import Preprocessing
from tta_core.views import ViewSettings, random_crops

_MISSING = -1


def refusal(folder: Path, which: str) -> InputError:
    return InputError(f"{folder} holds results {which}. Choose another --out.")


def check_images(earlier: ResultsFolder, data: Dataset) -> None:
    """A name must still mean the image that it meant."""
    known = {record["image"]: record["checksum"] for record in earlier.records() if record.get("checksum")}
    for image in data.images:
        if image in known and data.checksum(image) not in (known[image], None):
            raise refusal(earlier.folder, f"for other images ({image} has changed)")


def kept_records(earlier: ResultsFolder, data: Dataset) -> Iterator[Record]:
    """An image that could not be read is tried again."""
    for record in earlier.records():
        if "error" in record and record["image"] in data.images:
            continue
        if earlier.version == 1:
            record |= {"checksum": data.checksum(record["image"]), "views": earlier.settings["views"]}
        yield record


def outgrown(old: Row, new: Sequence[Row], earlier: ResultsFolder, listing: Listing) -> bool:
    """Whether a new row holds all of the old one's answers, and so takes its place. A curve keeps its points."""
    wider = [row for row in new if row.id == old.id and set(old.seeds) <= set(row.seeds)]
    if not any(old.titles.keys() <= row.titles.keys() for row in wider):
        return False
    return old.listing == listing.key or earlier.listing(old.listing).images.keys() <= listing.images.keys()


def format_1_listing(earlier: ResultsFolder, data: Dataset, preprocessing: Preprocessing) -> Listing:
    """Format 1 kept only a digest of its images, so the first call on it must name the same ones."""
    if not (isinstance(data, LabelledFolder) and earlier.settings["images"] in _format_1_digests(earlier, data)):
        raise InputError(
            f"{earlier.folder} holds results from an earlier release, for other images or labels. "
            "Resume it once with its own folder, --classes and --limit, or choose another --out."
        )
    views = ViewSettings(**{name: earlier.settings[name] for name in ViewSettings.specs().keys() & earlier.settings})
    for record in earlier.records():
        if "error" in record:
            continue
        path, seeded = data.root / record["image"], replace(views, seed=record["seed"])
        if change := _change_since_format_1(path, seeded, preprocessing):
            raise refusal(earlier.folder, f"from an earlier release, and {change} has changed since")
    names, is_imagenet = tuple(earlier.manifest["class_names"]), earlier.settings["classes"] == IMAGENET
    return replace(Listing.of(data), class_names=names, is_imagenet=is_imagenet)


def _format_1_digests(earlier: ResultsFolder, data: LabelledFolder) -> list[str]:
    """They took in each file's size, so an image that was away at the start counted as another image."""

    def size(image: str) -> int:
        try:
            return (data.root / image).stat().st_size
        except OSError:
            return _MISSING

    return [
        digest([(image, label, _MISSING if image in away else size(image)) for image, label in data.images.items()])
        for away in ((), earlier.unreadable())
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
