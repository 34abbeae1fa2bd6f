"""What the page's script is told when it starts. script/types.js has its shape."""

import tomllib
from typing import Any

from tta_core import player
from tta_core.figures.map import MAX_CALLOUTS
from tta_core.inputs.limits import too_large
from tta_core.methods import METHODS
from tta_core.methods.tnt import TNTSettings
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.run.recipe import SPECS, Recipe, flat_name
from tta_core.ui import controls
from tta_core.ui.examples import EXAMPLES, PAGE_SETTINGS
from tta_core.ui.questions import form_of
from tta_core.ui.routes import UPLOAD_LIMITS
from tta_core.ui.service import Service


def page_config(service: Service) -> dict[str, Any]:
    host = service.host
    return {
        "defaults": form_of(Recipe.from_flat(PAGE_SETTINGS), host.model),
        "labels": {name: spec.label for name, spec in SPECS.items()} | {"model": "Backbone"},
        "costly": {name: method.label for name, method in METHODS.items() if method.tune},
        "choices": player.CHOICES,
        "presets": {
            preset: {(flat := flat_name("tnt", name)): SPECS[flat].show(value) for name, value in values.items()}
            for preset, values in TNTSettings.PRESETS.items()
        },
        "examples": {
            name: {
                "title": each.title,
                "caption": each.caption,
                "credit": each.credit,
                "form": form_of(each.recipe, host.name_for(DEFAULT_MODEL)),
            }
            for name, each in EXAMPLES.items()
        },
        "tour": tomllib.loads(controls.read("tour.toml"))["card"],
        "about": {
            "tnt": "TNT learns one faint noise that makes the most confident crops surer, and then lets them vote.",
            "compare": "Six methods need only the embeddings. Three tune through the model, and run when you ask.",
        },
        "models": host.offered,
        "has_results": service.sources.evaluation is not None,
        "max_callouts": MAX_CALLOUTS,
        "limits": {kind: {"bytes": size, "refusal": str(too_large("", size))} for kind, size in UPLOAD_LIMITS.items()},
    }
