"""What the page asks: a source and every setting. Each request carries all of it, so none depends on another."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from tta_core.errors import InputError
from tta_core.inputs.class_lists import as_text
from tta_core.inputs.classes import IMAGENET
from tta_core.methods.built_in import BUILT_IN, DEFAULT_METHOD
from tta_core.run.pipeline import check_methods
from tta_core.run.recipe import CompareSettings, Recipe
from tta_core.ui.hosting import Host
from tta_core.viewpoint import COMPARE_TAB, MAP_TAB, Tab, Viewpoint

MAX_TOGETHER = 6  # results in one figure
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
    dragging: bool = False  # only the step on screen need be drawn
    figure: str = "map"  # the rest are for exports
    size: str | None = None
    steps: tuple[int, ...] = ()
    style: dict[str, str] = field(default_factory=dict)
    beside: Annotated[tuple[Question, ...], Field(max_length=MAX_TOGETHER - 1)] = ()  # these come first in the figure
    method: str | None = None  # in place of the tab's


@dataclass(frozen=True)
class Order:
    """What one tab shows of a question."""

    model: str
    recipe: Recipe
    methods: tuple[str, ...]

    @classmethod
    def of(cls, tab: Tab, model: str, recipe: Recipe, costly: tuple[str, ...]) -> "Order":
        if tab == COMPARE_TAB:
            recipe = recipe.at_papers_settings()
            return cls(model, recipe, check_methods([*recipe.methods.quick, *costly], recipe))
        recipe = replace(recipe, compare=replace(recipe.compare, seeds=1))
        try:
            check_methods([], recipe)
        except InputError:  # only the Compare tab refuses a true class that is not in the list
            recipe = replace(recipe, compare=CompareSettings())
        chosen = [recipe.paths.lead, recipe.paths.against] if tab == MAP_TAB else []
        # No built-in method that tunes has a path, so a link cannot start one this way.
        runnable = [each.name for each in recipe.methods if each.is_quick or (each.tunes and each.name not in BUILT_IN)]
        return cls(model, recipe, check_methods([DEFAULT_METHOD, tab, *set(chosen).intersection(runnable)], recipe))


def form_of(host: Host, recipe: Recipe, model: str, source: str = "", methods: tuple[str, ...] = ()) -> dict[str, Any]:
    """A recipe that came with a source, as the page's controls hold it."""
    values, specs = host.offering(recipe).flat(), Recipe(methods=host.methods).specs
    return {
        "settings": {name: spec.show(values[name]) for name, spec in specs.items()} | {"model": host.name_for(model)},
        "classes": None if recipe.classes == IMAGENET else as_text(recipe.classes),
        "coop": recipe.coop and {"id": f"{source}/coop", "name": "a trained prompt"},
        "extras": [{"id": f"{source}/{place}", "name": f"image {place + 1}"} for place in range(len(recipe.extras))],
        "methods": list(methods),
    }
