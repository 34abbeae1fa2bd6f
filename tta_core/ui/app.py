"""The Gradio app: one HTML component that holds the player, and one queued event that does the model's work."""

import gc
import json
import os
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import closing
from typing import Any

import gradio as gr

from tta_core import player
from tta_core.errors import InputError
from tta_core.figures.map import MAX_CALLOUTS
from tta_core.inputs.limits import too_large
from tta_core.methods.tnt import TNTSettings
from tta_core.model.device import choose_device
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.projection import warm_up_umap
from tta_core.run.recipe import SPECS, Recipe, flat_name
from tta_core.ui import controls
from tta_core.ui.examples import EXAMPLES, PAGE_SETTINGS
from tta_core.ui.hosting import Host
from tta_core.ui.line import MAX_WAITING
from tta_core.ui.results import Evaluation
from tta_core.ui.routes import UPLOAD_LIMITS, routes
from tta_core.ui.service import Service

SCRIPTS = (
    "form.js",
    "status.js",
    "link.js",
    "tour.js",
    "export.js",
    "results.js",
    "camera.js",
    "uploads.js",
    "look.js",
    "page.js",
)
_MOUNT = """
TTA.page = new TTA.Page(element.querySelector(".tta"), config, (ticket) => trigger("submit", { ticket }));
// Loaded here and not in the head, so that the first scene is fetched meanwhile.
document.head.append(TTA.element("script", { src: "tta/plotly.min.js", onload: () => TTA.page.player.redraw() }));
watch("value", () => props.value && TTA.page.report(JSON.parse(props.value)));
"""


def _config(service: Service) -> dict[str, Any]:
    return {
        "defaults": service.form(Recipe.from_flat(PAGE_SETTINGS)),
        "presets": {
            preset: {(flat := flat_name("tnt", name)): SPECS[flat].show(value) for name, value in values.items()}
            for preset, values in TNTSettings.PRESETS.items()
        },
        "examples": {
            name: {
                "title": each.title,
                "caption": each.caption,
                "credit": each.credit,
                "form": service.form(each.recipe, DEFAULT_MODEL),
            }
            for name, each in EXAMPLES.items()
        },
        "tour": tomllib.loads(controls.read("tour.toml"))["card"],
        "about": {
            "tnt": "TNT learns one faint noise that makes the most confident crops surer, and then lets them vote.",
            "compare": "Six methods need only the embeddings. Three tune through the model, and run when you ask.",
        },
        "models": service.host.offered,
        "has_results": service.evaluation is not None,
        "max_callouts": MAX_CALLOUTS,
        "limits": {kind: {"bytes": size, "refusal": str(too_large("", size))} for kind, size in UPLOAD_LIMITS.items()},
    }


def build(service: Service) -> gr.Blocks:
    def work(event: gr.EventData) -> Iterator[str]:
        with closing(service.work(str(event.ticket))) as reports:  # Gradio closes this when the tab closes
            yield from map(json.dumps, reports)

    # The template is constant. Nothing that a visitor sends is ever put into it.
    markup = player.markup(
        actions=controls.read("actions.html"),
        source=controls.source_picker(),
        controls=controls.controls(),
        look=controls.read("look.html"),
        overlays=controls.read("overlays.html") + controls.export_dialog(),
        costly=controls.costly_methods(),
        pin='<button type="button" class="link" data-pin>Pin to the map</button>',
    )
    script = "\n".join(
        [player.script(), *map(controls.read, SCRIPTS), f"const config = {json.dumps(_config(service))};", _MOUNT]
    )
    styles = player.read("player.css") + controls.read("page.css")
    with gr.Blocks(title="TTA Explorer", fill_width=True, analytics_enabled=False, delete_cache=(600, 600)) as blocks:
        page = gr.HTML(
            html_template=markup,
            js_on_load=script,
            head=f"<style>{styles}</style>",
            apply_default_css=False,
        )
        page.submit(
            work,
            outputs=page,
            show_progress="hidden",
            show_progress_on=[],  # even when hidden, its timer would redraw the page on every frame
            trigger_mode="multiple",
            api_visibility="undocumented",
            concurrency_limit=MAX_WAITING + 4,
        )
    return blocks.queue(max_size=4 * MAX_WAITING)


def _warm_up(service: Service) -> None:
    """Loads the model and UMAP, but lets a page that is opened at once draw its example first."""
    if service.visited.wait(timeout=4):
        time.sleep(1.2)
    loading = service.host.loader(service.host.model).start()
    warm_up_umap().join()
    wait([loading], timeout=60)
    gc.collect()
    gc.freeze()  # else each full collection walks the libraries' objects, and holds up a request for 300 ms
    gc.set_threshold(2000)  # Python's usual, now that the libraries are in


def serve(
    *,
    host: str | None = None,
    port: int | None = None,
    results: str | None = None,
    model: str | None = None,
    precision: str | None = None,
    device: str | None = None,
) -> None:
    """Serve until interrupted. With no host, Gradio listens on loopback, or on the address that a Space gives it."""
    evaluation = Evaluation(results) if results else None
    used = evaluation.settings if evaluation else {}
    hosting = Host(
        model or used.get("model", DEFAULT_MODEL),
        precision or ("float32" if used.get("precision") == "float32" else "auto"),
        device and choose_device(device),
    )
    if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
        hosting.use_zero_gpu()
    service = Service(hosting, evaluation)
    blocks = build(service)
    try:
        _, address, _ = blocks.launch(
            server_name=host,
            server_port=port,
            app_kwargs={"routes": routes(service).routes},
            theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]),
            favicon_path=controls.FOLDER / "icon.svg",
            max_file_size=1,  # files come through our own route, and never touch the disk
            footer_links=[],
            run_history=False,
            ssr_mode=False,
            enable_monitoring=False,
            state_session_capacity=1000,
            prevent_thread_lock=True,
            quiet=True,
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host or '127.0.0.1'}:{port or 7860}. Try another --port or --host."
        ) from error
    print(f"TTA Explorer is at {address}", flush=True)
    _warm_up(service)
    while True:
        time.sleep(30)
        service.store.tidy()
