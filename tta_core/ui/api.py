"""The endpoints for `gradio_client`: /classify and /run. A call goes through the page's readers, limits and queue."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gradio as gr
from fastapi.concurrency import run_in_threadpool
from gradio.events import api

from tta_core.arguments import check_argument
from tta_core.errors import TTAError
from tta_core.methods.built_in import DEFAULT_METHODS
from tta_core.run.file import SUFFIX, pack_run
from tta_core.run.record import Run
from tta_core.ui.api_files import offer_download, take_upload
from tta_core.ui.holdings import Holdings
from tta_core.ui.questions import Order, Question, Request
from tta_core.ui.service import Service
from tta_core.viewpoint import MAP_TAB, Tab

_GLANCE_SECONDS = 0.01
_EXAMPLE = {"path": "photo.jpg", "url": "photo.jpg", "meta": {"_type": "gradio.FileData"}}
_LABELS = ("photo to upload", "class list, as typed on the page", "names of methods", "settings, by their flat names")


@dataclass(frozen=True)
class _Call(Holdings):
    def order(self, tab: Tab) -> Order:
        """A tab chooses its own methods. A call names them."""
        return Order(self.model, self.recipe, self.costly)


def add_endpoints(blocks: gr.Blocks, service: Service) -> None:
    """To the Blocks being built. They are Gradio events, but nothing on the page sets them off."""
    packing = asyncio.Semaphore(2)

    async def classify(
        image: gr.FileData,
        classes: str | None = None,
        methods: list[str] | None = None,
        settings: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        """Each method's top classes, as `tta-explorer run --json` prints them."""
        return (await _computed(service, image, classes, methods, settings)).summary()

    async def run(
        image: gr.FileData,
        classes: str | None = None,
        methods: list[str] | None = None,
        settings: dict[str, Any] | None = None,
    ) -> gr.FileData:
        """The run file, for the page, `load_run` or `tta-explorer figure`."""
        result = await _computed(service, image, classes, methods, settings)
        async with packing:
            content = await run_in_threadpool(pack_run, result)
        return offer_download(service.sources.store, content, f"photo{SUFFIX}")

    for endpoint in (classify, run):
        api(endpoint, concurrency_limit=None)  # calls wait in the page's queue, not in Gradio's
    for event in blocks.fns.values():
        _set_up(event.inputs)


def _set_up(inputs: Sequence[Any]) -> None:
    for component, label in zip(inputs, _LABELS, strict=True):
        # Gradio fetches or opens whatever looks like a file in any argument, unless it is another server's input.
        component.proxy_url = "http://unused.invalid"
        component.label = label
    inputs[0].example_payload = lambda: _EXAMPLE  # Gradio's own example is an address, which we refuse


async def _computed(service: Service, image: object, classes: Any, methods: Any, settings: Any) -> Run:
    secret = secrets.token_hex(16)  # names the caller, the photo and the job
    try:
        call = await run_in_threadpool(_read, service, secret, image, classes, methods, settings)
        job = await run_in_threadpool(service.jobs.start, secret, call, [MAP_TAB])
        while not job.report.get("done"):
            await asyncio.sleep(_GLANCE_SECONDS)
            service.jobs.get(secret)  # else it is taken for one whose page has gone
        if error := job.report.get("error"):
            raise TTAError(error)
        result = await run_in_threadpool(call.run, MAP_TAB)
        assert result is not None
        return result
    except TTAError as error:
        raise gr.Error(str(error), print_exception=False) from None
    finally:
        service.jobs.cancel(secret)
        service.sources.store.drop([secret])


def _read(service: Service, secret: str, image: object, classes: Any, methods: Any, settings: Any) -> _Call:
    content, name = take_upload(service.sources.store, image)
    check_argument("classes", classes, str | None)
    check_argument("methods", methods, list[str] | None)
    check_argument("settings", settings, dict[str, Any] | None)
    service.sources.open_photo(secret, content, name)
    question = Question(secret, settings or {}, classes, methods=tuple(DEFAULT_METHODS if methods is None else methods))
    return _Call(**vars(service.sources.look_up(Request(secret, question))))
