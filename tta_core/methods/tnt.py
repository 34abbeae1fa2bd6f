"""TNT: test-time noise tuning (Imam et al., 2025).

One noise tensor ξ is added to every view. The K most confident noisy views are fixed, and then each step is

    loss = α H(mean of their predictions) + β (mean distance between their embeddings)
    ξ ← clip(ξ − rate · sign(∇ξ), ±ε)

At the end all views are encoded with ξ, and the K′ most confident vote at temperature τ.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from tta_core.errors import InputError
from tta_core.methods.common import Embeddings, Tools, Trace, array, even_over, marginal_entropy, most_confident
from tta_core.model.lanes import in_lanes, lane_count
from tta_core.progress import Progress
from tta_core.settings import Settings, Value, setting

if TYPE_CHECKING:
    from tta_core.model.clip import Model

_WEIGHTS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2)
_GRADIENT_SCALE = 128.0  # keeps float16 gradients from underflowing; only their sign is used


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
    def preset(cls, name: str, **changes: Value) -> Self:
        if name not in cls.PRESETS:
            raise InputError(f"The TNT preset must be one of {', '.join(cls.PRESETS)}; got {name!r}.")
        return cls(**{**cls.PRESETS[name], **changes})  # type: ignore[arg-type]

    @property
    def tuning(self) -> Self:
        """Equal for settings that differ only in the vote, and so learn the same noise."""
        return replace(self, voting_views=1, temperature=0)

    def check_views(self, count: int) -> None:
        if max(self.tuning_views, self.voting_views) > count:
            raise InputError(f"TNT cannot tune on or vote with more views than there are ({count}).")


@dataclass(frozen=True, eq=False)
class TNTTrace(Trace):
    """One row a step: row 0 is the start, and row i follows update i. The last four fields come at the end."""

    precision: str
    selected_views: Tensor = array("selected", indexes="view")
    noise: Tensor = array("step", 3, "side", "side")
    selected_embeddings: Tensor = array("step", "selected", "feature")
    entropy: Tensor = array("step")
    consistency: Tensor = array("step")
    loss: Tensor = array("step")
    final_embeddings: Tensor = array("view", "feature")  # every view, with the last noise
    voters: Tensor = array("voter", indexes="view")
    votes: Tensor = array("class")
    control_votes: Tensor = array("class")  # the same vote on the views without noise

    @property
    def scores(self) -> Tensor:
        return self.votes

    def view_weights(self, count: int) -> Tensor:
        return even_over(self.voters, count)

    @property
    def steps(self) -> int:
        return len(self.loss) - 1

    @property
    def finished(self) -> bool:
        return len(self.votes) > 0


def tnt(embeddings: Embeddings, settings: TNTSettings, tools: Tools) -> Iterator[Progress | TNTTrace]:
    """Yields the trace so far after every step. Only the last one has the answer."""
    encoder, pixels = tools.encoder, tools.pixels
    settings.check_views(len(pixels))
    noise = first_noise(pixels.shape[1:], settings.epsilon, tools.seed).to(embeddings.views.device)
    noisy = yield from encoder.encoding_images(pixels, noise, "Choosing TNT's views")
    selected = most_confident(embeddings.logits(noisy), settings.tuning_views).cpu()
    tuning_pixels = pixels[selected].to(noise.device)

    count, nothing = settings.steps + 1, torch.empty(0)
    noises, losses = torch.empty(count, *noise.shape), torch.empty(3, count)
    features = torch.empty(count, len(selected), noisy.shape[1])

    def record(step: int, noise: Tensor, f: Tensor, terms: Tensor) -> TNTTrace:
        noises[step], features[step], losses[:, step] = noise, f, terms
        rows = slice(step + 1)
        return TNTTrace(encoder.precision, selected, noises[rows], features[rows], *losses[:, rows], *[nothing] * 4)

    for step in range(settings.steps):
        yield Progress("Tuning the noise", step, settings.steps)
        updated, f, terms = tnt_step(embeddings, settings, encoder, tuning_pixels, noise)
        yield record(step, noise, f, terms)
        noise = updated

    final = yield from encoder.encoding_images(pixels, noise, "Encoding views with the final noise")
    trace = record(settings.steps, noise, final[selected], loss_terms(embeddings, final[selected], settings))
    yield with_votes(replace(trace, final_embeddings=final.cpu()), embeddings, settings)


def first_noise(shape: tuple[int, ...], epsilon: float, seed: int) -> Tensor:
    """Standard normal noise clipped to ±ε, so nearly every element starts on the bound."""
    return torch.from_numpy(np.random.RandomState(seed).standard_normal(shape)).float().clamp(-epsilon, epsilon)


@torch.enable_grad()
def tnt_step(
    embeddings: Embeddings, settings: TNTSettings, encoder: "Model", tuning_pixels: Tensor, noise: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The next noise, with the embeddings and loss terms at this one. No other view has a gradient, so none is run."""
    variable, device = noise.clone().requires_grad_(), noise.device
    parts = list(in_lanes(lambda x: encoder.embed(x, variable), tuning_pixels.chunk(lane_count(device)), device))
    f = torch.cat(parts)
    terms = loss_terms(embeddings, f, settings)
    scale = _GRADIENT_SCALE / (settings.entropy_weight + settings.consistency_weight or 1)
    towards = list(zip(parts, torch.autograd.grad(terms[-1] * scale, parts), strict=True))
    gradients = in_lanes(lambda pair: torch.autograd.grad(pair[0], variable, pair[1])[0], towards, device)
    gradient = torch.stack(list(gradients)).sum(0)
    updated = (noise - settings.rate * gradient.sign()).clamp(-settings.epsilon, settings.epsilon)
    return updated, f.detach(), terms.detach()


def loss_terms(embeddings: Embeddings, f: Tensor, settings: TNTSettings) -> Tensor:
    """Entropy, consistency, and their weighted sum."""
    uncertainty = marginal_entropy(embeddings.logits(f))
    spread = torch.linalg.vector_norm(f[:, None] - f, dim=-1).sum() / (len(f) * (len(f) - 1))
    total = settings.entropy_weight * uncertainty + settings.consistency_weight * spread
    return torch.stack([uncertainty, spread, total])


def vote(embeddings: Embeddings, f: Tensor, count: int, temperature: float) -> tuple[Tensor, Tensor]:
    """The `count` most confident rows of f, and the mean of their softmax(f·t / τ)."""
    voters = most_confident(embeddings.logits(f), count)
    similarity = f[voters] @ embeddings.classes.T
    if temperature < torch.finfo(f.dtype).tiny:
        ballots = one_hot(similarity.argmax(1), similarity.shape[1]).float()
    else:
        ballots = (similarity / temperature).softmax(1)
    return voters.cpu(), ballots.mean(0).cpu()


def with_votes(trace: TNTTrace, embeddings: Embeddings, settings: TNTSettings) -> TNTTrace:
    rule = settings.voting_views, settings.temperature
    voters, votes = vote(embeddings, trace.final_embeddings.to(embeddings.views.device), *rule)
    return replace(trace, voters=voters, votes=votes, control_votes=vote(embeddings, embeddings.views, *rule)[1])


def revote(trace: TNTTrace, embeddings: Embeddings, before: TNTSettings, now: TNTSettings) -> TNTTrace | None:
    """The trace under new settings if only the vote has changed, which needs no encoder."""
    if before.tuning != now.tuning or now.voting_views > len(embeddings.views):
        return None
    return with_votes(trace, embeddings, now) if trace.finished else trace
