"""TNT's settings, and its two published presets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.settings import Settings, Value, setting

_WEIGHTS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2)


@dataclass(frozen=True, kw_only=True)
class TNTSettings(Settings):
    PRESETS: ClassVar[Mapping[str, Mapping[str, Value]]] = {
        "appendix": {"entropy_weight": 0.1, "consistency_weight": 0.1, "temperature": 9e-4},
        "released": {"entropy_weight": 0.1, "consistency_weight": 1.0, "temperature": 0.0},
    }

    steps: int = setting(
        1,
        "Steps",
        "Updates of the noise. The paper takes one.",
        limits=(1, 200),
        stops=(1, 2, 3, 5, 10, 20, 50, 100, 200),
    )
    entropy_weight: float = setting(
        0.1,
        "Entropy weight",
        "How hard the noise pushes for one sure answer.",
        symbol="α",
        limits=(0, 100),
        stops=_WEIGHTS,
    )
    consistency_weight: float = setting(
        0.1, "Consistency weight", "How hard it pulls the views together.", symbol="β", limits=(0, 100), stops=_WEIGHTS
    )
    epsilon: float = setting(
        1 / 255,
        "Noise bound",
        "The largest change to a pixel, on a scale of 0 to 1. One grey level is 1/255.",
        symbol="ε",
        limits=(0.0001, 0.25),
        stops=tuple(levels / 255 for levels in (0.5, 1, 2, 4, 8, 16, 32)),
    )
    rate: float = setting(
        0.001,
        "Rate",
        "How far each element of the noise moves in a step.",
        symbol="η",
        limits=(0, 0.25),
        stops=(0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03),
    )
    tuning_views: int = setting(
        6, "Tuning views", "The most confident views, which the loss is taken on.", symbol="K", limits=(2, 32)
    )
    voting_views: int = setting(
        6, "Voting views", "The most confident views at the end, which give the answer.", symbol="K′", limits=(1, 512)
    )
    temperature: float = setting(
        9e-4,
        "Vote temperature",
        "Softens each view's vote. At 0 a view votes for its top class alone.",
        symbol="τ",
        limits=(0, 10),
        stops=(0, 9e-5, 9e-4, 9e-3, 9e-2, 0.9),
    )

    @classmethod
    @checked
    def preset(cls, name: str, **changes: Value) -> Self:
        if name not in cls.PRESETS:
            raise InputError(f"The TNT preset must be one of {', '.join(cls.PRESETS)}; got {name!r}.")
        return cls(**{**cls.PRESETS[name], **changes})  # type: ignore[arg-type]
