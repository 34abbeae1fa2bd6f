"""One figure as it is printed: a panel of one run or of several, on its sheet, with a title and a key.

Whatever must be solved for it is solved here, before it is drawn.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tta_core.errors import InputError
from tta_core.export import several
from tta_core.export.narration import Narration
from tta_core.figures.finish import Frame, in_style
from tta_core.figures.key import Key
from tta_core.figures.live import Figure
from tta_core.figures.sheet import NARROW, Sheet
from tta_core.panels import grid, joint
from tta_core.panels.choices import Choices
from tta_core.panels.map import MAP
from tta_core.panels.panel import Panel, Rows, Spread
from tta_core.panels.still import Still, focus_for
from tta_core.run.pipeline import solved
from tta_core.run.record import Run
from tta_core.run.what_if import with_outcomes
from tta_core.settings import Spec, whole_number

_LEAST_HEIGHT, _LEAST_WIDTH = 50, 90  # pixels, for what is drawn


def with_named_methods(run: Run, choices: Choices) -> Run:
    """A method that needs only the embeddings can be drawn from any run."""
    named = [name for name in run.recipe.methods.quick if name in (choices.method, choices.against)]
    return solved(run, named) if named else run


def _prepared(runs: Sequence[Run], panel: Panel, choices: Choices) -> tuple[list[Run], Choices]:
    """With what the panel shows solved, and with the classes named as they are printed."""
    if panel.needs_layout and choices.options.get("colour") == "outcome":
        runs = [with_outcomes(run, focus_for(run, panel, choices.method).name) for run in runs]
    if panel.shows_every_method:
        runs = [solved(run, run.recipe.methods.quick) for run in runs]
    names = several.by_own_names(choices.style.class_names, runs)
    colours = {names.get(x, x): colour for x, colour in several.by_own_names(choices.style.class_colours, runs).items()}

    def printed(name: str | int | None) -> str | int | None:
        own = next(iter(several.by_own_names({name: ""}, runs))) if isinstance(name, str) else None
        return names.get(own, own) if own else name

    style = replace(choices.style, class_names=names, class_colours=colours)
    choices = replace(choices, style=style, for_class=printed(choices.for_class), rival=printed(choices.rival))
    return [several.renamed(run, names) for run in runs], choices


def unsized(run: Run, panel: Panel, choices: Choices) -> Figure:
    """The panel as the page has it, filling whatever shows it."""
    (run,), choices = _prepared([run], panel, choices)
    colouring = several.colouring_of([focus_for(run, panel, choices.method)], choices.style)
    still = Still(run, panel, choices, colouring=colouring)
    return in_style(still.draw(still.step), choices.style, still.state)


class Plate:
    def __init__(self, runs: Sequence[Run], panel: Panel, choices: Choices, *, is_animated: bool = False) -> None:
        runs, choices = _prepared(runs, panel, choices)
        self.panel, self.choices, self.style = panel, choices, choices.style
        self._shares_a_layout = panel is MAP and choices.joint is not False and joint.are_comparable(runs)
        self.is_joint = self._is_joint(runs)
        usual = "double" if len(runs) > 1 and not self.is_joint else panel.size
        self.sheet = Sheet.of(choices.size or ("slide" if is_animated else usual), choices.style)
        self._width = Frame.width_within(self.sheet)
        self._columns = self._columns_for(len(runs))
        self.cell_width = grid.cell_width(self._width, self._columns)
        self.stills = self._stills(runs)
        self.labels = self._labels()
        self.step = max(still.step for still in self.stills)
        self.last_step = max(still.last_step for still in self.stills)
        self._is_animated = is_animated

    def _is_joint(self, runs: Sequence[Run]) -> bool:
        """Colour, fill and dashes are all taken on a joint map, so it cannot also show amounts or crops."""
        choices, options = self.choices, self.choices.options
        is_plain = options.get("colour", "class") in ("class", "outcome") and options.get("marks") != "crops"
        is_plain &= not (choices.callouts or choices.against or choices.columns) and choices.view is None
        is_possible = len(runs) == 2 and self._shares_a_layout and is_plain
        if choices.joint and not is_possible:
            raise InputError(
                "A joint map needs the map panel and two runs of one photo from one model. "
                "It colours by class, and has no room for crops, a marked view or a second method."
            )
        return is_possible

    def _columns_for(self, count: int) -> int:
        if self.panel.spread or self.is_joint:
            return 1
        if self.choices.columns is None:
            return grid.usual_columns(self.panel, count, self._width)
        columns = int(Spec(1, "The number of columns", "", limits=(1, count)).check(self.choices.columns))
        if grid.cell_width(self._width, columns) < _LEAST_WIDTH:
            raise InputError(f"There is no room for {columns} columns. Make the figure wider, or its text smaller.")
        return columns

    def _stills(self, runs: Sequence[Run]) -> list[Still]:
        panel, choices = self.panel, self.choices
        focuses = [focus_for(run, panel, choices.method) for run in runs]
        is_wide = panel.figure and self.cell_width >= NARROW
        printed = {"marks": "shapes", "names": "key", "screen": "wide" if is_wide else "narrow"}  # shapes read in grey
        choices = replace(choices, size=self.sheet.size, against="none" if self.is_joint else choices.against)
        colouring, lasts = several.colouring_of(focuses, choices.style), list(map(panel.last_step, focuses))
        step = max(lasts) if choices.step is None else whole_number("Step", choices.step, max(lasts))
        layouts = []
        if self._shares_a_layout:
            printed["projection"] = joint.usual_projection(runs)
            layouts = joint.joint_layouts(runs, choices.options.get("projection", printed["projection"]))
        return [
            Still(
                run,
                panel,
                replace(choices, step=min(step, last)),
                defaults=printed,
                colouring=colouring,
                layout=(layouts[place], np.concatenate(layouts)) if layouts else None,
            )
            for place, (run, last) in enumerate(zip(runs, lasts, strict=True))
        ]

    def _labels(self) -> list[str]:
        """None for a single run, or for a teaser's photos, which speak for themselves."""
        given, runs = list(self.choices.labels), [still.run for still in self.stills]
        if given and len(given) != len(runs):
            raise InputError(f"Give one label for each run; got {len(given)} for {len(runs)}.")
        if given or len(runs) == 1 or (self.panel.spread and not joint.is_one_photo(runs)):
            return given
        return several.usual_labels([still.focus for still in self.stills])

    @cached_property
    def _spread(self) -> Spread:
        if spread := joint.JointMap if self.is_joint else self.panel.spread:
            return spread(self.stills, self.labels, self._width)
        return grid.Grid(self.stills, self.labels, self._width, self._columns)

    @cached_property
    def _key(self) -> Key:
        return Key(self._spread.key, self._width, self.style)

    @cached_property
    def _narration(self) -> Narration:
        return Narration(self.stills)

    @cached_property
    def _frame(self) -> Frame:
        title = self.style.title
        if title is None and self.sheet.is_slide:
            title = self._narration.headline
        notes = list(map(self._narration.at, range(self.last_step + 1))) if self._is_animated else []
        return Frame(self.sheet, self.style, title or "", notes)

    def draw(self, step: int | None = None) -> Figure:
        step, state = self.step if step is None else step, self.stills[0].state
        height = self._frame.height_within(self._spread.height + self._key.height)
        if height - self._key.height < _LEAST_HEIGHT:
            raise InputError("The title and the key leave no room for the figure. Make it higher, or its text smaller.")
        keyed = self._key.under(self._spread.draw(step, height - self._key.height), height, state)
        return self._frame.around(keyed, height, state, step)

    def table(self) -> Rows:
        for place, still in enumerate(self.stills):
            run: dict[str, object] = {"run": place + 1} if len(self.stills) > 1 else {}
            run |= {"run_label": self.labels[place]} if any(self.labels) else {}
            yield from (run | row for row in self.panel.table(still.focus, still.step))
