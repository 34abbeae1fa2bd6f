"""What the player needs for one tab: the figures, and the words that go with them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tta_core.panels.focus import Focus, by_interest, drawn_beside
from tta_core.panels.registry import PANELS, STORIES
from tta_core.panels.story import view_story
from tta_core.run.record import Run
from tta_core.viewpoint import MAP_TAB, NOISE_TAB, Tab

CHART_SWITCHES: dict[Tab, str] = {MAP_TAB: "chart", NOISE_TAB: "tnt_chart"}  # each chooses one of a tab's small charts


def focus_of(run: Run, tab: Tab, callouts: Sequence[int] = (), among: Iterable[str] | None = None) -> Focus:
    """On the method of most interest that the tab has words for. It never waits for UMAP: until then, that is a PCA."""
    wanted = by_interest(run) if among is None else [name for name in among if name in run.traces]
    needs = [need for need, _ in STORIES if need.tab == tab]
    candidates = (Focus(run, name) for name in wanted)
    focus = next((each for each in candidates if any(need.is_met(each) for need in needs)), Focus(run))
    if not focus.trace.path:
        return focus
    layouts = {"umap": run.layout("umap" if run.has_umap else "pca"), "pca": run.layout("pca")}
    return replace(focus, against=drawn_beside(run, focus.name), layouts=layouts, callouts=callouts)


def scene(focus: Focus, tab: Tab, wanted: Iterable[str]) -> dict[str, Any]:
    """Of the wanted panels, those that are the tab's. A chart that the method lacks gives way to its first."""
    own = [panel for panel in PANELS.values() if panel.needs.tab == tab]
    drawable = [panel for panel in own if not panel.lacks(focus)]
    names, charts = set(wanted), [panel.name for panel in drawable if panel.chart]
    if names.isdisjoint(charts):
        names.update(charts[:1])
    builders = {panel.name: panel.figure if panel in drawable else panel.placeholder for panel in own}
    story = view_story(focus) | {f"{tab}_panels": [panel.name for panel in drawable]}
    for need, tell in STORIES:
        if need.tab == tab and need.is_met(focus):
            story |= tell(focus)
    return {
        "figures": {name: build(focus) for name, build in builders.items() if build and name in names},
        "story": story,
    }
