"""What the page asks of the server. Whatever needs no model is answered at once; the rest becomes a queued job."""

import logging
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from tta_core.errors import InputError, TTAError
from tta_core.export import export, for_export
from tta_core.export.captions import caption
from tta_core.export.pictures import for_print
from tta_core.figures.first_look import first_look
from tta_core.figures.live import digest, to_json
from tta_core.figures.panels import PANELS, STORIES, scene
from tta_core.figures.still import Shot, checked_callouts
from tta_core.inputs.class_lists import as_text, parse_classes
from tta_core.inputs.classes import IMAGENET, preview
from tta_core.inputs.images import at_working_size, decode_image
from tta_core.inputs.prompt_file import decode_prompt, pack_prompt
from tta_core.methods import METHODS, QUICK_METHODS
from tta_core.methods.mta import MTASettings
from tta_core.methods.tnt import TNTSettings
from tta_core.model.loading import OPENAI_MODELS, needs_download
from tta_core.progress import Progress
from tta_core.projection import umap_is_ready
from tta_core.run.attachments import extra_view
from tta_core.run.device_work import FirstLook
from tta_core.run.file import pack_run, unpack_run
from tta_core.run.pipeline import check_methods, check_work, computing, revised, with_results
from tta_core.run.recipe import SPECS, Attachment, CompareSettings, Recipe
from tta_core.run.record import Run
from tta_core.ui.examples import EXAMPLES
from tta_core.ui.hosting import Host
from tta_core.ui.line import Line, Turnstile
from tta_core.ui.results import Evaluation
from tta_core.ui.store import Order, Source, Store

EXAMPLE_PREFIX = "example:"
_PROGRESS_SECONDS = 0.3


@dataclass(frozen=True)
class Request:
    """The page's whole state. The server keeps only what is large or slow to compute."""

    source: str
    settings: dict[str, str]  # with the model's name
    classes: str | None = None  # None for ImageNet
    coop: str | None = None  # tokens
    extras: list[str] = field(default_factory=list)
    tab: Literal["mta", "tnt", "compare"] = "mta"
    methods: list[str] = field(default_factory=list)  # the costly ones asked for on the Compare tab
    panels: list[str] = field(default_factory=list)
    assets: list[str] = field(default_factory=list)  # those that the page already has
    callouts: dict[str, list[int]] = field(default_factory=dict)  # under the basis of the views that they belong to
    shot: Shot = field(default_factory=Shot)


def _thinned(events: Iterator[Progress | Run]) -> Iterator[Progress | Run]:
    """Each report stops the model for a moment and makes the browser paint, so a stage's count comes only so often."""
    stage, due = "", 0.0
    for event in events:
        if type(event) is Progress:
            if event.stage == stage and time.monotonic() < due:
                continue
            stage, due = event.stage, time.monotonic() + _PROGRESS_SECONDS
        yield event


class Service:
    def __init__(self, host: Host, evaluation: Evaluation | None = None) -> None:
        self.host, self.evaluation = host, evaluation
        self.visited = threading.Event()
        self.store, self.line = Store(), Line()
        self._decoding, self._exporting = Turnstile(2, patience=20), Turnstile(3, patience=0)

    def form(self, recipe: Recipe, model: str = "") -> dict[str, Any]:
        """A recipe as the page's controls hold it."""
        settings = {name: SPECS[name].show(value) for name, value in recipe.flat().items()}
        return {
            "settings": settings | {"model": self._offered(model)},
            "classes": None if recipe.classes == IMAGENET else as_text(recipe.classes),
            "coop": recipe.coop and self.store.add(recipe.coop),
            "extras": list(map(self.store.add, recipe.extras)),
        }

    def open(self, content: bytes, name: str) -> dict[str, Any]:
        """Take in a photo or a saved run."""
        with self._decoding:
            if not content.startswith(b"PK"):
                return {"source": self.store.add(Source(at_working_size(decode_image(content, name))))}
            run = unpack_run(content, name)
        form = self.form(run.recipe, run.provenance.model)
        return {"source": self.store.add(Source(run.image, {"own": run})), "form": form}

    def open_result(self, number: int) -> dict[str, Any]:
        image, recipe, title = self.results.photo(number)
        form = self.form(recipe, self.results.settings["model"])
        return {"source": self.store.add(Source(image)), "form": form, "title": title}

    @property
    def results(self) -> Evaluation:
        if not self.evaluation:
            raise InputError("The app was started without --results.")
        return self.evaluation

    def attach_prompt(self, content: bytes, name: str) -> dict[str, str]:
        with self._decoding:
            return {"token": self.store.add(Attachment(pack_prompt(decode_prompt(content, name))))}

    def attach_view(self, content: bytes, name: str) -> dict[str, str]:
        with self._decoding:
            return {"token": self.store.add(extra_view(decode_image(content, name)))}

    def scene(self, request: Request) -> str:
        """As much as can be drawn now, and what work the rest needs."""
        if not set(request.panels) <= PANELS.keys():
            raise InputError("The page asked for a panel that does not exist. Reload it.")
        self.visited.set()
        source, order, run = self._look_up(request)
        recipe = order.recipe
        # A job that is under way serves this request if its key starts with `needs`.
        basis = digest(source.key, order.model, recipe.views_key, recipe.prompts_key)
        tuning = digest(order.methods, recipe.compare.seeds, replace(recipe.tnt, voting_views=1, temperature=0))
        done = [name for name, trace in run.traces.items() if trace.finished] if run else []
        complete = run and all(
            name in done and len(run.answers_over_seeds(name)) == recipe.compare.seeds for name in order.methods
        )
        status = {"basis": basis, "needs": None if complete else basis + tuning * (request.tab != "mta")}
        status["own_classes"] = "" if request.classes is None else preview(recipe.classes)
        if not run:
            return to_json({"status": status})
        if request.tab == "mta" and umap_is_ready():
            run.layout("umap")
        about = {
            "umap": run.has_umap,
            "methods": list(run.traces),
            "finished": done,
            "classes": f"{'ImageNet, ' * (recipe.classes == IMAGENET)}{len(run.class_names):,}",
            "made_with": "{model} on {device} in {precision}".format(**asdict(run.provenance)),
            "downloads": {name: weights.megabytes for name, weights in OPENAI_MODELS.items() if needs_download(name)},
        }
        callouts = checked_callouts(run, request.callouts.get(basis, []))
        drawn = scene(run, set(request.panels), STORIES.keys() & {request.tab}, callouts)
        return to_json(drawn | {"status": status | about}, set(request.assets))

    def run_file(self, request: Request) -> bytes:
        with self._exporting:
            return pack_run(self._shown_run(request))

    def preview(self, request: Request) -> dict[str, Any]:
        still = for_export(self._shown_run(request), request.shot)
        return {"figure": for_print(still), "caption": caption(still)}

    def export(self, request: Request, name: str) -> bytes:
        with self._exporting:
            return export(self._shown_run(request), request.shot, name)

    def book(self, request: Request) -> dict[str, str]:
        """A ticket for `work`. It is also the source that the results appear under."""
        source, order, run = self._look_up(request)
        if any(not each.has_photo for each in source.runs.values()):
            raise InputError("This run has only embeddings. That needs a photo.")
        self.host.check(order.recipe, check_work(order.methods, order.recipe))
        earlier = run or next(iter(source.runs.values()), None)
        return {"ticket": self.store.add(replace(source, order=replace(order, earlier=earlier)))}

    def cancel(self, ticket: str) -> None:
        with suppress(InputError):
            source = self.store.get(ticket, Source)
            source.order = source.look = None

    def look(self, ticket: str) -> dict[str, Any] | None:
        """The zero-shot answer and the crops, from the first encoded view until the job ends."""
        look = self.store.get(ticket, Source).look
        return first_look(look) if look else None

    def work(self, ticket: str) -> Generator[dict[str, Any], None, None]:
        """Each report is whole, because a page may see only the last of several."""
        report: dict[str, Any] = {"ticket": ticket, "results": 0}
        try:
            source = self.store.get(ticket, Source)
            with closing(self._computing(source)) as events:
                for event in events:
                    if not (order := self.store.get(ticket, Source).order):  # asking also keeps it from expiring
                        break
                    if isinstance(event, FirstLook):
                        source.look = event
                        report |= {"look": True}
                    if isinstance(event, Progress):
                        report |= {"progress": {"stage": event.stage, "done": event.done, "total": event.total}}
                    else:
                        source.runs[order.slot] = event
                        report |= {"results": report["results"] + 1}
                    yield dict(report)
        except TTAError as error:
            report |= {"error": str(error)}
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            report |= {"error": f"The run failed with an unexpected {type(error).__name__}. The server's log has more."}
        self.cancel(ticket)
        self.store.tidy()
        yield report | {"done": True}

    def _computing(self, source: Source) -> Generator[Progress | Run, None, None]:
        if order := source.order:
            engine = yield from self.host.engine(order.model, order.methods)
            with self.line.place() as waiting:
                if self.host.shares_one_device:
                    yield from waiting
                yield from _thinned(computing(source.image, order.recipe, order.methods, engine, order.earlier))

    def _offered(self, model: str) -> str:
        """A run from a model that is not on offer goes under the default's name, until it has to be redone."""
        return model if model in self.host.offered else self.host.model

    def _look_up(self, request: Request) -> tuple[Source, Order, Run | None]:
        """The photo, the work that the request implies, and as much of its result as needs no model."""
        example = request.source.startswith(EXAMPLE_PREFIX) and EXAMPLES.get(
            request.source.removeprefix(EXAMPLE_PREFIX)
        )
        source = (
            Source(example.run.image, {"own": example.run}, key=example.name)
            if example
            else self.store.get(request.source, Source)
        )
        settings = dict(request.settings)
        if (model := settings.pop("model", self.host.model)) not in self.host.offered:
            raise InputError(f"The model must be one of {', '.join(self.host.offered)}.")
        recipe = Recipe.from_flat(
            settings,
            IMAGENET if request.classes is None else parse_classes(request.classes),
            coop=self.store.get(request.coop, Attachment) if request.coop else None,
            extras=tuple(self.store.get(token, Attachment) for token in request.extras),
        )
        if request.tab == "compare":
            slot, methods = "papers'", [*QUICK_METHODS, *request.methods]
            recipe = replace(recipe, mta=MTASettings(), tnt=TNTSettings())
        else:
            slot, methods, recipe = "own", ["mta", request.tab], replace(recipe, compare=CompareSettings())
        order = Order(slot, model, recipe, check_methods(methods, recipe))
        quick = [name for name in order.methods if METHODS[name].solve]
        stored = sorted(source.runs.items(), key=lambda item: item[0] != slot)
        runs = (revised(run, recipe, quick) for _, run in stored if self._offered(run.provenance.model) == model)
        return source, order, next(filter(None, runs), None)

    def _shown_run(self, request: Request) -> Run:
        """With the costly results from the other tabs, where they hold under this tab's settings."""
        source, _, run = self._look_up(request)
        if not run:
            raise InputError("These settings have not been run yet.")
        for other in list(source.runs.values()):
            if other.provenance.model == run.provenance.model and (held := revised(other, run.recipe, [])):
                run = with_results(
                    run,
                    {
                        name: (trace, held.seconds.get(name))
                        for name, trace in held.traces.items()
                        if trace.finished and name not in run.traces
                    },
                )
        return run
