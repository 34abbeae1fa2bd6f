"""The table of methods. The page, the command line and run files all read it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from tta_core.errors import InputError
from tta_core.methods import mean, meanshift, mta, rlcf, threshold, tnt, tpt, zero, zero_shot
from tta_core.methods.common import LogitTrace, PooledTrace, Trace
from tta_core.progress import Progress


@dataclass(frozen=True, kw_only=True)
class Method:
    """A method either solves from embeddings alone, or tunes through the encoder and yields as it goes."""

    label: str
    summary: str
    trace: type[Trace]
    score: str = "probability"
    settings: str | None = None  # the group of a run's settings that it reads
    solve: Callable[..., Trace] | None = None  # (embeddings[, settings])
    tune: Callable[..., Iterator[Progress | Trace]] | None = None  # (embeddings[, settings], tools)
    revise: Callable[..., Trace | None] | None = None  # (trace, embeddings, old settings, new settings)
    helper: str | None = None  # a second model that it needs
    shown_with: tuple[str, ...] = ()  # the baselines that its figures draw


METHODS = {
    "zero-shot": Method(
        label="Zero-shot", summary="The original view alone", trace=LogitTrace, solve=zero_shot.zero_shot
    ),
    "mean": Method(label="Mean", summary="The mean of all the embeddings", trace=PooledTrace, solve=mean.mean),
    "meanshift": Method(
        label="MeanShift",
        summary="The densest point near the original",
        trace=mta.MTATrace,
        settings="mta",
        solve=meanshift.meanshift,
    ),
    "threshold": Method(
        label="Threshold",
        summary="MeanShift on the most confident 10%",
        trace=mta.MTATrace,
        settings="mta",
        solve=threshold.threshold,
    ),
    "zero": Method(
        label="ZERO",
        summary="A vote of the most confident 30%",
        trace=zero.ZeroTrace,
        score="vote share",
        solve=zero.zero,
    ),
    "mta": Method(
        label="MTA",
        summary="MeanShift that learns whom to trust",
        trace=mta.MTATrace,
        settings="mta",
        solve=mta.mta,
        shown_with=("meanshift",),
    ),
    "tnt": Method(
        label="TNT",
        summary="Tunes a noise, then the confident vote",
        trace=tnt.TNTTrace,
        score="vote share",
        settings="tnt",
        tune=tnt.tnt,
        revise=tnt.revote,
    ),
    "tpt": Method(label="TPT", summary="Tunes the prompt, then asks the original", trace=PooledTrace, tune=tpt.tpt),
    "rlcf": Method(
        label="RLCF",
        summary="As TPT, but rewarded by ViT-L/14",
        trace=PooledTrace,
        tune=rlcf.rlcf,
        helper=rlcf.REWARD_MODEL,
    ),
}
QUICK_METHODS = tuple(name for name, method in METHODS.items() if method.solve)


def with_baselines(names: Iterable[str]) -> tuple[str, ...]:
    """The named methods, zero-shot and their other baselines, in the table's order."""
    wanted = {"zero-shot"}
    for name in [names] if isinstance(names, str) else names:
        if name not in METHODS:
            raise InputError(f"Unknown method {name!r}. Choose from {', '.join(METHODS)}.")
        wanted |= {name, *METHODS[name].shown_with}
    return tuple(name for name in METHODS if name in wanted)
