"""MTA's settings, some of which MeanShift and the threshold share."""

from dataclasses import dataclass

from tta_core.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class MTASettings(Settings):
    lambda_affinity: float = setting(
        4.0,
        "Agreement",
        "How much a view gains when trusted views predict what it predicts.",
        symbol="λ",
        limits=(0, 1000),
        stops=(0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16),
    )
    lambda_entropy: float = setting(
        0.2,
        "Evenness",
        "Low values give all the trust to one view; high values spread it evenly, as MeanShift does.",
        symbol="λ_y",
        limits=(0.001, 1_000_000),
        stops=(0.01, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.6, 3.2, 10, 100),
    )
    neighbour_share: float = setting(
        0.3,
        "Neighbourhood",
        "The share of the views, nearest first, that sets each view's bandwidth.",
        symbol="ρ",
        limits=(0.01, 1),
        stops=(0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
    )
    preset: str = setting(
        "released",
        "Preset",
        "The authors' code runs five short rounds. Their appendix runs until nothing changes.",
        choices={"released": "Released code", "appendix": "Appendix"},
    )
