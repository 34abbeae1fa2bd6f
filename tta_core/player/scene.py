"""What the player needs for one tab: the figures, and the words that go with them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tta_core.panels.focus import MAX_CALLOUTS, Focus, by_interest, drawn_beside
from tta_core.panels.registry import PANELS, STORIES
from tta_core.panels.story import view_story
from tta_core.run.record import Run
from tta_core.viewpoint import MAP_TAB, NOISE_TAB, PLANE_TAB, Tab, Viewpoint

# Each chooses one of a tab's small charts.
CHART_SWITCHES: dict[Tab, str] = {MAP_TAB: "chart", NOISE_TAB: "tnt_chart", PLANE_TAB: "chart"}


def focus_of(run: Run, tab: Tab, view: Viewpoint = Viewpoint(), among: Iterable[str] | None = None) -> Focus:
    """On the method of most interest that the tab has words for. It never waits for UMAP: until then, that is a PCA."""
    wanted = by_interest(run) if among is None else [name for name in among if name in run.traces]
    needs = [need for need, _ in STORIES if need.tab == tab]
    candidates = (Focus(run, name) for name in wanted)
    focus = next((each for each in candidates if any(need.is_met(each) for need in needs)), Focus(run))
    if not focus.trace.path:
        return focus
    focus = replace(focus, against=drawn_beside(run, focus.name), options=view.options, is_live=True)
    if run.is_plane:
        return focus
    layouts = {"umap": run.layout("umap" if run.has_umap else "pca"), "pca": run.layout("pca")}
    # A link, or a change of the views or classes, can leave one that the run lacks.
    rival = [index for index in [view.rival] if index is not None and index < len(run.class_names)]
    callouts = [index for index in view.callouts if index < len(run.views) and run.has_photo][:MAX_CALLOUTS]
    return replace(focus, layouts=layouts, callouts=callouts or _telling_views(focus), rival=rival)


def _telling_views(focus: Focus) -> list[int]:
    """The two that end most trusted, and the least, until the viewer pins others."""
    trust = focus.path.trust[-1].tolist()
    ranked = sorted(focus.run.embeddings.kept, key=lambda view: -trust[view])
    return list(dict.fromkeys([*ranked[:2], ranked[-1]])) if focus.run.has_photo else []


def scene(focus: Focus, tab: Tab, wanted: Iterable[str]) -> dict[str, Any]:
    """Of the wanted panels, those that are the tab's. A chart that the method lacks gives way to its first."""
    tabs = {tab, MAP_TAB} if tab == PLANE_TAB else {tab}
    own = [panel for panel in PANELS.values() if panel.needs.tab in tabs]
    drawable = [panel for panel in own if not (panel.lacks(focus) or (tab == PLANE_TAB and panel.needs_layout))]
    names, charts = set(wanted), [panel.name for panel in drawable if panel.chart]
    if names.isdisjoint(charts) and any(PANELS[name].chart for name in names & PANELS.keys()):
        names.update(charts[:1])
    builders = {panel.name: panel.figure if panel in drawable else panel.placeholder for panel in own}
    story = view_story(focus) | {"panels": [panel.name for panel in drawable]}
    for need, tell in STORIES:
        if need.tab in tabs and need.is_met(focus):
            story |= tell(focus)
    figures = {name: build(focus) for name, build in builders.items() if build and name in names}
    return {"tab": tab, "figures": figures, "story": story}
