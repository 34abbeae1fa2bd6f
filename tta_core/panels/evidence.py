"""The photo, coloured by where the evidence for one class against another lies, under the method's weights."""

from dataclasses import dataclass
from functools import partial

from torch import Tensor

from tta_core.evidence import Canvas, seen_box
from tta_core.figures import overlays, pictures, theme
from tta_core.figures.live import Asset, By, Figure, by, digest
from tta_core.figures.palette import Palette
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.common import top_classes
from tta_core.panels.focus import Focus
from tta_core.panels.panel import PATH, Panel, Rows
from tta_core.panels.photo import PHOTO, keyed, photo_height, photo_with
from tta_core.panels.rows import grid_rows

_KEY_LETTERS = {"wide": 30, "narrow": 17}
LIMITS = "It is the patches' direct share through the last four attention layers, and does not sum to the margin"


@dataclass(frozen=True)
class Contrast:
    classes: tuple[int, int]
    colours: tuple[str, str]

    @classmethod
    def of(cls, palette: Palette, first: int, second: int) -> "Contrast":
        """A class that is grey elsewhere takes a colour that the other lacks."""
        own = [palette.colours.get(index) for index in (first, second)]
        spare = (colour for colour in reversed(palette.offered[: len(theme.CLASS_COLOURS)]) if colour not in own)
        return cls((first, second), (own[0] or next(spare), own[1] or next(spare)))

    def key(self, focus: Focus) -> list[By]:
        return [
            by("screen", {screen: keyed(focus.class_label(index, n), colour) for screen, n in _KEY_LETTERS.items()})
            for index, colour in zip(self.classes, self.colours, strict=True)
        ]


def contrast_of(focus: Focus) -> Contrast | None:
    """Unless they are chosen, the last answer against zero-shot's, or else against its own runner-up."""
    run = focus.run
    ranked = top_classes(focus.step_scores[-1], 20).tolist()
    first = next(filter(run.has_evidence, [*focus.for_class, *ranked]), None)
    if first is None:
        return None
    rivals = filter(run.has_evidence, [*focus.rival, run.trace(REFERENCE).answer, *ranked])
    second = next((index for index in rivals if run.class_names[index] != run.class_names[first]), None)
    return None if second is None else Contrast.of(focus.palette, first, second)


def _maps(focus: Focus, margins: Tensor) -> Tensor:
    """steps × rows × columns, in logits for each cell."""
    run = focus.run
    canvas = Canvas(run.views, run.photo.size, margins.shape[1], overlays.cells_of(run.photo.size))
    return canvas.paint(focus.path.weights, margins)


def evidence_figure(focus: Focus) -> Figure:
    run = focus.run
    if not (contrast := contrast_of(focus)):
        assert PHOTO.figure is not None
        return PHOTO.figure(focus)
    margins = run.patch_margins(*contrast.classes)
    maps, name = _maps(focus, margins), digest(pictures.photo(run).id, contrast, margins)
    full = overlays.full_strength(maps[-1])  # one scale for every step
    of_steps = [
        Asset(f"evidence-{digest(name, full, weights)}", partial(overlays.signed, values, full, contrast.colours))
        for weights, values in zip(focus.path.weights, maps, strict=True)
    ]
    whole = {"source": by("step", of_steps), "x": 1e-6, "y": 0, "sizex": run.photo.width, "sizey": run.photo.height}

    def of_view(index: int) -> Figure:
        view, own = run.views[index], margins[index]
        left, top, width, height = seen_box(view, run.photo.size)
        laid = partial(
            overlays.signed, own.flip(1) if view.flip else own, float(own.abs().max()) / 2 + 1e-12, contrast.colours
        )
        place = {"x": left + 1e-6, "y": top, "sizex": width, "sizey": height, "visible": view.kind != "supplied"}
        return {"source": Asset(f"evidence-{name}-{index}", laid), **place}

    overlay = by("picked", [whole, *map(of_view, range(len(run.views)))])
    key = contrast.key(focus) if "classes" in focus.style.keys else []
    return photo_with(run, range(len(run.views)), overlay=overlay, faded=True, key=key, centre_crop=True)


def _rows(focus: Focus, step: int) -> Rows:
    if not (contrast := contrast_of(focus)):
        return PHOTO.table(focus, step)
    return grid_rows(_maps(focus, focus.run.patch_margins(*contrast.classes))[step], "row", "column", "evidence")


def _caption(focus: Focus) -> str:
    if not (contrast := contrast_of(focus)):
        return f"Coverage: the photo, lit by the total {focus.path.trust_name} of the crops over each point"
    first, second = (focus.run.class_names[index] for index in contrast.classes)
    whose = f"under the weights of {focus.label}" if focus.view is None else f"in view {focus.view} alone"
    return f"Evidence for “{first}” against “{second}” {whose}; the dashed square is the original view. {LIMITS}"


EVIDENCE = Panel(
    name="evidence",
    title="Where the evidence lies",
    caption=_caption,
    needs=PATH,
    figure=evidence_figure,
    table=_rows,
    fit=partial(photo_height, key_lines=2),
    least_width=110,
    needs_photo=True,
)
