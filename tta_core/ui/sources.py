"""Takes in visitors' files, and finds the photo and the recipe that a question names."""

from dataclasses import asdict, replace
from typing import Any

from tta_core.errors import InputError, TTAError
from tta_core.figures import pictures
from tta_core.inputs.class_lists import parse_classes
from tta_core.inputs.classes import IMAGENET
from tta_core.inputs.images import at_working_size, decode_image
from tta_core.inputs.prompt_file import decode_prompt, pack_prompt
from tta_core.methods.built_in import DEFAULT_METHOD
from tta_core.panels.focus import by_interest
from tta_core.run.attachments import extra_view
from tta_core.run.file import unpack_run
from tta_core.run.pipeline import at_papers_settings
from tta_core.run.recipe import Attachment, Recipe
from tta_core.ui.examples import EXAMPLES
from tta_core.ui.holdings import Holdings
from tta_core.ui.hosting import Host
from tta_core.ui.questions import Request, form_of
from tta_core.ui.queues import Turnstile
from tta_core.ui.results import Evaluation
from tta_core.ui.store import Source, Store


class LackingError(TTAError):
    """The server cannot answer yet, and the page can mend that by itself: `remedy` says how."""

    def __init__(self, **remedy: object) -> None:
        super().__init__("The server no longer has this, or not yet.")
        self.remedy = remedy


class Sources:
    def __init__(self, host: Host, evaluation: Evaluation | None = None) -> None:
        self.host, self.evaluation, self.store = host, evaluation, Store()
        self._decoding = Turnstile(2, patience=20)

    def open_photo(self, secret: str, content: bytes, name: str) -> dict[str, Any]:
        with self._decoding:
            image = at_working_size(decode_image(content, name))
        self.store.put(secret, Source(image))
        return {"icon": pictures.icon(image)}

    def open_run(self, secret: str, content: bytes, name: str) -> dict[str, Any]:
        with self._decoding:
            run = unpack_run(content, name)
        stored = (replace(run, papers=None, viewpoint=None), *filter(None, [run.papers]))
        self.store.put(secret, Source(run.image, run.recipe, stored))
        compared = at_papers_settings(run, []).traces
        costly = tuple(method.name for method in self.host.methods if method.tunes and method.name in compared)
        lead = next((name for name in by_interest(run) if run.traces[name].path), DEFAULT_METHOD)
        recipe = run.recipe.changed({"lead": "" if lead == DEFAULT_METHOD else lead})
        form = form_of(self.host, recipe, run.provenance.model, secret, costly)
        return {"icon": pictures.icon(run.image), "form": form, "view": run.viewpoint and asdict(run.viewpoint)}

    def open_prompt(self, secret: str, content: bytes, name: str) -> dict[str, Any]:
        with self._decoding:
            self.store.put(secret, Attachment(pack_prompt(decode_prompt(content, name))))
        return {}

    def open_extra(self, secret: str, content: bytes, name: str) -> dict[str, Any]:
        with self._decoding:
            self.store.put(secret, extra_view(decode_image(content, name)))
        return {}

    def open_result(self, number: int) -> dict[str, Any]:
        _, recipe, name = self.results.photo(number)
        return {"name": name, "form": form_of(self.host, recipe, self.results.settings["model"], f"result:{number}")}

    @property
    def results(self) -> Evaluation:
        if not self.evaluation:
            raise InputError("The app was started without --results.")
        return self.evaluation

    def look_up(self, request: Request) -> Holdings:
        question, settings = request.question, dict(request.question.settings)
        if (model := settings.pop("model", self.host.model)) not in self.host.offered:
            raise InputError(f"The model must be one of {', '.join(self.host.offered)}.")
        classes = IMAGENET if question.classes is None else parse_classes(question.classes)
        recipe = Recipe(classes=classes, methods=self.host.methods).changed(settings)

        named = [question.source, *question.extras, *filter(None, [question.coop])]
        owners = dict.fromkeys(name.partition("/")[0] for name in named)
        entries = {owner: self._entry(request.visitor, owner) for owner in owners}
        if missing := [owner for owner, entry in entries.items() if entry is None]:
            raise LackingError(missing=missing)

        def attachment(name: str) -> Attachment:
            owner, _, part = name.partition("/")
            found: object = entries[owner]
            if isinstance(found, Source):
                found = {"coop": found.recipe.coop, **{str(n): each for n, each in enumerate(found.recipe.extras)}}.get(
                    part
                )
            if not isinstance(found, Attachment):
                raise InputError("The page named a file of the wrong kind. Reload it.")
            return found

        if not isinstance(source := entries.get(question.source), Source):
            raise InputError("The page named a file of the wrong kind. Reload it.")
        coop = attachment(question.coop) if question.coop else None
        methods = recipe.methods.joined(source.recipe.methods.added)  # those that came with a file can still be drawn
        recipe = replace(recipe, coop=coop, extras=tuple(map(attachment, question.extras)), methods=methods)
        return Holdings(self._key(request.visitor, question.source), source, model, recipe, question.methods, self.host)

    def _key(self, visitor: str, name: str) -> str:
        """Examples and results are everybody's, so each visitor's runs of them are kept apart."""
        return f"{visitor} {name}" if ":" in name else name

    def _entry(self, visitor: str, name: str) -> Source | Attachment | None:
        key, (kind, _, which) = self._key(visitor, name), name.partition(":")
        if entry := self.store.get(key):
            return entry
        if kind == "example" and which in EXAMPLES:
            entry = Source(EXAMPLES[which].run.image, stored=(EXAMPLES[which].run,))
        elif kind == "result" and which.isdecimal():
            entry = Source(*self.results.photo(int(which[:9]))[:2])
        else:
            return None
        self.store.put(key, entry)
        return entry
