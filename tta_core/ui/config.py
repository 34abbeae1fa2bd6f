"""What the page's script is told when it starts. script/types.js has its shape."""

from typing import Any

from tta_core import player
from tta_core.edits import Edits
from tta_core.figures.live import rounded
from tta_core.inputs.limits import too_large
from tta_core.methods.roster import flat_names
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.panels.focus import MAX_CALLOUTS
from tta_core.plane import MAX_POINTS, MIN_POINTS, REACH, SCENES, PlaygroundSettings
from tta_core.run.recipe import Recipe
from tta_core.ui.examples import EXAMPLES, PAGE_SETTINGS
from tta_core.ui.questions import MAX_TOGETHER, form_of
from tta_core.ui.routes import UPLOAD_LIMITS
from tta_core.ui.service import Service
from tta_core.viewpoint import COMPARE_TAB, NOISE_TAB


def _places(plane: PlaygroundSettings) -> dict[str, Any]:
    return {"playground_points": rounded(plane.point_places), "playground_classes": rounded(plane.class_places)}


def page_config(service: Service) -> dict[str, Any]:
    host = service.host
    recipe, noise = Recipe(methods=host.methods).changed(PAGE_SETTINGS), host.methods[NOISE_TAB]
    costly = {method.name: host.methods.label(method.name) for method in host.methods if method.tunes}
    return {
        "defaults": form_of(host, recipe, host.model),
        "labels": {name: spec.label for name, spec in recipe.specs.items()} | {"model": "Backbone"},
        "costly": costly,
        "choices": player.CHOICES,
        "presets": {
            preset: {flat_names(noise)[name]: noise.specs()[name].show(value) for name, value in values.items()}
            for preset, values in noise.PRESETS.items()
        },
        "examples": {
            name: {
                "title": each.title,
                "caption": each.caption,
                "credit": each.credit,
                "form": form_of(host, each.recipe, DEFAULT_MODEL),
            }
            for name, each in EXAMPLES.items()
        },
        "no_edits": {name: spec.show(spec.default) for name, spec in Edits.specs().items()},
        "plane": {
            "scenes": {name: _places(PlaygroundSettings(scene=name)) for name in SCENES},
            "reach": REACH,
            "counts": (MIN_POINTS, MAX_POINTS),
        },
        "about": {
            NOISE_TAB: "TNT is judged against a control: the same vote without noise.",
            COMPARE_TAB: "Most methods need only the embeddings. Those that tune through the model run when you ask.",
        },
        "models": host.offered,
        "has_results": service.sources.evaluation is not None,
        "max_together": MAX_TOGETHER,
        "max_callouts": MAX_CALLOUTS,
        "limits": {kind: {"bytes": size, "refusal": str(too_large("", size))} for kind, size in UPLOAD_LIMITS.items()},
    }
