"""One headless browser, kept warm, that turns Plotly figures into pictures. Every wait on it has a limit."""

import asyncio
import atexit
import base64
import threading
from collections.abc import Coroutine
from contextlib import suppress
from functools import cache
from typing import Any

from tta_core.errors import ExportError
from tta_core.figures.live import Figure

PATIENCE_SECONDS = 45
_NO_BROWSER = (
    "PDF, SVG, PNG, GIF and MP4 need Chrome or Chromium, and none was found. Install one, or run "
    "`kaleido_get_chrome`, or set BROWSER_PATH. HTML, CSV and LaTeX need no browser."
)


class Renderer:
    """kaleido's own sync server hangs when its browser is missing or dies, so this drives it directly."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._kaleido: Any = None
        self._lock = threading.Lock()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def render(self, figure: Figure, kind: str, scale: float) -> bytes:
        return self._guarded(self._render(figure, kind, scale))

    def print(self, svgs: list[str], width: float, height: float) -> bytes:
        """A page of this many inches for each. kaleido's own has a margin, which shrinks a figure and cuts it off."""
        return self._guarded(self._print(svgs, width, height))

    def _guarded(self, work: Coroutine[Any, Any, bytes]) -> bytes:
        from kaleido.errors import ChromeNotFoundError

        with self._lock:
            try:
                return self._wait(work, PATIENCE_SECONDS)
            except ChromeNotFoundError as error:
                raise ExportError(_NO_BROWSER) from error
            except Exception as error:  # a browser can fail in many ways; the next call starts a new one
                self.close()
                raise ExportError(
                    f"The browser failed to draw the figure ({type(error).__name__}). Try again."
                ) from error

    def close(self) -> None:
        kaleido, self._kaleido = self._kaleido, None
        if kaleido:
            with suppress(Exception):
                self._wait(kaleido.close(), 10)

    def _wait(self, work: Coroutine[Any, Any, Any], seconds: float) -> Any:
        return asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, seconds), self._loop).result(seconds + 5)

    async def _browser(self) -> Any:
        from kaleido import Kaleido

        if self._kaleido is None:
            self._kaleido = Kaleido(mathjax=False, timeout=PATIENCE_SECONDS)  # else it asks a CDN for MathJax
            await self._kaleido.open()
        return self._kaleido

    async def _render(self, figure: Figure, kind: str, scale: float) -> bytes:
        size = {key: figure["layout"][key] for key in ("width", "height")}
        return await (await self._browser()).calc_fig(figure, opts={"format": kind, "scale": scale, **size})

    async def _print(self, svgs: list[str], width: float, height: float) -> bytes:
        browser = await self._browser()
        tab = await browser.create_tab()
        style = f"@page {{ size: {width}in {height}in; margin: 0 }} * {{ margin: 0 }}"
        style += " body > div { height: 100vh; contain: strict; break-after: page }"
        page = f"<!doctype html><style>{style}</style>" + "".join(f"<div>{svg}</div>" for svg in svgs)
        loaded = "Promise.all([...document.querySelectorAll('image')].map((image) => image.decode()))"
        await tab.send_command("Page.setDocumentContent", {"frameId": tab.target_id, "html": page})
        await tab.send_command("Runtime.evaluate", {"expression": loaded, "awaitPromise": True})
        printed = await tab.send_command(
            "Page.printToPDF", {"preferCSSPageSize": True, "printBackground": True, "pageRanges": f"1-{len(svgs)}"}
        )
        await browser.close_tab(tab)
        return base64.b64decode(printed["result"]["data"])


@cache
def renderer() -> Renderer:
    shared = Renderer()
    # Closing needs worker threads, which Python stops before it runs ordinary exit handlers.
    getattr(threading, "_register_atexit", atexit.register)(shared.close)
    return shared
