"""A slide's headline, and what a film says at each step. They are the page's own words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tta_core.figures.live import resolve
from tta_core.methods.built_in import REFERENCE
from tta_core.panels.headline import headline
from tta_core.panels.registry import STORIES
from tta_core.panels.still import Still
from tta_core.panels.tnt import tnt_of
from tta_core.run.record import RIGHT
from tta_core.viewpoint import MAP_TAB, PLANE_TAB


class Narration:
    def __init__(self, stills: Sequence[Still]) -> None:
        self._stills, self._story = stills, _story_of(stills[0]) if len(stills) == 1 else {}

    @property
    def headline(self) -> str:
        if len(self._stills) > 1:
            return self._tally()
        pieces = self._story.get("headline") or headline(self._stills[0].focus)
        return "".join(piece["text"] + (f" {piece['mark']}" if "mark" in piece else "") for piece in pieces)

    def at(self, step: int) -> str:
        clock = self._stills[0].panel.needs.clock or "step"
        prefix = clock.removesuffix("step")
        if f"{prefix}sentence" not in self._story:
            answers = "; ".join(_answer(still, step) for still in self._stills)
            return f"Step {step} of {max(still.last_step for still in self._stills)}. {answers}".strip()
        label, sentence = (resolve(self._story[prefix + part], {clock: step}) for part in ("step_label", "sentence"))
        return f"{label}: {sentence}"

    def _tally(self) -> str:
        focuses = [still.focus for still in self._stills]
        pairs = [(focus.run, focus.run.trace(REFERENCE).answer, focus.trace.answer) for focus in focuses]
        label = " or ".join(dict.fromkeys(focus.label for focus in focuses))
        if self._stills[0].panel.shows_every_method:
            return f"Every method, in {len(pairs)} runs."
        if all(run.has_true_class for run, _, _ in pairs):
            before = sum(run.mark(first) == RIGHT for run, first, _ in pairs)
            after = sum(run.mark(last) == RIGHT for run, _, last in pairs)
            return f"CLIP is right in {before} of these {len(pairs)}, and {label} in {after}."
        changed = sum(run.class_names[first] != run.class_names[last] for run, first, last in pairs)
        return f"{label} changes CLIP's answer in {changed} of these {len(pairs)}."


def _story_of(still: Still) -> dict[str, Any]:
    tab, focus = still.panel.needs.tab, replace(still.focus, layouts={})
    story: dict[str, Any] = {}
    for need, tell in STORIES:
        if need.tab == (MAP_TAB if tab == PLANE_TAB else tab) and need.is_met(focus):
            story |= tell(focus)
    return story


def _answer(still: Still, step: int) -> str:
    focus = still.focus
    if still.panel.needs.clock != "step":
        return f"loss {tnt_of(focus)[1].loss[min(step, still.last_step)]:.3g}"
    return f"“{focus.class_name(int(focus.step_scores[min(step, still.last_step)].argmax()))}”"
