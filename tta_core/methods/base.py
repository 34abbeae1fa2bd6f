"""What a method is: a frozen value that holds its settings, and yields steps. docs/your-own-method.md is the guide."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, dataclass_transform

from numpy.typing import ArrayLike
from torch import Tensor

from tta_core.errors import InputError, MethodError
from tta_core.methods.common import Embeddings
from tta_core.methods.encoder import Encoder
from tta_core.methods.traces import StepTrace, Trace
from tta_core.progress import Progress
from tta_core.settings import NAMING, Settings

MAX_NAME = 80
_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_.-]{{0,{MAX_NAME - 1}}}")


@dataclass(frozen=True, kw_only=True)
class Step:
    """Where a method is after one update. What it leaves out stays as it was."""

    weights: Tensor | ArrayLike | None = None  # N, summing to 1: they place the point, and size the views
    trust: Tensor | ArrayLike | None = None  # N, summing to 1: it sizes the views instead
    logits: Tensor | ArrayLike | None = None  # K; by default CLIP's for the weighted mean, at unit length


@dataclass(frozen=True, kw_only=True)
class StreamStep(Step):
    """A stream's answer that also says which images swayed it."""

    sway: Mapping[int, float] = field(default_factory=dict)  # place in the stream → logits added to the answer's lead
    against: int | None = None  # the class that this lead is over


@dataclass(frozen=True)
class Sweep:
    """One of a paper's ablation tables: the answer at each pair of two settings."""

    row_name: str
    rows: Sequence[float]
    column_name: str
    columns: Sequence[float]
    answers: Callable[[Any, Any, Embeddings], list[int]]  # (method, trace, embeddings) → row by row
    counts_views: bool = False

    def rows_with(self, views: int) -> list[float]:
        """A row that asks for more views than there are gets them all, so it is listed once, under that number."""
        return list(dict.fromkeys(min(row, views) for row in self.rows) if self.counts_views else self.rows)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Frozen(Settings):
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Method(_Frozen):
    """A subclass defines `solve`, which needs only the embeddings, or `tune`, which also gets the encoder.

    One that keeps state from image to image defines `stream`, and can only be evaluated.
    """

    name: str = ""  # its key in a run, a flag and a link
    label: str = ""  # as it is printed

    summary: ClassVar[str] = ""  # the first line of the docstring
    baseline: ClassVar[str | None] = None  # a method that is run and drawn beside it
    follows: ClassVar[str | None] = None  # a method whose settings it takes, having none of its own
    helper: ClassVar[str | None] = None  # a second model that it needs
    trace: ClassVar[type[Trace]] = StepTrace
    control_label: ClassVar[str] = "control"
    sweep: ClassVar[Sweep | None] = None
    public_limits: ClassVar[Mapping[str, tuple[int, str]]] = {}  # setting → the most that a Space allows, and of what

    def __init_subclass__(cls) -> None:
        """None of the three is inherited: a subclass is another method."""
        own = vars(cls)
        name = own.get("name") or cls.__name__.lower()
        cls.label = own.get("label") or (cls.__name__ if str(name).lower() == cls.__name__.lower() else name)
        cls.summary = own.get("summary") or inspect.cleandoc(own.get("__doc__") or "").partition("\n")[0].rstrip(".")
        cls.name = name
        super().__init_subclass__()
        if taken := [each.name for each in fields(cls) if each.name not in NAMING and hasattr(Method, each.name)]:
            raise MethodError(f"The method {name} cannot have a setting called {taken[0]}. Choose another word.")

    def __post_init__(self) -> None:
        kind, name = type(self), self.name or type(self).name
        if not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise MethodError(
                f"{name!r:.100} cannot be a method's name. Use a letter, then letters, digits, - _ or a dot. "
                "Its label can be any text."
            )
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "label", str(self.label or (kind.label if name == kind.name else name)))
        try:
            super().__post_init__()
        except InputError as error:
            raise InputError(f"{self.label}: {error}") from None

    def solve(self, embeddings: Embeddings) -> Iterable[Step] | Step | Trace:
        raise NotImplementedError

    def tune(self, embeddings: Embeddings, encoder: Encoder) -> Iterable[Step | Progress | Trace] | Step:
        raise NotImplementedError

    def stream(self, images: Iterator[Embeddings]) -> Iterable[Step]:
        raise NotImplementedError

    @property
    def streams(self) -> bool:
        return type(self).stream is not Method.stream

    @property
    def tunes(self) -> bool:
        return type(self).tune is not Method.tune

    @property
    def is_quick(self) -> bool:
        """Whether it can be solved from the embeddings alone."""
        return type(self).solve is not Method.solve and not self.tunes

    @property
    def tuning(self) -> Self:
        """Equal for settings that need no tuning again."""
        return self

    def changed(self, **values: Any) -> Self:
        return replace(self, **values)

    def revised(self, trace: Trace, embeddings: Embeddings, before: "Method") -> Trace | None:
        """A trace that was made `before`, as it is under these settings. None if it must be made again."""
        return trace if before.flat() == self.flat() else None

    def check_views(self, count: int) -> None:
        """Refuses, before any slow work, what would fail after it."""

    def passes(self, views: int, classes: int) -> tuple[int, int]:
        """About how many images and prompts `tune` encodes. A backward pass counts as two."""
        return 10 * views, 10 * classes

    @property
    def note(self) -> str:
        """The setting that any result of it should state."""
        return ""
