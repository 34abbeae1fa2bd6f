"""Takes in visitors' files, and finds the photo and the recipe that a question names."""

from dataclasses import asdict, replace
from typing import Any

from tta_core.errors import InputError, TTAError
from tta_core.figures import pictures
from tta_core.inputs.class_lists import parse_classes
from tta_core.inputs.classes import IMAGENET
from tta_core.inputs.images import at_working_size, decode_image
from tta_core.inputs.prompt_file import decode_prompt, pack_prompt
from tta_core.methods import METHODS
from tta_core.run.attachments import extra_view
from tta_core.run.file import unpack_run
from tta_core.run.pipeline import at_papers_settings
from tta_core.run.recipe import Attachment, Recipe
from tta_core.ui.examples import EXAMPLES
from tta_core.ui.holdings import Holdings
from tta_core.ui.hosting import Host
from tta_core.ui.line import Turnstile
from tta_core.ui.questions import Request, form_of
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
        costly = tuple(name for name in at_papers_settings(run, []).traces if METHODS[name].tune)
        form = form_of(run.recipe, self.host.name_for(run.provenance.model), secret, costly)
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
        model = self.host.name_for(self.results.settings["model"])
        return {"name": name, "form": form_of(recipe, model, f"result:{number}")}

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
        recipe = Recipe.from_flat(settings, classes)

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
        recipe = replace(recipe, coop=coop, extras=tuple(map(attachment, question.extras)))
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
