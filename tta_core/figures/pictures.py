"""The photo and its views, as images that a figure or the player can show."""

from functools import partial

from PIL import Image, ImageOps

from tta_core.figures.live import Asset, data_uri, digest
from tta_core.run.record import Run

PHOTO_SIDE = 720
THUMBNAIL_SIDE = 128


def for_screen(image: Image.Image) -> str:
    shown = image.copy()
    shown.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
    return data_uri(shown, "jpeg")


def photo(run: Run) -> Asset:
    return Asset(f"photo-{digest(run.photo_hash)}", partial(for_screen, run.photo))


def faded_photo(run: Run) -> Asset:
    """In pale greys, so that the only colours on it are the evidence's."""

    def make() -> str:
        return for_screen(run.photo.convert("L").point(lambda level: 58 + 0.76 * level))

    return Asset(f"{photo(run).id}-faded", make)


def _name(run: Run, view: int) -> str:
    """The same in every run that has the view, so that a growing map sends each picture once."""
    supplied = run.embeddings.views[view] if run.views[view].kind == "supplied" else None
    return digest(run.views[view], supplied, run.provenance.resolution)


def thumbnails(run: Run) -> list[Asset]:
    def make(view: int) -> str:
        return data_uri(crops.quick_picture(view), "jpeg")

    source, crops = photo(run).id, run.crops(THUMBNAIL_SIDE)
    return [Asset(f"{source}-{_name(run, view)}", partial(make, view)) for view in range(len(run.views))]


def exact_views(run: Run) -> list[Asset]:
    """The very pixels that the encoder was given."""

    def make(view: int) -> str:
        return data_uri(run.picture(view))

    source = photo(run).id
    return [Asset(f"{source}-{_name(run, view)}-exact", partial(make, view)) for view in range(len(run.views))]


def icon(image: Image.Image, side: int = 96) -> str:
    return data_uri(ImageOps.fit(image, (side, side)), "jpeg")
