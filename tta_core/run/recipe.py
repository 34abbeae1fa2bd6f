"""Everything that a user chooses about a run, apart from the photo and the model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from tta_core.errors import InputError
from tta_core.inputs.classes import IMAGENET, Classes
from tta_core.methods import METHODS
from tta_core.methods.mta import MTASettings
from tta_core.methods.tnt import TNTSettings
from tta_core.projection import MapSettings
from tta_core.settings import Settings, Spec, Value, setting
from tta_core.views import ViewSettings


@dataclass(frozen=True, kw_only=True)
class PromptSettings(Settings):
    template: str = setting("a photo of a {}.", "Prompt", "The sentence made from each class, with {} for its name.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if "{}" not in self.template:
            raise InputError("The prompt has no place for the class name. Put {} where the name goes.")


GROUPS: dict[str, type[Settings]] = {
    "views": ViewSettings,
    "prompt": PromptSettings,
    "map": MapSettings,
    "mta": MTASettings,
    "tnt": TNTSettings,
}


def flat_name(group: str, name: str) -> str:
    """A setting's name in a flag, a form, a link and JSON: `seed`, `mta_preset`."""
    return name if group in ("views", "prompt") else f"{group}_{name}"


SPECS: dict[str, Spec] = {
    flat_name(group, name): spec for group, kind in GROUPS.items() for name, spec in kind.specs().items()
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    classes: Classes = IMAGENET
    views: ViewSettings = field(default_factory=ViewSettings)
    prompt: PromptSettings = field(default_factory=PromptSettings)
    map: MapSettings = field(default_factory=MapSettings)
    mta: MTASettings = field(default_factory=MTASettings)
    tnt: TNTSettings = field(default_factory=TNTSettings)

    @classmethod
    def from_flat(cls, values: Mapping[str, object], classes: Classes = IMAGENET) -> Self:
        """A setting that is not given keeps its default."""
        if unknown := sorted(values.keys() - SPECS.keys()):
            raise InputError(f"Unknown setting {unknown[0]!r}. Choose from {', '.join(SPECS)}.")
        groups: dict[str, Any] = {
            group: kind(**{name: values[flat] for name in kind.specs() if (flat := flat_name(group, name)) in values})
            for group, kind in GROUPS.items()
        }
        return cls(classes=classes, **groups)

    def flat(self) -> dict[str, Value]:
        return {
            flat_name(group, name): value for group in GROUPS for name, value in asdict(getattr(self, group)).items()
        }

    def settings_of(self, method: str) -> tuple[Settings, ...]:
        """The method's settings as arguments: one group, or none."""
        group = METHODS[method].settings
        return (getattr(self, group),) if group else ()
