"""The photo and its views, as images that a figure or the player can show."""

from functools import partial

from PIL import ImageOps

from tta_core.figures.live import Asset, data_uri, digest
from tta_core.run.record import Run
from tta_core.views import View, render_view

PHOTO_SIDE = 720
THUMBNAIL_SIDE = 128


def photo(run: Run) -> Asset:
    def make() -> str:
        shown = run.photo.copy()
        shown.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
        return data_uri(shown, "jpeg")

    return Asset(f"photo-{digest(run.embeddings.views, run.views)}", make)


def thumbnails(run: Run) -> list[Asset]:
    def make(view: View) -> str:
        return data_uri(render_view(run.photo, view, THUMBNAIL_SIDE), "jpeg")

    source = photo(run).id
    return [Asset(f"{source}-{index}", partial(make, view)) for index, view in enumerate(run.views)]


def exact_view(run: Run, index: int) -> Asset:
    """The very pixels that the encoder was given."""

    def make() -> str:
        return data_uri(render_view(run.photo, run.views[index], run.provenance.resolution))

    return Asset(f"{photo(run).id}-{index}-exact", make)


def icon(run: Run, side: int = 96) -> str:
    return data_uri(ImageOps.fit(run.image, (side, side)), "jpeg")
