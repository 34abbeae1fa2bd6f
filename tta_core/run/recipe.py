"""Everything that a user chooses about a run, apart from the photo and the model."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tta_core.edits import Edits
from tta_core.errors import InputError, MethodError
from tta_core.inputs.classes import IMAGENET, Classes, class_names
from tta_core.methods.encoder import DEFAULT_TEMPLATE
from tta_core.methods.roster import Asked, Roster, flat_names
from tta_core.plane import PlaygroundSettings
from tta_core.projection import MapSettings
from tta_core.settings import Settings, Spec, Value, setting
from tta_core.views import MAX_VIEWS, ViewSettings


@dataclass(frozen=True, kw_only=True)
class PromptSettings(Settings):
    template: str = setting(DEFAULT_TEMPLATE, "Prompt", "The sentence made from each class, with {} for its name.")
    ensemble: str = setting(
        "off",
        "80 templates",
        "CLIP's 80 ImageNet templates. MTA is solved for each and they vote; other methods use their mean.",
        choices={"off": "Off", "on": "On"},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if "{}" not in self.template:
            raise InputError("The prompt has no place for the class name. Put {} where the name goes.")


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    seeds: int = setting(
        1,
        "Seeds",
        "Repeat with this many seeds in all, to see how stable each answer is.",
        limits=(1, 10),
        stops=(1, 2, 3, 5, 10),
    )
    true_class: str = setting("", "True class", "Name it, and the comparison shows where each method ranks it.")


@dataclass(frozen=True, kw_only=True)
class PathSettings(Settings):
    """Which paths a figure draws when it names none. One that the run lacks is passed over."""

    lead: str = setting("", "Method", "The method whose path leads the map, and whose weights size the views.")
    against: str = setting("", "Against", "A second method, whose path is drawn dashed.")


GROUPS: dict[str, type[Settings]] = {  # each method with settings is a further group
    "views": ViewSettings,
    "prompt": PromptSettings,
    "compare": CompareSettings,
    "edits": Edits,
    "paths": PathSettings,
    "playground": PlaygroundSettings,
    "map": MapSettings,
}
_UNPREFIXED = ("views", "prompt", "compare", "edits", "paths")
_RESERVED_PREFIXES = (
    "papers",
    "repeats",
    "ghosts",
    "evidence",
    "zoom",
)  # of a run file's arrays, and of a link's parameters


def flat_name(group: str, name: str) -> str:
    """A setting's name in a flag, a form, a link and JSON: `seed`, `map_seed`."""
    return name if group in _UNPREFIXED else f"{group}_{name}"


SHARED_SPECS: dict[str, Spec] = {
    flat_name(group, name): spec for group, kind in GROUPS.items() for name, spec in kind.specs().items()
}
Given = Value | Settings | Iterable[Any] | None  # a keyword's value: one setting, or a whole group of them


@dataclass(frozen=True)
class Attachment:
    """A small file that is part of a recipe, known by its content."""

    content: bytes = field(repr=False, compare=False)
    sha256: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sha256", hashlib.sha256(self.content).hexdigest())


@dataclass(frozen=True, kw_only=True)
class Recipe:
    classes: Classes = IMAGENET
    coop: Attachment | None = None  # context vectors, as a prompt file
    extras: tuple[Attachment, ...] = ()  # supplied views, as square PNGs
    views: ViewSettings = field(default_factory=ViewSettings)
    prompt: PromptSettings = field(default_factory=PromptSettings)
    compare: CompareSettings = field(default_factory=CompareSettings)
    edits: Edits = field(default_factory=Edits)
    playground: PlaygroundSettings = field(default_factory=PlaygroundSettings)
    paths: PathSettings = field(default_factory=PathSettings)
    map: MapSettings = field(default_factory=MapSettings)
    methods: Roster = field(default_factory=Roster)

    def __post_init__(self) -> None:
        if self.view_count > MAX_VIEWS:
            raise InputError(f"With those added there are {self.view_count} views; the limit is {MAX_VIEWS}.")
        if self.coop and self.is_ensemble:
            raise InputError("A CoOp prompt replaces the template, so it cannot be used with the 80 templates.")
        self.edits.order(self.view_count)
        uses = Counter([*SHARED_SPECS, *(flat for each in self.methods.owners for flat in flat_names(each).values())])
        for method in self.methods.added:
            if method.name in (*GROUPS, *_RESERVED_PREFIXES) or any(uses[x] > 1 for x in flat_names(method).values()):
                raise MethodError(f"A method cannot be named {method.name}, which would clash with other settings.")

    @property
    def view_count(self) -> int:
        return self.views.views + len(self.extras) + len(self.edits.boxes)

    @property
    def is_ensemble(self) -> bool:
        return self.prompt.ensemble == "on"

    @property
    def seeds(self) -> list[int]:
        """The views' seed, and then each repeat's."""
        return [(self.views.seed + offset) % 2**32 for offset in range(self.compare.seeds)]

    @property
    def specs(self) -> dict[str, Spec]:
        return SHARED_SPECS | self.methods.specs

    def flat(self) -> dict[str, Value]:
        shared = {flat_name(group, name): x for group in GROUPS for name, x in getattr(self, group).flat().items()}
        return shared | self.methods.flat()

    def changed(self, values: Mapping[str, object]) -> Self:
        """Under flat settings. One that is not given stays as it is."""
        if unknown := sorted(values.keys() - self.specs.keys()):
            raise InputError(f"Unknown setting {unknown[0]!r}. Choose from {', '.join(self.specs)}.")

        def changed(group: str) -> Settings:
            own = {name: values[flat] for name in GROUPS[group].specs() if (flat := flat_name(group, name)) in values}
            return replace(getattr(self, group), **own) if own else getattr(self, group)

        groups: dict[str, Any] = {group: changed(group) for group in GROUPS}
        return replace(self, methods=self.methods.changed(values), **groups)

    def asking(self, methods: Iterable[Asked] | Asked, settings: Mapping[str, Given]) -> tuple[Self, list[str]]:
        """With the methods, and the settings as `explore` takes them. Also each method's name, in order."""
        flat: dict[str, object] = {}
        for name, value in settings.items():
            if isinstance(value, Settings):
                flat = {flat_name(name, each): x for each, x in value.flat().items()} | flat
            elif value is not None or not (name in GROUPS or name in self.methods) or name in self.specs:
                flat[name] = value
        roster, names = self.methods.asking(methods, flat)
        return replace(self, methods=roster).changed(flat), names

    def at_papers_settings(self) -> Self:
        return replace(self, methods=self.methods.at_papers_settings())

    @property
    def class_names(self) -> tuple[str, ...]:
        return class_names(self.classes) + self.edits.added_names

    @property
    def crops_key(self) -> object:
        """Equal for recipes whose views are the same, but for edits."""
        return self._cutting, self.views.views, self.extras

    @property
    def _cutting(self) -> object:
        unused = {"severity": 0} if self.views.corruption == "none" else {}
        return self.views.flat() | unused | {"views": 0}

    @property
    def series_key(self) -> object:
        """Equal for recipes that cut the same views, as far as the shorter goes."""
        return self._cutting, self.edits.marks

    @property
    def map_key(self) -> object:
        """Equal for recipes whose views are the same, but for those drawn by hand."""
        return self.crops_key, self.edits.marks

    @property
    def views_key(self) -> object:
        return self.map_key, self.edits.boxes

    @property
    def list_key(self) -> object:
        """Equal for recipes whose prompts are the same, but for added classes."""
        return self.classes, self.prompt, self.coop

    @property
    def prompts_key(self) -> object:
        return self.list_key, self.edits.added_names
