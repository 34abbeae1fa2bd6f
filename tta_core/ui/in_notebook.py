"""The app, started from a notebook's cell. It runs beside the kernel, which stays free."""

import html
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tta_core.arguments import checked
from tta_core.inputs.limits import FilePath
from tta_core.methods.roster import Asked
from tta_core.model.device import Device
from tta_core.projection import warm_up_umap

if TYPE_CHECKING:
    import gradio as gr

HEIGHT = 720
_started: list["App"] = []


@dataclass(frozen=True)
class App:
    url: str
    root_path: str | None = field(repr=False)
    _blocks: "gr.Blocks" = field(repr=False)

    def close(self) -> None:
        self._blocks.close(verbose=False)

    def _repr_html_(self) -> str | None:
        """Gradio frames the app itself, but not at a proxy's address."""
        if not self.root_path:
            return None
        address = html.escape(self.root_path.rstrip("/"))
        return f'<iframe title="TTA Explorer" src="{address}/" style="width:100%;height:{HEIGHT}px;border:0"></iframe>'


@checked
def launch(
    *,
    methods: Iterable[Asked] = (),
    results: FilePath | None = None,
    model: str | None = None,
    precision: str | None = None,
    device: Device = None,
    port: int | None = None,
    root_path: str | None = None,
) -> App:
    """Start the app, with your own methods on offer, and show it under the cell. It replaces the last one."""
    from tta_core.ui.app import keep_tidy, listen, offered, service_for  # Gradio takes seconds to import

    service = service_for(offered(methods, {}), results, model, precision, device)
    while _started:
        _started.pop().close()
    # Left to itself in Colab, Gradio would open a public tunnel to a server that has no login.
    blocks = listen(service, None, port, root_path, share=False, inline=False if root_path else None, height=HEIGHT)
    _started.append(App(str(blocks.local_url), root_path, blocks))
    service.host.loader(service.host.model).start()
    warm_up_umap()
    threading.Thread(target=keep_tidy, args=(service, blocks), daemon=True).start()
    return _started[-1]
