"""One finished picture of a run: a panel or a composed figure, at one step and one size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from tta_core.errors import InputError
from tta_core.figures import galleries, map_keys, theme
from tta_core.figures.classes import path_probabilities
from tta_core.figures.compare import compared
from tta_core.figures.compose import Cell, compose
from tta_core.figures.live import Figure, resolve
from tta_core.figures.map import MAX_CALLOUTS
from tta_core.figures.mta_story import step_stops
from tta_core.figures.panels import OPTIONS, PANELS, can_draw
from tta_core.methods import QUICK_METHODS
from tta_core.run.pipeline import solved
from tta_core.run.record import Run
from tta_core.settings import Spec
from tta_core.viewpoint import Zoom

if TYPE_CHECKING:
    import plotly.graph_objects


@dataclass(frozen=True)
class Size:
    label: str
    inches: float
    pixels: int  # across; few enough that the smallest text, 11 pixels, prints at 7 points or more


SIZES = {
    "column": Size("One column, 3.25 in", 3.25, 360),
    "double": Size("Two columns, 6.875 in", 6.875, 760),
    "slide": Size("Slide, 16:9", 40 / 3, 800),
}
SLIDE_HEIGHT = 450
MAX_FILMSTRIP_STEPS = 8
_FILMSTRIP_CROPS = 104  # pixels of height


@dataclass(frozen=True)
class Composed:
    title: str
    method: str
    heights: tuple[int, int] = (0, 0)
    # panel → (title, its box in one column, its box across two), as shares of the figure.
    cells: Mapping[str, tuple[str, tuple[float, ...], tuple[float, ...]]] = field(default_factory=dict)
    tab: str = ""


COMPOSED = {
    "mta-overview": Composed(
        "MTA overview",
        "mta",
        (720, 380),
        {
            "photo": ("Where the inliers lie", (0, 0, 0.42, 0.265), (0, 0, 0.25, 0.48)),
            "classes": ("Zero-shot → MTA", (0.45, 0, 0.55, 0.275), (0.735, 0, 0.265, 0.6)),
            "map": ("The views and the mode", (0, 0.275, 1, 0.475), (0.27, 0, 0.445, 1)),
            "crops": ("Crops by inlierness", (0, 0.76, 1, 0.24), (0, 0.51, 0.25, 0.49)),
            "effective-views": ("Views that count", (), (0.735, 0.62, 0.265, 0.38)),
        },
    ),
    "filmstrip": Composed("MTA filmstrip", "mta"),
    "tnt-overview": Composed(
        "TNT overview",
        "tnt",
        (800, 470),
        {
            "noise": ("The noise", (0, 0, 0.48, 0.245), (0, 0, 0.22, 0.455)),
            "change": ("Its change", (0.52, 0, 0.48, 0.245), (0.24, 0, 0.22, 0.455)),
            "loss": ("The loss", (0, 0.25, 1, 0.2), (0.49, 0, 0.51, 0.455)),
            "tuning-views": ("The tuning views", (0, 0.455, 1, 0.29), (0, 0.475, 0.53, 0.525)),
            "votes": ("The answer", (0, 0.75, 1, 0.25), (0.56, 0.475, 0.44, 0.525)),
        },
    ),
}
FIGURES: dict[str, Any] = {**COMPOSED, **PANELS}


@dataclass(frozen=True)
class Shot:
    """What to draw, and how. `options` picks from `OPTIONS`."""

    panel: str = "map"
    size: str | None = None
    step: int | None = None  # None is the last
    steps: Sequence[int] = ()  # of a filmstrip
    view: int | None = None
    callouts: Sequence[int] = ()
    zooms: Mapping[str, Zoom] = field(default_factory=dict)  # by panel
    options: Mapping[str, str] = field(default_factory=dict)


def whole_number(label: str, value: object, last: int) -> int:
    return int(Spec(0, label, "", limits=(0, last)).check(value))


def _choice(label: str, value: object, choices: Mapping[str, Any]) -> str:
    return str(Spec("", label, "", choices=choices).check(value))


def checked_callouts(run: Run, callouts: Sequence[int]) -> list[int]:
    if len(callouts) > MAX_CALLOUTS * run.has_photo:
        raise InputError(f"A map has room for {MAX_CALLOUTS} callouts, and they need a photo.")
    return [whole_number("A callout", view, len(run.views) - 1) for view in callouts]


class Still:
    """A checked shot of a run. Its panels are built once, however many steps are drawn."""

    def __init__(self, run: Run, shot: Shot) -> None:
        if shot.panel not in FIGURES:
            raise InputError(f"Unknown panel {shot.panel!r}. Choose from {', '.join(FIGURES)}.")
        if unknown := shot.options.keys() - OPTIONS.keys():
            raise InputError(f"Unknown option {min(unknown)!r}. Choose from {', '.join(OPTIONS)}.")
        if shot.panel == "compare":
            run = solved(run, QUICK_METHODS)
        self.run, self.shot, self.method = run, shot, FIGURES[shot.panel].method
        last = run.trace(self.method).steps
        if shot.panel in PANELS and not can_draw(run, shot.panel):
            needed = "the 80 templates" if PANELS[shot.panel].needs_ensemble else "a photo"
            raise InputError(f"The {shot.panel} panel needs {needed}, which this run does not have.")
        size = shot.size or ("double" if shot.panel in COMPOSED else None)
        self.size = size and _choice("Size", size, SIZES)
        self.step = last if shot.step is None else whole_number("Step", shot.step, last)
        self.callouts = checked_callouts(run, shot.callouts)
        if len(shot.steps) > MAX_FILMSTRIP_STEPS:
            raise InputError(f"A filmstrip has room for {MAX_FILMSTRIP_STEPS} steps.")
        self.steps = [whole_number("Step", step, last) for step in shot.steps]
        defaults = {name: next(iter(choices)) for name, choices in OPTIONS.items()}
        if self.size:  # shapes tell the classes apart in greyscale too
            defaults |= {"marks": "shapes", "room": "narrow" if size == "column" or shot.panel in COMPOSED else "wide"}
        self.state: dict[str, Any] = {
            name: _choice(name.capitalize(), value, OPTIONS[name])
            for name, value in (defaults | dict(shot.options)).items()
        }
        self.state["view"] = whole_number("View", shot.view or 0, len(run.views) - 1)
        self.state["selection"] = "hidden" if shot.view is None else "shown"
        if shot.panel in ("map", "mta-overview", "filmstrip"):
            run.layout(self.state["projection"])
        self._built = cache(self._build)

    @property
    def parts(self) -> list[str]:
        """The panels of an overview, in the order of their letters."""
        tall = self.size == "column"
        boxes = {name: cell[1 if tall else 2] for name, cell in COMPOSED[self.shot.panel].cells.items()}
        shown = [name for name, box in boxes.items() if box and can_draw(self.run, name)]
        by_rows = tall or self.method == "tnt"
        return sorted(shown, key=lambda name: boxes[name][1::-1] if by_rows else boxes[name][:2])

    @property
    def filmstrip_steps(self) -> list[int]:
        stops = step_stops(self.run.trace("mta"))
        return self.steps or sorted({*stops[:3], stops[-1]})

    def at(self, step: int) -> "Still":
        return Still(self.run, replace(self.shot, step=step))

    def draw(self, step: int | None = None) -> Figure:
        step = self.step if step is None else step
        if self.shot.panel == "filmstrip":
            figure = self._filmstrip()
        elif self.shot.panel in COMPOSED:
            figure = self._overview(step)
        else:
            figure = self._panel(self.shot.panel, step)
            rows = len(compared(self.run))
            heights = (
                (20 + 58 * rows, 20 + 48 * rows) if self.shot.panel == "compare" else PANELS[self.shot.panel].heights
            )
            if self.size:
                figure["layout"] |= dict(zip(("width", "height"), self._canvas(heights), strict=True))
        if self.size:  # so that no letter touches the edge; a slide has no page around it
            margin, border = figure["layout"]["margin"], 10 if self.size == "slide" else 2
            figure["layout"]["margin"] = margin | {side: margin[side] + border for side in "lrtb"}
        figure["layout"] |= {"template": {}, "paper_bgcolor": resolve(theme.PAPER, self.state)}
        return figure

    def _build(self, name: str) -> Figure:
        if name == "map":
            is_frame = self.shot.panel == "filmstrip"
            return PANELS[name].build(self.run, () if is_frame else self.callouts, with_keys=not is_frame)
        if self.shot.panel == "mta-overview" and name == "classes":
            return PANELS[name].build(self.run, name_width=17)
        if self.shot.panel == "mta-overview" and name == "crops" and self.size == "column":
            return PANELS[name].build(self.run, count=7)
        return PANELS[name].build(self.run)

    def _panel(self, name: str, step: int) -> Figure:
        figure = resolve(self._built(name), self.state | {"step": step, "tnt_step": step})
        if zoom := self.shot.zooms.get(name):
            figure["layout"]["xaxis"]["range"], figure["layout"]["yaxis"]["range"] = map(list, zoom)
        return figure

    def _canvas(self, heights: tuple[int, int]) -> tuple[int, int]:
        assert self.size
        return SIZES[self.size].pixels, {"column": heights[0], "double": heights[1], "slide": SLIDE_HEIGHT}[self.size]

    def _overview(self, step: int) -> Figure:
        composed = COMPOSED[self.shot.panel]
        width, height = self._canvas(composed.heights)
        cells = []
        for letter, name in zip("abcde", self.parts, strict=False):
            title, tall, wide = composed.cells[name]
            left, top, across, down = tall if self.size == "column" else wide
            box = left * width, top * height, across * width, down * height
            cells.append(Cell(self._panel(name, step), f"<b>({letter})</b> {title}", box))
        return compose(cells, width, height)

    def _filmstrip(self) -> Figure:
        steps, tall = self.filmstrip_steps, self.size == "column"
        columns = min(len(steps), 2 if tall else 4)
        rows, key_height = -(-len(steps) // columns), 104 if tall else 56
        crops_height = _FILMSTRIP_CROPS if self.callouts else 0
        below = key_height + crops_height
        width, height = self._canvas((rows * 165 + below, rows * 180 + below))
        across, down = width / columns, (height - below) / rows
        scores, tops = path_probabilities(self.run).max(1)
        cells = []
        for place, step in enumerate(steps):
            figure = self._panel("map", step)
            figure["layout"]["margin"] |= {"t": 16, "b": 4}
            for axis in (figure["layout"]["xaxis"], figure["layout"]["yaxis"]):  # room for the largest points
                axis["range"] = [end + 0.07 * (end - other) for end, other in (axis["range"], axis["range"][::-1])]
            for trace in figure["data"]:
                if trace["uid"] in ("original", "mta-mode", "meanshift-mode", "mta-path"):
                    trace["marker"]["size"] *= 0.7
            frame = {"type": "rect", "xref": "paper", "yref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
            figure["layout"]["shapes"].append(frame | {"line": {"color": resolve(theme.RULE, self.state), "width": 1}})
            answer = f"{theme.plain(self.run.class_names[int(tops[step])], 21)} {theme.percent(float(scores[step]))}"
            note = {
                "xref": "paper",
                "yref": "paper",
                "x": 0,
                "y": 1,
                "xanchor": "left",
                "yanchor": "bottom",
                "borderpad": 0,
            }
            figure["layout"]["annotations"].append(note | {"text": answer, "showarrow": False, "yshift": 4})
            figure["layout"]["annotations"] += resolve(_view_numbers(figure, self.callouts), self.state)
            box = place % columns * across + 1, place // columns * down, across - 7, down
            cells.append(Cell(figure, f"<b>Step {step}</b>", box))
        if self.callouts:
            crops = resolve(galleries.callouts_figure(self.run, self.callouts), self.state)
            cells.append(Cell(crops, "", (0, height - below, width, crops_height)))
        keys = resolve(map_keys.keys_figure(self.run, stacked=tall), self.state)
        return compose([*cells, Cell(keys, "", (0, height - key_height, width, key_height))], width, height)


def _view_numbers(drawn_map: Figure, views: Sequence[int]) -> list[Figure]:
    dots = next(trace for trace in drawn_map["data"] if trace["uid"] == "views")
    places = {view: {"x": x, "y": y} for view, x, y in zip(dots["customdata"], dots["x"], dots["y"], strict=True)}
    line = {"ax": 0, "ay": -20, "arrowhead": 0, "arrowwidth": 0.8, "arrowcolor": theme.INK}
    tag = {"font": theme.font(theme.SMALL_SIZE), "bgcolor": theme.PAPER, "borderpad": 0}
    return [places[view] | line | tag | {"text": f"<b>{view}</b>"} for view in views]


def shot_of(panel: str, **choices: Any) -> Shot:
    """A shot from keywords, which are `Shot`'s fields or `OPTIONS`."""
    own = {name: choices.pop(name) for name in list(choices) if name in Shot.__dataclass_fields__}
    return replace(Shot(panel, options=choices), **own)


def plot(run: Run, panel: str = "map", **choices: Any) -> "plotly.graph_objects.Figure":
    """A panel or a composed figure as a Plotly figure, at the last step unless told otherwise.

    The choices are `step`, `steps`, `size`, `view`, `callouts`, `projection`, `colour`, `marks`, `zoom` and `theme`.
    """
    import plotly.graph_objects

    return plotly.graph_objects.Figure(Still(run, shot_of(panel, **choices)).draw())
