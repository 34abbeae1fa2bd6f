"""The Gradio app: one HTML component that holds the page, and our own routes beside it."""

import atexit
import gc
import json
import os
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import wait
from typing import Any

import gradio as gr
from threadpoolctl import threadpool_limits

from tta_core import player
from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_IMAGE_BYTES, FilePath
from tta_core.methods.built_in import BUILT_IN
from tta_core.methods.roster import Asked, Roster
from tta_core.model.device import Device, choose_device
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.player.bundle import bundle
from tta_core.projection import warm_up_umap
from tta_core.run.recipe import Given, Recipe
from tta_core.ui import controls
from tta_core.ui.api import add_endpoints
from tta_core.ui.api_files import file_routes
from tta_core.ui.config import page_config
from tta_core.ui.hosting import Host
from tta_core.ui.results import Evaluation
from tta_core.ui.routes import routes
from tta_core.ui.service import Service


def build(service: Service) -> gr.Blocks:
    """The page uses no Gradio event: when one's stream breaks, Gradio's client reloads the page."""
    # The template is constant. Nothing that a visitor sends is ever put into it.
    markup = player.markup(
        actions=controls.read("actions.html"),
        source=controls.source_picker(),
        controls=controls.controls(service.host.methods),
        look=controls.read("look.html"),
        overlays=controls.read("overlays.html") + controls.export_dialog(),
        hands=controls.read("hands.html"),
        scenes=controls.scene_buttons() + controls.read("scenes.html"),
        deck_button='<button type="button" class="button" data-deck title="The story as slides">PDF</button>',
        has_story=True,
        costly=controls.costly_methods(service.host.methods),
        pin='<button type="button" class="link" data-pin>Pin to the map</button>',
    )
    script = f"{bundle(controls.FOLDER / 'script/page.js')}\nmount(element, {json.dumps(page_config(service))});"
    styles = player.styles() + controls.read("page.css")
    with gr.Blocks(title="TTA Explorer", fill_width=True, analytics_enabled=False, delete_cache=(600, 600)) as blocks:
        gr.HTML(html_template=markup, js_on_load=script, head=f"<style>{styles}</style>", apply_default_css=False)
        add_endpoints(blocks, service)
    return blocks


def _warm_up(service: Service) -> None:
    """Loads the model and UMAP, but lets a page that is opened at once draw its example first."""
    if service.visited.wait(timeout=4):
        time.sleep(1.2)
    loading = service.host.loader(service.host.model).start()
    warm_up_umap().join()
    wait([loading], timeout=60)
    gc.collect()
    gc.freeze()  # else each full collection walks the libraries' objects, and holds up a request for 300 ms
    atexit.register(gc.unfreeze)  # or Triton, which torchvision imports, reports each of its objects as a leak
    gc.set_threshold(2000)  # Python's usual, now that the libraries are in


def offered(methods: Iterable[Asked], settings: Mapping[str, Given]) -> Roster:
    """The built-in methods, and these beside them."""
    recipe, names = Recipe().asking([*BUILT_IN, *methods], settings)
    recipe.methods.with_baselines(names)  # refuses what cannot run on one photo
    return recipe.methods


def service_for(
    methods: Roster,
    results: FilePath | None = None,
    model: str | None = None,
    precision: str | None = None,
    device: Device = None,
) -> Service:
    evaluation = Evaluation(os.fspath(results), methods) if results else None
    used = evaluation.settings if evaluation else {}
    hosting = Host(
        model or used.get("model", DEFAULT_MODEL),
        precision or ("float32" if used.get("precision") == "float32" else "auto"),
        device and choose_device(device),
        methods,
    )
    hosting.check_methods()
    if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
        hosting.use_zero_gpu()
    return Service(hosting, evaluation)


def listen(service: Service, host: str | None, port: int | None, root_path: str | None, **showing: Any) -> gr.Blocks:
    """Starts the server in a thread. With no host, Gradio listens on loopback, or where a Space tells it to."""
    blocks = build(service)
    try:
        blocks.launch(
            server_name=host,
            server_port=port,
            root_path=root_path and root_path.rstrip("/"),
            app_kwargs={"routes": [*routes(service).routes, *file_routes(service.sources.store).routes]},
            theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]),
            favicon_path=controls.FOLDER / "icon.svg",
            max_file_size=MAX_IMAGE_BYTES,  # a client reads it, and refuses a larger file before sending any
            state_session_capacity=1,  # Gradio keeps each caller's last arguments and result
            footer_links=["api"],
            run_history=False,
            ssr_mode=False,
            enable_monitoring=False,
            prevent_thread_lock=True,
            quiet=True,
            **showing,
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host or '127.0.0.1'}:{port or 7860}. Try another --port or --host."
        ) from error
    return blocks


def keep_tidy(service: Service, blocks: gr.Blocks) -> None:
    """Until the server is closed."""
    while blocks.is_running:
        time.sleep(30)
        service.tidy()


def serve(
    *,
    methods: Roster = Roster(),
    host: str | None = None,
    port: int | None = None,
    root_path: str | None = None,
    **hosting: Any,
) -> None:
    """Serve until interrupted. `hosting` is for `service_for`."""
    # NumPy's matrices here are small, and its idle threads would spin on the cores that are encoding.
    threadpool_limits({"libscipy_openblas": 1})
    service = service_for(methods, **hosting)
    blocks = listen(service, host, port, root_path)
    print(f"TTA Explorer is at {blocks.local_url}", flush=True)
    _warm_up(service)
    keep_tidy(service, blocks)
