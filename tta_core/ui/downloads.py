"""The page's exports. Each is of the result on screen, from where the visitor is looking."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tta_core.errors import InputError
from tta_core.export import FORMATS, export, format_of, standalone
from tta_core.export.captions import caption
from tta_core.export.plate import Plate, with_named_methods
from tta_core.figures.style import STYLE_CHOICES
from tta_core.learn.deck import deck
from tta_core.panels.choices import Choices
from tta_core.panels.focus import Focus
from tta_core.panels.options import OPTIONS
from tta_core.panels.panel import Panel
from tta_core.panels.registry import panel_named
from tta_core.projection import umap_is_warming
from tta_core.run.file import SUFFIX, pack_run
from tta_core.run.record import Run
from tta_core.ui.examples import EXAMPLES, story, story_json
from tta_core.ui.holdings import Holdings
from tta_core.ui.questions import Request
from tta_core.ui.queues import Turnstile
from tta_core.ui.scenes import callouts_in, focus_on
from tta_core.ui.sources import LackingError
from tta_core.viewpoint import MAP_TAB, Viewpoint


class Downloads:
    """An animation takes many seconds, so they wait apart from the rest. A visitor has one of each at a time."""

    def __init__(self) -> None:
        self._animations, self._others = Turnstile(2, patience=1), Turnstile(3, patience=20)

    def ready(self, request: Request, holdings: Holdings) -> dict[str, Any]:
        """It answers only if the result is held. The page asks this of each of several, and has any other made."""
        _shown(request, holdings, whole=False)
        return {}

    def preview(self, request: Request, holdings: Holdings, beside: Sequence[Holdings] = ()) -> dict[str, Any]:
        plate = Plate(*_asked(request, [_shown(request, each, whole=False) for each in (*beside, holdings)]))
        return {"figure": plate.draw(), "caption": caption(plate)}

    def story(self, request: Request, holdings: Holdings) -> str:
        return story_json(*_told_on(request, holdings))

    def deck(self, request: Request, holdings: Holdings) -> bytes:
        slides = story(*_told_on(request, holdings))
        with self._animations.for_one(request.visitor):
            return deck(slides)

    def file(self, request: Request, holdings: Holdings, name: str, beside: Sequence[Holdings] = ()) -> bytes:
        kind = SUFFIX if name.endswith(SUFFIX) else format_of(name)
        is_animated = kind in FORMATS and FORMATS[kind].is_animated
        run = _shown(request, holdings, whole=kind in (SUFFIX, "html"))
        view = replace(request.view, callouts=tuple(callouts_in(run, request.view.callouts)))
        with (self._animations if is_animated else self._others).for_one(request.visitor):
            if kind == SUFFIX:
                return pack_run(replace(run, viewpoint=view))
            if kind == "html":
                return standalone.page(run, view).encode()
            runs, panel, choices = _asked(request, [*(_shown(request, each, whole=False) for each in beside), run])
            if is_animated:  # the page's films are slides
                choices = replace(
                    choices, size=None, style=replace(choices.style, width=None, height=None, text_size=None)
                )
            return export(runs, panel, choices, name)


def _told_on(request: Request, holdings: Holdings) -> tuple[Run, str]:
    """The photo on screen, and its credit. The story does not wait for UMAP."""
    if not (run := holdings.whole_run(MAP_TAB)):
        raise LackingError(work=True)
    example = EXAMPLES.get(request.question.source.removeprefix("example:"))
    return run, example.credit if example else ""


def _shown(request: Request, holdings: Holdings, *, whole: bool) -> Run:
    """`request.tabs` are those whose results the page has had. The server may have forgotten them since."""
    tab = request.view.tab
    run = holdings.whole_run(tab) if whole else holdings.run(tab)
    if not run or any(holdings.needs(each) for each in request.tabs if whole or each == tab):
        raise LackingError(work=True)
    if (whole or tab == MAP_TAB) and not run.has_umap and umap_is_warming():
        raise LackingError(wait="Waiting for UMAP")
    return run


def _asked(request: Request, runs: list[Run]) -> tuple[list[Run], Panel, Choices]:
    """A step, a zoom and pins belong to one result, so a figure of several has only the options."""
    view, panel = request.view, panel_named(request.figure)
    style = {name: text for name, text in request.style.items() if name in (*STYLE_CHOICES, "theme") and text.strip()}
    options = {name: value for name, value in view.options.items() if name in OPTIONS.keys() - {"theme", "screen"}}
    if options.get("marks") == "dots":  # a print has shapes for them, which also read in grey, and a key to those
        del options["marks"]
        options.pop("names", None)
    if len(runs) > 1 and options.get("projection") == "umap":  # the page's default, which is not a joint map's
        del options["projection"]
    focus = focus_on(runs[-1], view.tab, view)
    choices = Choices.of(
        method=request.method or focus.name, size=request.size, steps=request.steps, **options, **style
    )
    if not request.method and not panel.needs.is_met(focus):
        raise InputError("This method has no result yet, so there is no such figure to export.")
    if len(runs) == 1 and not request.method:
        choices = _as_seen(choices, focus, panel, view)
    return [with_named_methods(run, choices) for run in runs], panel, choices


def _as_seen(choices: Choices, focus: Focus, panel: Panel, view: Viewpoint) -> Choices:
    run, step = focus.run, getattr(view, panel.needs.clock) if panel.needs.clock else None
    return replace(
        choices,
        step=None if step is None else min(step, panel.last_step(focus)),
        view=None if view.selected is None else min(view.selected, len(run.views) - 1),
        rival=next(filter(run.has_evidence, focus.rival), None),
        callouts=focus.callouts if panel.figure else callouts_in(run, view.callouts),
        zooms=view.zooms,
    )
