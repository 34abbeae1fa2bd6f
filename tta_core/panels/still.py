"""One finished picture of a run: a panel, of one method, at one step and one size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tta_core.errors import InputError
from tta_core.figures import theme
from tta_core.figures.live import Figure, resolve
from tta_core.methods.roster import NO_METHOD
from tta_core.panels.focus import MAX_CALLOUTS, Focus, by_interest, drawn_beside
from tta_core.panels.options import OPTIONS, SIZES, SLIDE_HEIGHT
from tta_core.panels.panel import Panel
from tta_core.run.record import Run
from tta_core.settings import Spec, whole_number
from tta_core.viewpoint import Zoom

MAX_FRAMES = 8


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to draw a panel. `options` picks from `OPTIONS`."""

    method: str | None = None
    against: str | None = None
    size: str | None = None
    step: int | None = None  # None is the last
    steps: Sequence[int] = ()  # of a filmstrip
    view: int | None = None
    for_class: str | int | None = None
    rival: str | int | None = None
    callouts: Sequence[int] = ()
    zooms: Mapping[str, Zoom] = field(default_factory=dict)  # by panel
    options: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, **keywords: Any) -> "Choices":
        """The keywords are fields, or options."""
        own = {name: keywords.pop(name) for name in list(keywords) if name in cls.__dataclass_fields__}
        return replace(cls(options=keywords), **own)


def _choice(label: str, value: object, choices: Mapping[str, Any]) -> str:
    return str(Spec("", label, "", choices=choices).check(value))


def focus_for(run: Run, panel: Panel, method: str | None = None, against: str | None = None) -> Focus:
    """On the named method, or else on the one of most interest that the panel can show."""
    for name in filter(None, (method, None if against == NO_METHOD else against)):
        run.trace(name)
    candidates = [Focus(run, name) for name in ([method] if method else by_interest(run))]
    focus = next((each for each in candidates if not panel.lacks(each)), None)
    if focus is None:
        lacking = panel.lacks(candidates[0])
        where = f"and {candidates[0].label} is not one" if method and lacking != "a photo" else "which this run lacks"
        raise InputError(f"The {panel.name} panel needs {lacking}, {where}.")
    if not panel.draws_against or against == NO_METHOD:
        return focus
    if against and not run.traces[against].path:
        raise InputError(f"{run.label(against)} has no path to draw against {focus.label}.")
    return replace(focus, against=against or drawn_beside(run, focus.name))


class Still:
    """Checked choices for a panel. Its figures are built once, however many steps are drawn."""

    def __init__(self, run: Run, panel: Panel, choices: Choices) -> None:
        if unknown := choices.options.keys() - OPTIONS.keys():
            raise InputError(f"Unknown option {min(unknown)!r}. Choose from {', '.join(OPTIONS)}.")
        focus = focus_for(run, panel, choices.method, choices.against)
        self.run, self.panel, self.choices, self.last_step = run, panel, choices, panel.last_step(focus)
        size = choices.size or (panel.size if panel.compose else None)
        self.size = size and _choice("Size", size, SIZES)
        self.step = self.last_step if choices.step is None else whole_number("Step", choices.step, self.last_step)
        if len(choices.callouts) > (MAX_CALLOUTS if run.has_photo else 0):
            raise InputError(f"A map has room for {MAX_CALLOUTS} callouts, and they need a photo.")
        if len(choices.steps) > MAX_FRAMES:
            raise InputError(f"A filmstrip has room for {MAX_FRAMES} steps.")
        defaults = {name: next(iter(values)) for name, values in OPTIONS.items()}
        if self.size:  # shapes tell the classes apart in greyscale too
            defaults |= {
                "marks": "shapes",
                "names": "key",
                "screen": "narrow" if size == "column" or panel.compose else "wide",
            }
        self.state: dict[str, Any] = {
            name: _choice(name.capitalize(), value, OPTIONS[name])
            for name, value in (defaults | dict(choices.options)).items()
        }
        self.state["view"] = whole_number("View", choices.view or 0, len(run.views) - 1)
        self.state["selection"] = "hidden" if choices.view is None else "shown"
        self.state["picked"] = 0 if choices.view is None else self.state["view"] + 1
        contrast = [[] if each is None else [run.class_index(each)] for each in (choices.for_class, choices.rival)]
        if run.patches and (chosen := [*contrast[0], *contrast[1]]):
            run.patch_margins(chosen[0], chosen[-1])  # it says so if either has none
        projection = self.state["projection"]
        self.focus = replace(
            focus,
            view=None if choices.view is None else self.state["view"],
            for_class=contrast[0],
            rival=contrast[1],
            options=self.state,
            callouts=[whole_number("A callout", view, len(run.views) - 1) for view in choices.callouts],
            frames=[whole_number("Step", step, self.last_step) for step in choices.steps],
            layouts={projection: run.layout(projection)} if panel.needs_layout else {},
        )
        self._built: dict[str, Figure] = {}

    def draw(self, step: int | None = None) -> Figure:
        step, panel = self.step if step is None else step, self.panel
        if panel.compose:
            figure = panel.compose(self, step)
        else:
            assert panel.figure is not None
            figure = self.frame(panel.name, panel.figure, step)
            if self.size:
                heights = panel.heights(self.focus) if callable(panel.heights) else panel.heights
                figure["layout"] |= dict(zip(("width", "height"), self.canvas(heights), strict=True))
        if self.size:  # so that no letter touches the edge; a slide has no page around it
            margin, border = figure["layout"]["margin"], 10 if self.size == "slide" else 2
            figure["layout"]["margin"] = margin | {side: margin[side] + border for side in "lrtb"}
        figure["layout"] |= {"template": {}, "paper_bgcolor": resolve(theme.PAPER, self.state)}
        return figure

    def frame(self, name: str, build: Callable[[Focus], Figure], step: int) -> Figure:
        if name not in self._built:
            self._built[name] = build(self.focus)
        figure = resolve(self._built[name], self.state | {self.panel.needs.clock or "step": step})
        if zoom := self.choices.zooms.get(name):
            figure["layout"]["xaxis"]["range"], figure["layout"]["yaxis"]["range"] = map(list, zoom)
        return figure

    def canvas(self, heights: tuple[int, int]) -> tuple[int, int]:
        assert self.size
        return SIZES[self.size].pixels, {"column": heights[0], "double": heights[1], "slide": SLIDE_HEIGHT}[self.size]
