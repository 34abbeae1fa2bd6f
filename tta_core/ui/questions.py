"""What the page asks: a source and every setting. Each request carries all of it, so none depends on another."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from tta_core.inputs.class_lists import as_text
from tta_core.inputs.classes import IMAGENET
from tta_core.methods import QUICK_METHODS
from tta_core.run.pipeline import check_methods
from tta_core.run.recipe import SPECS, CompareSettings, Recipe
from tta_core.viewpoint import Tab, Viewpoint

Secret = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]  # made by the browser, and known to nobody else


@dataclass(frozen=True)
class Question:
    source: str  # example:NAME, result:NUMBER, or an uploaded file's secret
    settings: dict[str, str] = field(default_factory=dict)  # with the model's name
    classes: str | None = None  # None for ImageNet
    coop: str | None = None  # an uploaded file's secret, or SOURCE/PART for what came with a source
    extras: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()  # the costly ones asked for on the Compare tab


@dataclass(frozen=True)
class Request:
    visitor: Secret
    question: Question
    view: Viewpoint = field(default_factory=Viewpoint)
    tabs: tuple[Tab, ...] = ()  # others, whose results are wanted too
    job: Secret | None = None  # whose unfinished result may be drawn
    panels: tuple[str, ...] = ()
    assets: tuple[str, ...] = ()  # for a scene, those that the page has; for frames, those that it lacks
    figure: str = "map"  # the last three are for exports
    size: str | None = None
    steps: tuple[int, ...] = ()


@dataclass(frozen=True)
class Order:
    """What one tab shows of a question."""

    model: str
    recipe: Recipe
    methods: tuple[str, ...]

    @classmethod
    def of(cls, tab: Tab, model: str, recipe: Recipe, costly: tuple[str, ...]) -> "Order":
        if tab == "compare":
            recipe, methods = recipe.at_papers_settings(), [*QUICK_METHODS, *costly]
        else:
            recipe, methods = replace(recipe, compare=CompareSettings()), ["mta", tab]
        return cls(model, recipe, check_methods(methods, recipe))


def form_of(recipe: Recipe, model: str, source: str = "", methods: tuple[str, ...] = ()) -> dict[str, Any]:
    """A recipe that came with a source, as the page's controls hold it."""
    return {
        "settings": {name: SPECS[name].show(value) for name, value in recipe.flat().items()} | {"model": model},
        "classes": None if recipe.classes == IMAGENET else as_text(recipe.classes),
        "coop": recipe.coop and {"id": f"{source}/coop", "name": "a trained prompt"},
        "extras": [{"id": f"{source}/{place}", "name": f"image {place + 1}"} for place in range(len(recipe.extras))],
        "methods": list(methods),
    }
