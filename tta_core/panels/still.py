"""One panel of one run and one method, with its choices checked."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tta_core.errors import InputError
from tta_core.figures.live import Figure, resolve
from tta_core.figures.palette import Colouring
from tta_core.methods.roster import NO_METHOD
from tta_core.panels.choices import Choices
from tta_core.panels.focus import MAX_CALLOUTS, Focus, by_interest, drawn_beside
from tta_core.panels.options import OPTIONS
from tta_core.panels.panel import Panel
from tta_core.projection import Points
from tta_core.run.record import Run
from tta_core.settings import Spec, whole_number

MAX_FRAMES = 8
_KINDS_OF_TRACE = {"text": "labels", "markers+text": "labels", "lines+markers": "lines", "bar": "bars"}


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
    """Its figures are built once, however many steps are drawn."""

    def __init__(
        self,
        run: Run,
        panel: Panel,
        choices: Choices,
        *,
        defaults: Mapping[str, str] | None = None,
        colouring: Colouring | None = None,
        layout: tuple[Points, Points] | None = None,
    ) -> None:
        """`defaults` are for the options. A `layout` is this run's part of a shared one, and the whole."""
        focus = focus_for(run, panel, choices.method, choices.against)
        self.run, self.panel, self.choices, self.last_step = run, panel, choices, panel.last_step(focus)
        self.step = self.last_step if choices.step is None else whole_number("Step", choices.step, self.last_step)
        if len(choices.callouts) > (MAX_CALLOUTS if run.has_photo else 0):
            raise InputError(f"A map has room for {MAX_CALLOUTS} callouts, and they need a photo.")
        if len(choices.steps) > MAX_FRAMES:
            raise InputError(f"A filmstrip has room for {MAX_FRAMES} steps.")
        options = {name: next(iter(values)) for name, values in OPTIONS.items()} | dict(defaults or {})
        self.state: dict[str, Any] = {
            name: _choice(name.capitalize(), value, OPTIONS[name])
            for name, value in (options | dict(choices.options)).items()
        }
        self.state["view"] = whole_number("View", choices.view or 0, len(run.views) - 1)
        self.state["selection"] = "hidden" if choices.view is None else "shown"
        self.state["picked"] = 0 if choices.view is None else self.state["view"] + 1
        contrast = [[] if each is None else [run.class_index(each)] for each in (choices.for_class, choices.rival)]
        if run.patches and (chosen := [*contrast[0], *contrast[1]]):
            run.patch_margins(chosen[0], chosen[-1])  # it says so if either has none
        projection = self.state["projection"]
        has_map = panel.needs_layout and focus.trace.path
        self.focus = replace(
            focus,
            view=None if choices.view is None else self.state["view"],
            for_class=contrast[0],
            rival=contrast[1],
            options=self.state,
            callouts=[whole_number("A callout", view, len(run.views) - 1) for view in choices.callouts],
            frames=[whole_number("Step", step, self.last_step) for step in choices.steps],
            layouts={projection: layout[0] if layout else run.layout(projection)} if has_map else {},
            extent=layout[1] if layout and has_map else None,
            zoom=choices.zooms.get(panel.name),
            style=choices.style,
            colouring=colouring,
        )
        self._built: dict[str, Figure] = {}

    @property
    def is_slide(self) -> bool:
        return self.choices.size == "slide"

    def draw(self, step: int, room: tuple[float, float] = (0, 0)) -> Figure:
        """Only a panel of several parts needs to know its `room`, in pixels. In print, a key is drawn apart."""
        if self.panel.compose:
            return self.panel.compose(self, step, *room)
        build = (self.panel.printed if self.choices.size else None) or self.panel.figure
        assert build is not None
        return self.frame(self.panel.name, build, step)

    def frame(self, name: str, build: Callable[[Focus], Figure], step: int) -> Figure:
        if name not in self._built:
            self._built[name] = build(self.focus)
        figure = resolve(self._built[name], self.state | {self.panel.needs.clock or "step": step})
        if zoom := self.choices.zooms.get(name):
            figure["layout"]["xaxis"]["range"], figure["layout"]["yaxis"]["range"] = map(list, zoom)
        return named(name, figure)


def named(part: str, figure: Figure) -> Figure:
    """Every trace gets a name, by which Plotly's `selector` finds it."""
    for trace in figure["data"]:
        kind = trace.get("mode", trace["type"])
        trace.setdefault("showlegend", False)
        trace.setdefault("name", trace.get("uid") or f"{part} {_KINDS_OF_TRACE.get(kind, kind)}")
    return figure
