"""The quick requests, beside Gradio's own routes so that they never wait in its queue.

A file arrives as a request's body and stays in memory. No client names a path or an address.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse
from pydantic import TypeAdapter, ValidationError

from tta_core.errors import InputError, TTAError
from tta_core.inputs.class_lists import as_text, decode_class_list
from tta_core.inputs.limits import (
    MAX_CLASS_FILE_BYTES,
    MAX_IMAGE_BYTES,
    MAX_PROMPT_BYTES,
    MAX_RUN_BYTES,
    MEGABYTE,
    too_large,
)
from tta_core.player import PLOTLY_SCRIPT
from tta_core.ui import service as page

_PAGE_STATE = TypeAdapter(page.Request)
_NUMBER = TypeAdapter(int)
UPLOAD_LIMITS = {
    "open": MAX_IMAGE_BYTES,
    "run": MAX_RUN_BYTES,
    "classes": MAX_CLASS_FILE_BYTES,
    "prompt": MAX_PROMPT_BYTES,
    "extra": MAX_IMAGE_BYTES,
}
_MAX_STATE_BYTES = MAX_CLASS_FILE_BYTES + MEGABYTE


def routes(service: page.Service) -> APIRouter:
    router = APIRouter(prefix="/tta", include_in_schema=False)

    def post(path: str, limit: int, answer: Callable[[bytes, str], Any]) -> None:
        router.add_api_route(path, _endpoint(limit, answer), methods=["POST"])

    def with_state(path: str, answer: Callable[[page.Request], Any]) -> None:
        post(path, _MAX_STATE_BYTES, lambda body, name: answer(_PAGE_STATE.validate_json(body)))

    def classes(body: bytes, name: str) -> dict[str, str]:
        return {"text": as_text([entry.name for entry in decode_class_list(body, name).entries])}

    uploads: dict[str, Callable[[bytes, str], Any]] = {
        "open": service.open,
        "run": service.open,
        "classes": classes,
        "prompt": service.attach_prompt,
        "extra": service.attach_view,
    }
    for kind, limit in UPLOAD_LIMITS.items():
        post(f"/{kind}", limit, uploads[kind])
    post("/results", 0, lambda body, name: service.results.page)
    post("/results/open", 0, lambda body, number: service.open_result(_NUMBER.validate_strings(number)))
    post("/cancel", 0, lambda body, ticket: service.cancel(ticket))
    post("/look", 0, lambda body, ticket: service.look(ticket))
    with_state("/scene", lambda state: Response(service.scene(state), media_type="application/json"))
    with_state("/book", service.book)
    with_state("/save", lambda state: Response(service.run_file(state), media_type="application/zip"))

    with_state("/preview", service.preview)
    post(
        "/export", _MAX_STATE_BYTES, lambda body, name: Response(service.export(_PAGE_STATE.validate_json(body), name))
    )

    @router.get("/results/{number}.jpg")
    def thumbnail(number: int) -> Response:
        try:
            return Response(service.results.thumbnail(number), media_type="image/jpeg")
        except TTAError:
            return Response(status_code=404)

    @router.get("/plotly.min.js")
    def plotly() -> FileResponse:
        return FileResponse(PLOTLY_SCRIPT, headers={"Cache-Control": "max-age=86400"})

    return router


def _endpoint(limit: int, answer: Callable[[bytes, str], Any]) -> Callable[..., Awaitable[Response]]:
    async def endpoint(request: Request, name: str = "The request") -> Response:
        try:
            result = await run_in_threadpool(answer, await _body(request, limit, name), name)
        except TTAError as error:
            return JSONResponse({"error": str(error)}, status_code=400)
        except ValidationError:
            return JSONResponse({"error": "The server did not understand the page. Reload it."}, status_code=400)
        return result if isinstance(result, Response) else JSONResponse(result)

    return endpoint


async def _body(request: Request, limit: int, name: str) -> bytes:
    refusal: InputError = too_large(name, limit)
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)
