"""Who will see a run. Work that only a viewer needs is skipped where there is none, as in an evaluation."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Audience:
    sees_evidence: bool = False  # where in the photo it lies
    sees_steps: bool = False  # a method's traces before its last
    sees_growth: bool = False  # runs of the first views, while the rest are being encoded


NOBODY = Audience()
READER = Audience(sees_evidence=True)  # of the finished run
