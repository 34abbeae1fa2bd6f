"""Everything that a user chooses about a run, apart from the photo and the model."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from tta_core.errors import InputError
from tta_core.inputs.classes import IMAGENET, Classes
from tta_core.methods import METHODS
from tta_core.methods.mta import MTASettings
from tta_core.methods.tnt import TNTSettings
from tta_core.projection import MapSettings
from tta_core.settings import Settings, Spec, Value, setting
from tta_core.views import MAX_VIEWS, ViewSettings


@dataclass(frozen=True, kw_only=True)
class PromptSettings(Settings):
    template: str = setting("a photo of a {}.", "Prompt", "The sentence made from each class, with {} for its name.")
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


GROUPS: dict[str, type[Settings]] = {
    "views": ViewSettings,
    "prompt": PromptSettings,
    "compare": CompareSettings,
    "map": MapSettings,
    "mta": MTASettings,
    "tnt": TNTSettings,
}


def flat_name(group: str, name: str) -> str:
    """A setting's name in a flag, a form, a link and JSON: `seed`, `mta_preset`."""
    return name if group in ("views", "prompt", "compare") else f"{group}_{name}"


SPECS: dict[str, Spec] = {
    flat_name(group, name): spec for group, kind in GROUPS.items() for name, spec in kind.specs().items()
}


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
    map: MapSettings = field(default_factory=MapSettings)
    mta: MTASettings = field(default_factory=MTASettings)
    tnt: TNTSettings = field(default_factory=TNTSettings)

    def __post_init__(self) -> None:
        if self.view_count > MAX_VIEWS:
            raise InputError(f"With the extra images there are {self.view_count} views; the limit is {MAX_VIEWS}.")
        if self.coop and self.is_ensemble:
            raise InputError("A CoOp prompt replaces the template, so it cannot be used with the 80 templates.")

    @property
    def view_count(self) -> int:
        return self.views.views + len(self.extras)

    @property
    def is_ensemble(self) -> bool:
        return self.prompt.ensemble == "on"

    @classmethod
    def from_flat(cls, values: Mapping[str, object], classes: Classes = IMAGENET, **attached: Any) -> Self:
        """A setting that is not given keeps its default."""
        if unknown := sorted(values.keys() - SPECS.keys()):
            raise InputError(f"Unknown setting {unknown[0]!r}. Choose from {', '.join(SPECS)}.")
        groups: dict[str, Any] = {
            group: kind(**{name: values[flat] for name in kind.specs() if (flat := flat_name(group, name)) in values})
            for group, kind in GROUPS.items()
        }
        return cls(classes=classes, **groups, **attached)

    def changed(self, values: Mapping[str, object]) -> Self:
        return self.from_flat({**self.flat(), **values}, self.classes, coop=self.coop, extras=self.extras)

    def at_papers_settings(self) -> Self:
        """The same views and prompts, with each method as its paper has it."""
        return replace(self, mta=MTASettings(), tnt=TNTSettings())

    def flat(self) -> dict[str, Value]:
        return {
            flat_name(group, name): value for group in GROUPS for name, value in asdict(getattr(self, group)).items()
        }

    def settings_of(self, method: str) -> tuple[Settings, ...]:
        """The method's settings as arguments: one group, or none."""
        group = METHODS[method].settings
        return (getattr(self, group),) if group else ()

    @property
    def views_key(self) -> object:
        """Equal for recipes that give the same views of a photo."""
        unused = {"severity": 0} if self.views.corruption == "none" else {}
        return asdict(self.views) | unused, self.extras

    @property
    def prompts_key(self) -> object:
        return self.classes, self.prompt, self.coop
