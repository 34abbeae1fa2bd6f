"""What one call asks for: its rows, and the recipe that each is run under."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tta_core.errors import InputError
from tta_core.evaluation.listing import Listing
from tta_core.evaluation.rows import Fact, Row, row_of
from tta_core.inputs.datasets import Dataset
from tta_core.inputs.limits import FilePath
from tta_core.inputs.own_embeddings import LabelledEmbeddings
from tta_core.inputs.prompt_file import Prompt, pack_prompt
from tta_core.methods.roster import FOR_EVALUATION, Asked
from tta_core.methods.stored import StoredMethod
from tta_core.run.attachments import context_of, coop_prompt
from tta_core.run.pipeline import check_work
from tta_core.run.recipe import GROUPS, Attachment, Given, Recipe
from tta_core.settings import Value, setting
from tta_core.views import MAX_VIEWS, ViewSettings

_USED_GROUPS = ("views", "prompt", "compare", "paths", "map")  # the last two change no answer
Vary = Mapping[str, Iterable[Value]]


@dataclass(frozen=True, kw_only=True)
class AnyViews(ViewSettings):
    """An evaluation draws no map, so one view is enough."""

    views: int = setting(**vars(replace(ViewSettings.specs()["views"], limits=(1, MAX_VIEWS))))


@dataclass(frozen=True)
class Plan:
    recipe: Recipe  # with no setting varied
    methods: tuple[str, ...]
    varied: dict[str, list[Value]]
    rows: list[Row]
    recipes: list[Recipe]  # one for each row
    notes: list[str]

    @property
    def defaults(self) -> dict[str, Value]:
        return {name: spec.default for name, spec in self.recipe.specs.items()}


def asked_recipe(
    data: Dataset, methods: Iterable[Asked] | Asked, coop: FilePath | None, settings: Mapping[str, Given]
) -> tuple[Recipe, list[str]]:
    views = AnyViews(views=min(data.view_count, MAX_VIEWS)) if isinstance(data, LabelledEmbeddings) else AnyViews()
    start = Recipe(classes=data.classes, coop=coop_prompt(coop), views=views, methods=FOR_EVALUATION)
    recipe, names = start.asking(methods, settings)
    for group in GROUPS.keys() - _USED_GROUPS:
        if getattr(recipe, group) != getattr(start, group):
            raise InputError(f"The {group} settings are for one photo, so an evaluation cannot take them.")
    return recipe, names


def coop_digest(recipe: Recipe) -> str | None:
    """Of the vectors alone, whatever else their file says."""
    context = context_of(recipe)
    return None if context is None else Attachment(pack_prompt(Prompt(context))).sha256


def coop_fact(digest: str | None) -> Fact:
    return Fact(digest, f"trained prompt {digest[:4]}") if digest else Fact("none", "no trained prompt")


def plan_of(data: Dataset, listing: Listing, recipe: Recipe, asked: Sequence[str], vary: Vary) -> Plan:
    streams = [name for name in dict.fromkeys(asked) if recipe.methods[name].streams]
    others = [name for name in asked if name not in streams]
    others += filter(None, (recipe.methods[name].baseline for name in streams))
    methods = (*recipe.methods.with_baselines(others), *streams)
    if stored := [name for name in methods if isinstance(recipe.methods[name], StoredMethod)]:
        check_work(stored, recipe)
    varied = {name: _values(recipe, name, values) for name, values in vary.items()}
    facts = listing.facts | {"coop": coop_fact(coop_digest(recipe))}
    points = [{name: value} for name, values in varied.items() for value in values] or [{}]

    rows: list[Row] = []
    recipes, refusals = [], {}
    for point in points:
        each = recipe.changed(point)
        check_work([], each)
        _check_own_embeddings(data, each, methods)
        for name in methods:
            row = row_of(each, name, listing.key, facts)
            try:
                each.methods[name].check_views(each.view_count)
            except InputError as error:
                refusals[name, each.view_count] = error
                continue
            if not any((other.method, other.settings) == (name, row.settings) for other in rows):
                rows.append(replace(row, titles={x: _title(recipe, x) for x in varied if x in row.settings}))
                recipes.append(each)
    for (name, _), refusal in refusals.items():
        if "views" not in varied or not any(row.method == name for row in rows):
            raise refusal
    for name in varied:
        if not any(name in row.settings for row in rows):
            hint = " Choose a --corruption too." if name == "severity" else ""
            raise InputError(f"None of these methods depends on {name}, so it cannot be varied.{hint}")
    notes = [f"{refusal} It is left out there." for refusal in refusals.values()]
    return Plan(recipe, methods, varied, rows, recipes, notes)


def _title(recipe: Recipe, name: str) -> str:
    spec = recipe.specs[name]
    return f"{spec.label}, {spec.symbol}" if spec.symbol else spec.label


def _values(recipe: Recipe, name: str, values: Iterable[Value]) -> list[Value]:
    given = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if len(checked := list(dict.fromkeys(recipe.changed({name: value}).flat()[name] for value in given))) < 2:
        raise InputError(f"To vary {name}, give a list of two or more values.")
    return checked


def _check_own_embeddings(data: Dataset, recipe: Recipe, methods: Iterable[str]) -> None:
    if not isinstance(data, LabelledEmbeddings):
        return
    plain = AnyViews(views=recipe.views.views, seed=recipe.views.seed)
    if recipe.views != plain or recipe.prompt != Recipe().prompt or recipe.coop:
        raise InputError("With embeddings alone, only the methods' settings, the seeds and fewer views can be set.")
    if recipe.view_count > data.view_count:
        raise InputError(f"The embeddings have {data.view_count} for each image, not {recipe.view_count} views.")
    if tuned := [name for name in methods if recipe.methods[name].tunes]:
        raise InputError(f"{recipe.methods.label(tuned[0])} needs photos and a model, not only embeddings.")
