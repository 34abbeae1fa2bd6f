"""What the server holds for one question: as much of each tab's result as needs no model, and the work that is left."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from tta_core.errors import InputError
from tta_core.figures.live import digest
from tta_core.methods.built_in import DEFAULT_METHOD
from tta_core.run.from_embeddings import playground_run
from tta_core.run.pipeline import check_methods, check_work, held_trace, revised, with_results
from tta_core.run.recipe import PathSettings, Recipe
from tta_core.run.record import Run
from tta_core.run.reuse import Reuse, with_fewer_views
from tta_core.ui.hosting import Host
from tta_core.ui.questions import Order
from tta_core.ui.store import Source
from tta_core.viewpoint import COMPARE_TAB, MAP_TAB, PLANE_TAB, TABS, Tab


@dataclass(frozen=True)
class Holdings:
    key: str  # the source's, in the store
    source: Source
    model: str
    recipe: Recipe
    costly: tuple[str, ...]
    host: Host
    live: Run | None = None  # a job's, which may be unfinished

    def order(self, tab: Tab) -> Order:
        return Order.of(tab, self.model, self.recipe, self.costly)

    @property
    def views_id(self) -> str:
        return digest(self.key, self.recipe.map_key)

    @property
    def embeddings_id(self) -> str:
        return digest(self.key, self.recipe.views_key, self.model, self.recipe.prompts_key)

    def needs(self, tab: Tab) -> list[str]:
        """A name for each piece of the model's work that the tab still lacks. Equal names mean the same work."""
        return [name for name, is_held in self._pieces(tab).items() if not is_held]

    def check(self, tab: Tab) -> None:
        """Refuses the tab's work if it cannot be done here."""
        if any(not run.has_photo for run in self.source.stored):
            raise InputError("This run has only embeddings. That needs a photo.")
        order = self.order(tab)
        self.host.check(order.recipe, check_work(order.methods, order.recipe))

    def results(self) -> dict[Tab, tuple[str, bool]]:
        """For each tab, a name for its whole result, and whether that is held."""
        results = {}
        for tab in (*TABS, PLANE_TAB):
            with suppress(InputError):  # a setting that only this tab refuses
                pieces = self._pieces(tab)
                results[tab] = digest(*pieces), all(pieces.values())
        return results

    def finished(self, tab: Tab, run: Run) -> list[str]:
        """The run's methods that lack nothing, not even a seed."""
        recipe = run.recipe
        return [
            name
            for name in run.traces
            if not recipe.methods[name].tunes or _answers(run, name, recipe) >= recipe.compare.seeds
        ]

    def run(self, tab: Tab) -> Run | None:
        """What was cut short is left out, unless it is asked for."""
        if tab == PLANE_TAB:
            return playground_run(replace(self.recipe, paths=PathSettings()), [DEFAULT_METHOD])
        order = self.order(tab)
        if not (run := self._merged(order.recipe, order.methods)):
            return None
        shown = {*order.methods, *self.finished(tab, run)}
        return replace(run, traces={name: trace for name, trace in run.traces.items() if name in shown})

    def growing(self) -> Run | None:
        """The map's methods on the views that have arrived, while a job encodes the rest."""
        live, order = self.live, self.order(MAP_TAB)
        if not (live and live.growth and self.host.name_for(live.provenance.model) == self.model):
            return None
        goal = live.growth.goal
        if (goal.views_key, goal.prompts_key) != (self.recipe.views_key, self.recipe.prompts_key):
            return None
        try:
            recipe = replace(order.recipe, views=live.recipe.views, extras=())
            return revised(
                live, recipe, check_methods([x for x in order.methods if recipe.methods[x].is_quick], recipe)
            )
        except InputError:  # an edit or a method needs more views than these
            return None

    def to_go_on_from(self, tab: Tab) -> Run | None:
        """The run that saves a job the most work."""

        def likeness(run: Run) -> list[int]:
            keys = ("views_key", "crops_key", "prompts_key", "list_key")
            known = len(Reuse(run, self.source.image, self.recipe).known_rows)
            return [known, *(getattr(run.recipe, key) == getattr(self.recipe, key) for key in keys)]

        return self.run(tab) or max(self._of_this_model(), key=likeness, default=None)

    def whole_run(self, tab: Tab) -> Run | None:
        """With what every tab has finished, and all of the visitor's settings."""
        recipe = self.recipe
        try:
            check_methods([], recipe)
        except InputError:  # a true class that only the Compare tab would have refused
            recipe = replace(recipe, compare=replace(recipe.compare, true_class=""))
        stored = [name for run in self.source.stored for name in run.traces]
        drawn = [name for name in recipe.paths.flat().values() if name in recipe.methods]
        kept = [DEFAULT_METHOD, *stored, *drawn, *(method.name for method in recipe.methods.added)]
        run = self._merged(recipe, recipe.methods.quick if tab == COMPARE_TAB else map(str, kept))
        papers = self._merged(recipe.at_papers_settings(), ())
        differing = [each.name for each in recipe.at_papers_settings().methods if each != recipe.methods[each.name]]
        adds = papers and any(name in papers.traces and recipe.methods[name].tunes for name in differing)
        return run and replace(run, papers=papers if adds else None)

    def leads(self, run: Run) -> list[str]:
        """The methods that are known to have a path."""
        known = {
            *self.host.with_paths,
            *(name for each in (run, *self._fitting()) for name, x in each.traces.items() if x.path),
        }
        return [method.name for method in self.recipe.methods if method.name in known]

    def _pieces(self, tab: Tab) -> dict[str, bool]:
        if tab == PLANE_TAB:
            return {tab: True}
        order, runs = self.order(tab), self._fitting()
        seeds = order.recipe.compare.seeds
        pieces: dict[object, bool] = {"embeddings": bool(runs)}
        if seeds > 1:
            pieces["seeds", seeds] = any(len(run.repeats) >= seeds - 1 for run in runs)
        for method in (each for each in order.recipe.methods if each.tunes and each.name in order.methods):
            is_held = any(_answers(run, method.name, order.recipe) >= seeds for run in runs)
            pieces[method.name, seeds, repr(method.tuning.flat()), order.recipe.edits.left_out] = is_held
        return {digest(self.embeddings_id, piece): is_held for piece, is_held in pieces.items()}

    def _of_this_model(self) -> list[Run]:
        runs = (self.live, *self.source.runs) if self.live and not self.live.growth else self.source.runs
        return [run for run in runs if self.host.name_for(run.provenance.model) == self.model]

    def _fitting(self) -> list[Run]:
        keys = self.recipe.views_key, self.recipe.prompts_key
        runs = [run for run in self._of_this_model() if (run.recipe.views_key, run.recipe.prompts_key) == keys]
        if not runs and (fewer := self._cut_down()):
            self.source.keep(fewer)
            runs = [fewer]
        # A stored run from another model goes under this one's name, until this one has made its own.
        return [run for run in runs if run.provenance.model == runs[0].provenance.model]

    def _cut_down(self) -> Run | None:
        return next(filter(None, (with_fewer_views(run, self.recipe) for run in self._of_this_model())), None)

    def _merged(self, recipe: Recipe, methods: Iterable[str]) -> Run | None:
        """The quick methods solved, with each costly result from the run that has most of it."""
        if not (runs := self._fitting()):
            return None
        base = max(runs, key=lambda run: len(run.repeats))
        quick = [name for name in recipe.methods.with_baselines(methods) if recipe.methods[name].is_quick]
        run = revised(replace(base, traces={n: t for n, t in base.traces.items() if n in quick}), recipe, quick)
        assert run is not None
        for name in (method.name for method in recipe.methods if not method.is_quick):
            held = [(each, trace) for each in runs if (trace := held_trace(each, name, recipe))]
            if not held:
                continue
            best, trace = max(held, key=lambda pair: _answers(pair[0], name, recipe))
            answers = best.answers_over_seeds(name)[1:] if trace.finished and trace is best.traces[name] else []
            repeats = [
                replace(each, answers={**each.answers, name: answer})
                for each, answer in zip(run.repeats, answers, strict=False)
            ]
            run = replace(run, repeats=(*repeats, *run.repeats[len(repeats) :]))
            run = with_results(run, {name: (trace, best.seconds.get(name))})
        return run


def _answers(run: Run, name: str, recipe: Recipe) -> int:
    """For how many of the recipe's seeds the run has a costly method's answer."""
    trace = held_trace(run, name, recipe)
    if not (trace and trace.finished):
        return 0
    return len(run.answers_over_seeds(name)) if trace is run.traces[name] else 1
