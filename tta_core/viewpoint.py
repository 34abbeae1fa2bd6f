"""Where a viewer is in a run. A link, a run file, an export and the standalone page all carry this one value.

player/script/view.js has the same type, and the defaults for its options.
"""

from dataclasses import dataclass, field
from typing import Annotated, Final, Literal

from pydantic import Field, FiniteFloat

Tab = Literal["mta", "tnt", "compare", "playground"]  # the first two are named for the method that each opens on
MAP_TAB: Final = "mta"
NOISE_TAB: Final = "tnt"
COMPARE_TAB: Final = "compare"
PLANE_TAB: Final = "playground"
TABS: tuple[Tab, ...] = (MAP_TAB, NOISE_TAB, COMPARE_TAB)  # those that show the photo
Index = Annotated[int, Field(ge=0, lt=10**6)]
Zoom = tuple[tuple[FiniteFloat, FiniteFloat], tuple[FiniteFloat, FiniteFloat]]  # the x and y ranges


@dataclass(frozen=True)
class Viewpoint:
    tab: Tab = MAP_TAB
    step: Index | None = None  # None follows the end
    tnt_step: Index | None = None
    selected: Index | None = None  # a view
    rival: Index | None = None  # the class that the evidence is weighed against
    callouts: tuple[Index, ...] = ()  # the views that are pinned beside the map
    zooms: dict[str, Zoom] = field(default_factory=dict)  # by panel
    options: dict[str, str] = field(default_factory=dict)  # each switch's choice
    every_update: bool = False
