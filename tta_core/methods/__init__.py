"""The table of methods. The page, the command line and run files all read it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from tta_core.errors import InputError
from tta_core.methods import meanshift, mta, tnt, zero_shot
from tta_core.methods.common import LogitTrace, Trace
from tta_core.progress import Progress


@dataclass(frozen=True, kw_only=True)
class Method:
    """A method either solves from embeddings alone, or tunes through the encoder and yields as it goes."""

    label: str
    trace: type[Trace]
    score: str = "probability"
    settings: str | None = None  # the group of a run's settings that it reads
    solve: Callable[..., Trace] | None = None  # (embeddings[, settings])
    tune: Callable[..., Iterator[Progress | Trace]] | None = None  # (embeddings, settings, encoder, pixels, seed)
    revise: Callable[..., Trace | None] | None = None  # (trace, embeddings, old settings, new settings)
    shown_with: tuple[str, ...] = ()  # the baselines that its figures draw


METHODS = {
    "zero-shot": Method(label="Zero-shot", trace=LogitTrace, solve=zero_shot.zero_shot),
    "meanshift": Method(label="MeanShift", trace=mta.MTATrace, settings="mta", solve=meanshift.meanshift),
    "mta": Method(label="MTA", trace=mta.MTATrace, settings="mta", solve=mta.mta, shown_with=("meanshift",)),
    "tnt": Method(label="TNT", trace=tnt.TNTTrace, score="vote share", settings="tnt", tune=tnt.tnt, revise=tnt.revote),
}


def with_baselines(names: Iterable[str]) -> tuple[str, ...]:
    """The named methods, zero-shot and their other baselines, in the table's order."""
    wanted = {"zero-shot"}
    for name in [names] if isinstance(names, str) else names:
        if name not in METHODS:
            raise InputError(f"Unknown method {name!r}. Choose from {', '.join(METHODS)}.")
        wanted |= {name, *METHODS[name].shown_with}
    return tuple(name for name in METHODS if name in wanted)
