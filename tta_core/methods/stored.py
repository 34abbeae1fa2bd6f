"""A method that is not built in, as a file describes it. A description is only data: it names no code to import."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from tta_core.methods.base import Method
from tta_core.methods.built_in import BUILT_IN
from tta_core.settings import Value

Text = Annotated[str, Field(max_length=2000)]


@dataclass(frozen=True)
class Description:
    label: Text
    summary: Text = ""
    settings: dict[Text, bool | int | float | Text] = field(default_factory=dict)
    stated: tuple[Text, ...] = ()  # the settings in words
    built_in: str | None = None  # the method, if this is a built-in one under another name

    @classmethod
    def of(cls, method: Method, label: str) -> "Description":
        if isinstance(method, StoredMethod):
            return method.description
        kind = type(method)
        if type(BUILT_IN.get(kind.name)) is kind:
            return cls(method.label, settings=method.flat(), built_in=kind.name)
        return cls(label[:2000], method.summary[:2000], method.flat(), tuple(method.stated()))

    def method(self, name: str) -> Method:
        if self.built_in is None:
            return StoredMethod(name=name, label=self.label, description=self)
        return BUILT_IN[self.built_in].changed(name=name, label=self.label, **self.settings)


class StoredMethod(Method):
    """Its traces can be drawn, but it cannot be run or set."""

    description: Description

    @classmethod
    def specs(cls) -> dict[str, Any]:  # type: ignore[override]
        return {}

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "summary", self.description.summary)

    def flat(self) -> dict[str, Value]:
        return dict(self.description.settings)

    def stated(self) -> list[str]:
        return list(self.description.stated)
