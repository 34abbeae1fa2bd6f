"""The page's requests, beside Gradio's own routes. None waits in a queue, and each can be sent again.

A file arrives as a request's body and stays in memory. No client names a path or an address.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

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
from tta_core.ui import questions
from tta_core.ui.first_look import first_look
from tta_core.ui.holdings import Holdings
from tta_core.ui.scenes import frames_for, scene_for
from tta_core.ui.service import Service
from tta_core.ui.sources import LackingError

UPLOAD_LIMITS = {
    "photo": MAX_IMAGE_BYTES,
    "run": MAX_RUN_BYTES,
    "classes": MAX_CLASS_FILE_BYTES,
    "prompt": MAX_PROMPT_BYTES,
    "extra": MAX_IMAGE_BYTES,
}
_MAX_REQUEST_BYTES = MAX_CLASS_FILE_BYTES + MEGABYTE
_HELD_SECONDS, _GLANCE_SECONDS = 5, 0.02  # a question about a job is held until there is news
_REQUEST = TypeAdapter(questions.Request)
_SECRET: TypeAdapter[str] = TypeAdapter(questions.Secret)
_SECRETS = TypeAdapter(list[questions.Secret])

Answer = Callable[[bytes, Request], Any]


def routes(service: Service) -> APIRouter:
    router, sources, jobs = APIRouter(prefix="/tta", include_in_schema=False), service.sources, service.jobs

    def post(path: str, limit: int, answer: Answer) -> None:
        router.add_api_route(path, _endpoint(limit, answer), methods=["POST"])

    def upload(kind: str, take: Callable[[str, bytes, str], Any]) -> None:
        post(
            f"/files/{kind}/{{secret}}", UPLOAD_LIMITS[kind], lambda body, http: take(_secret(http), body, _name(http))
        )

    def ask(path: str, answer: Callable[..., Any], *, named: bool = False) -> None:
        def with_holdings(body: bytes, http: Request) -> Any:
            request = _REQUEST.validate_json(body)
            return answer(request, service.holdings(request), *([_name(http)] if named else []))

        post(path, _MAX_REQUEST_BYTES, with_holdings)

    def beside(request: questions.Request) -> list[Holdings]:
        return [service.holdings(replace(request, question=question)) for question in request.beside]

    def export(request: questions.Request, holdings: Holdings, name: str) -> Response:
        return Response(service.downloads.file(request, holdings, name, beside(request)))

    def classes(secret: str, body: bytes, name: str) -> dict[str, str]:
        return {"text": as_text([entry.name for entry in decode_class_list(body, name).entries])}

    def start(body: bytes, http: Request) -> dict[str, Any]:
        return service.start_job(_secret(http), _REQUEST.validate_json(body)).report

    def look(body: bytes, http: Request) -> dict[str, Any] | None:
        job = jobs.get(_secret(http))
        return first_look(seen) if (seen := job and job.look) else None

    upload("photo", sources.open_photo)
    upload("run", sources.open_run)
    upload("prompt", sources.open_prompt)
    upload("extra", sources.open_extra)
    upload("classes", classes)
    post("/forget", MEGABYTE, lambda body, http: sources.store.drop(_SECRETS.validate_json(body)))
    ask("/scene", lambda *given: Response(scene_for(*given), media_type="application/json"))
    ask("/story", lambda *given: Response(service.downloads.story(*given), media_type="application/json"))
    ask("/deck", lambda *given: Response(service.downloads.deck(*given)))
    ask("/frames", frames_for)
    ask("/ready", service.downloads.ready)
    ask("/preview", lambda request, holdings: service.downloads.preview(request, holdings, beside(request)))
    ask("/export", export, named=True)
    post("/jobs/{secret}/start", _MAX_REQUEST_BYTES, start)
    post("/jobs/{secret}/cancel", 0, lambda body, http: jobs.cancel(_secret(http)))
    post("/jobs/{secret}/look", 0, look)
    post("/results", 0, lambda body, http: sources.results.page)
    post("/results/{number:int}", 0, lambda body, http: sources.open_result(http.path_params["number"]))

    @router.post("/jobs/{secret}/news")
    async def news(secret: str, after: int = 0) -> Response:
        """The job's report once it is newer than number `after`, or null if there is no such job."""
        job = jobs.get(secret)
        for _ in range(round(_HELD_SECONDS / _GLANCE_SECONDS)):
            if not job or job.report["number"] != after:
                break
            await asyncio.sleep(_GLANCE_SECONDS)
        return JSONResponse(job and job.report)

    @router.get("/results/{number}.jpg")
    def thumbnail(number: int) -> Response:
        try:
            return Response(sources.results.thumbnail(number), media_type="image/jpeg")
        except TTAError:
            return Response(status_code=404)

    @router.get("/plotly.min.js")
    def plotly() -> FileResponse:
        return FileResponse(PLOTLY_SCRIPT, headers={"Cache-Control": "max-age=86400"})

    return router


def _secret(http: Request) -> str:
    return _SECRET.validate_python(http.path_params["secret"])


def _name(http: Request) -> str:
    return http.query_params.get("name", "The request")


def _endpoint(limit: int, answer: Answer) -> Callable[..., Awaitable[Response]]:
    async def endpoint(http: Request) -> Response:
        try:
            result = await run_in_threadpool(answer, await _body(http, limit), http)
        except LackingError as error:
            return JSONResponse(error.remedy, status_code=409)
        except TTAError as error:
            return JSONResponse({"error": str(error)}, status_code=400)
        except (ValidationError, ClientDisconnect):
            return JSONResponse({"error": "The server did not understand the page. Reload it."}, status_code=400)
        return result if isinstance(result, Response) else JSONResponse(result)

    return endpoint


async def _body(http: Request, limit: int) -> bytes:
    refusal: InputError = too_large(_name(http), limit)
    if int(http.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)
