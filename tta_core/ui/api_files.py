"""The endpoints' files. These routes stand in front of Gradio's, which keep files on disk and fetch addresses.

A file waits in the page's store under a random name, and is given out once.
"""

import secrets
from collections.abc import AsyncGenerator
from pathlib import Path

import gradio as gr
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, PlainTextResponse
from gradio.utils import get_upload_folder
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_IMAGE_BYTES, MEGABYTE, too_large
from tta_core.run.recipe import Attachment
from tta_core.ui.store import Store

_MAX_FORM_BYTES = MAX_IMAGE_BYTES + MEGABYTE // 100
_NOT_A_FORM = "Send one file, as the field “files” of a multipart form."
_CLOSED = ("file/{path:path}", "proxy={path:path}", "deep_link", "process_recording", "component_server{rest:path}")


class _FormInMemory(MultiPartParser):
    spool_max_size = _MAX_FORM_BYTES


def file_routes(store: Store) -> APIRouter:
    router = APIRouter(prefix="/gradio_api", include_in_schema=False)

    @router.post("/upload")
    async def upload(http: Request) -> Response:
        if not http.headers.get("content-type", "").startswith("multipart/form-data"):
            return PlainTextResponse(_NOT_A_FORM, status_code=400)
        try:
            form = await _FormInMemory(http.headers, _limited(http), max_files=1, max_fields=0).parse()
        except InputError as error:
            return PlainTextResponse(str(error), status_code=413)
        except (MultiPartException, ValueError, ClientDisconnect):
            return PlainTextResponse(_NOT_A_FORM, status_code=400)
        if not isinstance(file := form.get("files"), UploadFile):
            return PlainTextResponse(_NOT_A_FORM, status_code=400)
        return JSONResponse([await run_in_threadpool(_kept, store, "upload", await file.read())])

    @router.get("/file={path:path}")
    def download(path: str) -> Response:
        content = _taken(store, "download", Path(path).parent.name)
        return Response(content, 404 if content is None else 200, media_type="application/octet-stream")

    router.add_api_route("/file={path:path}", _not_found, methods=["HEAD"])
    for path in _CLOSED:
        router.add_api_route(f"/{path}", _not_found, methods=["GET", "HEAD", "POST"])
    return router


def take_upload(store: Store, image: object) -> tuple[bytes, str]:
    """The content and the name of a file that was uploaded. What a client calls a path is only a key."""
    if not (isinstance(image, dict) and isinstance(path := image.get("path"), str)):
        raise InputError('image must be an uploaded file, as handle_file("photo.jpg") sends it.')
    if (content := _taken(store, "upload", path)) is None:
        raise InputError("This server fetches no address and opens no path. Upload the photo, once for each call.")
    return content, str(image.get("orig_name") or "The image")[:100]


def offer_download(store: Store, content: bytes, name: str) -> gr.FileData:
    """Nothing is written. Gradio only passes on a path that lies in its own folder."""
    path = Path(get_upload_folder(), _kept(store, "download", content), name)
    return gr.FileData(path=str(path), orig_name=name, size=len(content))


def _kept(store: Store, kind: str, content: bytes) -> str:
    secret = secrets.token_hex(16)
    store.put(f"{secret} {kind}", Attachment(content))
    return secret


def _taken(store: Store, kind: str, secret: str) -> bytes | None:
    if not isinstance(entry := store.get(f"{secret} {kind}"), Attachment):
        return None
    store.drop([secret])
    return entry.content


async def _limited(http: Request) -> AsyncGenerator[bytes, None]:
    size, refusal = 0, too_large("The image", MAX_IMAGE_BYTES)
    if int(http.headers.get("content-length", 0)) > _MAX_FORM_BYTES:
        raise refusal
    async for chunk in http.stream():
        if (size := size + len(chunk)) > _MAX_FORM_BYTES:
            raise refusal
        yield chunk


def _not_found() -> Response:
    return Response(status_code=404)
