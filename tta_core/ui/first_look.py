"""What the page shows of a new photo while its views are being encoded."""

from typing import Any

from tta_core.figures import pictures
from tta_core.figures.live import rounded
from tta_core.figures.theme import percent
from tta_core.run.device_work import FirstLook


def first_look(look: FirstLook) -> dict[str, Any]:
    """Each crop is a box on the one picture, in shares of its width and height."""
    photo = look.crops.photo
    cut = [view for view in look.crops.views if view.kind != "supplied"]
    boxes = [
        (view.left / photo.width, view.top / photo.height, view.width / photo.width, view.height / photo.height)
        for view in cut
    ]
    return {
        "photo": pictures.for_screen(photo),
        "crops": [{"box": box, "flip": view.flip} for box, view in zip(rounded(boxes, 6), cut, strict=True)],
        "classes": [{"name": name, "share": share, "score": percent(share)} for name, share in look.zero_shot],
    }
