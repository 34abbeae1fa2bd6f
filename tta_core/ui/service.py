"""What the page asks of the server. Whatever needs no model is answered at once; the rest becomes a queued job."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from tta_core.errors import InputError, TTAError
from tta_core.export import export, for_export
from tta_core.export.captions import caption
from tta_core.export.pictures import for_print
from tta_core.figures.live import digest, to_json
from tta_core.figures.panels import PANELS, STORIES, scene
from tta_core.figures.still import Shot, checked_callouts
from tta_core.inputs.classes import IMAGENET, parse_classes
from tta_core.inputs.images import at_working_size, decode_image
from tta_core.model.loading import BackgroundModel
from tta_core.progress import Progress
from tta_core.projection import umap_is_ready
from tta_core.run.file import pack_run, unpack_run
from tta_core.run.pipeline import check_methods, computing, revised, solved
from tta_core.run.recipe import SPECS, Recipe
from tta_core.run.record import Run
from tta_core.ui.examples import EXAMPLES
from tta_core.ui.store import Source, Store

EXAMPLE_PREFIX = "example:"


@dataclass(frozen=True)
class Request:
    """The page's whole state. The server keeps only what is slow to compute."""

    source: str
    settings: dict[str, str]
    classes: str | None = None  # None for ImageNet
    tab: str = "mta"
    panels: list[str] = field(default_factory=list)
    assets: list[str] = field(default_factory=list)  # those that the page already has
    callouts: dict[str, list[int]] = field(default_factory=dict)  # under the basis of the views that they belong to
    shot: Shot = field(default_factory=Shot)

    @property
    def recipe(self) -> Recipe:
        return Recipe.from_flat(self.settings, IMAGENET if self.classes is None else parse_classes(self.classes))


def form_values(recipe: Recipe) -> dict[str, Any]:
    """A recipe as the page's controls hold it."""
    settings = {name: SPECS[name].show(value) for name, value in recipe.flat().items()}
    return {"settings": settings, "classes": None if recipe.classes == IMAGENET else "\n".join(recipe.classes)}


class Service:
    def __init__(self, model: BackgroundModel) -> None:
        self.model = model
        self.store = Store()

    def open(self, content: bytes, name: str) -> dict[str, Any]:
        """Take in a photo or a saved run."""
        if not content:
            raise InputError(f"{name} is empty.")
        if content.startswith(b"PK"):
            run = unpack_run(content, name)
            return {"source": self.store.add(Source(run.image, run)), "form": form_values(run.recipe)}
        return {"source": self.store.add(Source(at_working_size(decode_image(content, name))))}

    def scene(self, request: Request) -> str:
        """As much as can be drawn now, and what work the rest needs."""
        if request.tab not in STORIES or not set(request.panels) <= PANELS.keys():
            raise InputError("The page asked for a panel that does not exist. Reload it.")
        source, recipe = self._source(request.source), request.recipe
        check_methods([request.tab], recipe)
        run = source.run and revised(source.run, recipe, ["mta"])
        # A job that is under way serves this request if its key starts with `needs`.
        basis = digest(id(source.image), recipe.views, recipe.classes, recipe.prompt)
        tuning = digest(replace(recipe.tnt, voting_views=1, temperature=0)) if request.tab == "tnt" else ""
        complete = run and request.tab in run.traces and run.traces[request.tab].finished
        status = {"basis": basis, "needs": None if complete else basis + tuning}
        if not run:
            return to_json({"status": status})
        if request.tab == "mta" and umap_is_ready():
            run.layout("umap")
        about = {
            "umap": run.has_umap,
            "methods": list(run.traces),
            "classes": f"{'ImageNet, ' * (recipe.classes == IMAGENET)}{len(run.class_names):,}",
            "made_with": "{model} on {device} in {precision}".format(**asdict(run.provenance)),
        }
        drawn = scene(run, request.panels, [request.tab], checked_callouts(run, request.callouts.get(basis, [])))
        return to_json(drawn | {"status": status | about}, set(request.assets))

    def run_file(self, request: Request) -> bytes:
        return pack_run(self.shown_run(request))

    def preview(self, request: Request) -> dict[str, Any]:
        still = for_export(self.shown_run(request), request.shot)
        return {"figure": for_print(still), "caption": caption(still)}

    def export(self, request: Request, name: str) -> bytes:
        return export(self.shown_run(request), request.shot, name)

    def shown_run(self, request: Request) -> Run:
        source = self._source(request.source)
        if not source.run:
            raise InputError("This photo has not been run yet.")
        return solved(source.run, recipe=request.recipe)

    def book(self, request: Request) -> dict[str, str]:
        """A ticket for `work`. It is also the source that the results appear under."""
        source, recipe = self._source(request.source), request.recipe
        if source.run and not source.run.has_photo:
            raise InputError("This run has only embeddings. That change needs a photo.")
        wanted = recipe, check_methods(["mta", request.tab], recipe)
        return {"ticket": self.store.add(Source(source.image, source.run, wanted))}

    def cancel(self, ticket: str) -> None:
        self.store.get(ticket).wanted = None

    def work(self, ticket: str) -> Iterator[dict[str, Any]]:
        """Each report is whole, because a page may see only the last of several."""
        report: dict[str, Any] = {"ticket": ticket, "results": 0}
        try:
            source = self.store.get(ticket)
            for event in self._computing(source):
                if isinstance(event, Progress):
                    report |= {"progress": asdict(event)}
                else:
                    source.run = event
                    report |= {"results": report["results"] + 1}
                if not source.wanted:
                    break
                yield dict(report)
            source.wanted = None
        except TTAError as error:
            report |= {"error": str(error)}
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            report |= {"error": f"The run failed with an unexpected {type(error).__name__}. The server's log has more."}
        self.store.tidy()
        yield report | {"done": True}

    def _computing(self, source: Source) -> Iterator[Progress | Run]:
        if wanted := source.wanted:
            model = yield from self.model.waiting()
            yield from computing(source.image, *wanted, model, source.run)

    def _source(self, token: str) -> Source:
        if example := token.startswith(EXAMPLE_PREFIX) and EXAMPLES.get(token.removeprefix(EXAMPLE_PREFIX)):
            return Source(example.run.image, example.run)
        return self.store.get(token)
