"""TNT: test-time noise tuning (Imam et al., 2025).

One noise tensor ξ is added to every view. The K most confident noisy views are fixed, and then each step is

    loss = α H(mean of their predictions) + β (mean distance between their embeddings)
    ξ ← clip(ξ − rate · sign(∇ξ), ±ε)

At the end all views are encoded with ξ, and the K′ most confident vote at temperature τ.
"""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, one_hot

from tta_core.errors import InputError
from tta_core.methods.base import Method, Sweep
from tta_core.methods.common import Embeddings, marginal_entropy, most_confident
from tta_core.methods.encoder import Encoded, Encoder
from tta_core.methods.tnt_choice import Choice, choices
from tta_core.methods.tnt_settings import TNTSettings
from tta_core.methods.tnt_trace import TNTTrace
from tta_core.methods.traces import Trace
from tta_core.progress import Progress
from tta_core.words import counted

if TYPE_CHECKING:
    from tta_core.model.clip import Model

VOTERS = (1, 6, 12, 24, 32, 64)  # the paper's Table 5
TEMPERATURES = (9e-5, 9e-4, 9e-3, 9e-2, 9e-1)  # and its Table 7
_GRADIENT_CELL = 8  # pixels
Rules = list[tuple[int, float]]  # K′ and τ


def first_noise(shape: tuple[int, ...], epsilon: float, seed: int) -> Tensor:
    """Standard normal noise clipped to ±ε, so nearly every element starts on the bound."""
    return torch.from_numpy(np.random.RandomState(seed).standard_normal(shape)).float().clamp(-epsilon, epsilon)


def loss_terms(embeddings: Embeddings, f: Tensor, settings: TNTSettings) -> Tensor:
    """Entropy, consistency, and their weighted sum."""
    uncertainty = marginal_entropy(embeddings.logits(f))
    spread = torch.linalg.vector_norm(f[:, None] - f, dim=-1).sum() / (len(f) * (len(f) - 1))
    total = settings.entropy_weight * uncertainty + settings.consistency_weight * spread
    return torch.stack([uncertainty, spread, total])


class Update(NamedTuple):
    noise: Tensor  # the next
    f: Tensor  # the tuning views' embeddings under this one
    terms: Tensor
    gradients: Tensor  # for each view


def tnt_step(
    embeddings: Embeddings, settings: TNTSettings, model: "Model", tuning_pixels: Tensor, noise: Tensor
) -> Update:
    """No other view has a gradient, so none is run. Each has a copy of the noise, which shows its part of the sum."""
    copies = noise.repeat(len(tuning_pixels), 1, 1, 1).requires_grad_()
    f = model.embed(tuning_pixels, copies)
    terms = loss_terms(embeddings, f, settings)
    (gradients,) = torch.autograd.grad(terms[-1], copies)
    updated = (noise - settings.rate * gradients.sum(0).sign()).clamp(-settings.epsilon, settings.epsilon)
    return Update(updated, f.detach(), terms.detach(), gradients)


def vote(embeddings: Embeddings, f: Tensor, count: int, temperature: float) -> tuple[Tensor, Tensor]:
    """The `count` most confident rows of f, and the mean of their softmax(f·t / τ)."""
    kept = torch.tensor(embeddings.kept, device=f.device)
    voters = kept[most_confident(embeddings.logits(f[kept]), count)]
    similarity = f[voters] @ embeddings.classes.T
    if temperature < torch.finfo(f.dtype).tiny:
        ballots = one_hot(similarity.argmax(1), similarity.shape[1]).float()
    else:
        ballots = (similarity / temperature).softmax(1)
    return voters.cpu(), ballots.mean(0).cpu()


def vote_sweep(trace: TNTTrace, embeddings: Embeddings, rules: Rules) -> Tensor:
    """rules × K: the final vote under each."""
    return torch.stack([vote(embeddings, trace.final_embeddings, *rule)[1] for rule in rules])


def _all_views(
    encoder: Encoder, views: Tensor, f: Tensor, noise: Tensor | None, stage: str
) -> Generator[Progress, None, Tensor]:
    """Every view's embedding with the noise, given those `views`' own."""
    whole = f.new_empty(len(encoder.pixels), f.shape[1])
    whole[views] = f
    if others := sorted(set(range(len(whole))) - set(views.tolist())):
        whole[others] = yield from encoder.embedding_all(noise, stage, torch.tensor(others))
    return whole.cpu()


def _with_evidence_shift(trace: TNTTrace, embeddings: Embeddings, noisy: Encoded, clean: Encoded) -> TNTTrace:
    if noisy.shares is None or clean.shares is None:
        return trace
    gains = (embeddings.probabilities(noisy.f) - embeddings.probabilities(clean.f)).mean(0)
    pair = gains.argsort(descending=True, stable=True)[[0, -1]]
    gained, lost = embeddings.logit_scale * embeddings.classes[pair]
    shift = (noisy.shares - clean.shares) @ (gained - lost)
    return replace(trace, shifted_classes=pair.cpu(), evidence_shift=shift.cpu())


def _table_answers(method: "TNT", trace: TNTTrace, embeddings: Embeddings) -> list[int]:
    rules = [(count, temperature) for count in VOTERS for temperature in TEMPERATURES]
    return vote_sweep(trace, embeddings, rules).argmax(1).tolist()


class TNT(TNTSettings, Method):
    """Tunes a noise, then the confident vote."""

    trace, control_label = TNTTrace, "without noise"
    sweep = Sweep("K′", VOTERS, "τ", TEMPERATURES, _table_answers, counts_views=True)
    public_limits: ClassVar[Mapping[str, tuple[int, str]]] = {
        "steps": (20, "TNT steps"),
        "tuning_views": (8, "tuning views"),
    }

    def tune(self, embeddings: Embeddings, encoder: Encoder) -> Iterator[Progress | TNTTrace]:
        """Yields the trace so far after every step. Only the last one has the answer."""
        self.check_views(len(encoder.pixels))
        noise = first_noise(encoder.pixels.shape[1:], self.epsilon, encoder.seed).to(encoder.device)
        for event in choices(embeddings, encoder, noise, self.tuning_views):
            if isinstance(event, Progress):
                yield event
                continue
            begun = self._begun(embeddings, encoder, event, noise)
            if encoder.audience.sees_steps:
                yield begun
        trace, noisy = yield from self._steps(embeddings, encoder, begun, noise)

        noise, selected = trace.noise[-1].to(encoder.device), trace.selected_views
        final = yield from _all_views(encoder, selected, noisy.f, noise, "Encoding views with the final noise")
        trace = replace(trace, final_embeddings=final)
        if encoder.is_finer or noisy.shares is not None:
            clean = encoder.with_shares(encoder.views(selected))
            trace = _with_evidence_shift(trace, embeddings, noisy, clean)
        if encoder.is_finer:  # else the vote could change by rounding, and the noise would get the credit
            control = yield from _all_views(encoder, selected, clean.f, None, "Encoding views for the control")
            trace = replace(trace, clean_embeddings=control)
        yield self._with_votes(trace, embeddings)

    def _begun(self, embeddings: Embeddings, encoder: Encoder, choice: Choice, noise: Tensor) -> TNTTrace:
        rows = noise[None].cpu(), choice.f[None].cpu(), *loss_terms(embeddings, choice.f, self)[:, None].cpu()
        return TNTTrace(encoder.model.fine_precision, choice.views, *rows, *[torch.empty(0)] * 4)

    def _steps(
        self, embeddings: Embeddings, encoder: Encoder, trace: TNTTrace, noise: Tensor
    ) -> Generator[Progress | TNTTrace, None, tuple[TNTTrace, Encoded]]:
        """Also returns the tuning views under the last noise."""
        tuning_pixels, gradient_sizes = encoder.views(trace.selected_views), []
        count = self.steps + 1
        noises, features = torch.empty(count, *noise.shape), torch.empty(count, *trace.selected_embeddings[0].shape)
        losses = torch.empty(3, count)

        def record(step: int, noise: Tensor, f: Tensor, terms: Tensor) -> TNTTrace:
            noises[step], features[step], losses[:, step] = noise, f, terms
            entropy, consistency, loss = losses[:, : step + 1]
            so_far = replace(trace, noise=noises[: step + 1], selected_embeddings=features[: step + 1])
            return replace(so_far, entropy=entropy, consistency=consistency, loss=loss)

        for step in range(self.steps):
            yield Progress("Tuning the noise", step, self.steps)
            updated, f, terms, gradients = tnt_step(embeddings, self, encoder.model, tuning_pixels, noise)
            yield record(step, noise, f, terms)
            noise = updated
            gradient_sizes.append(avg_pool2d(gradients.abs().mean(1), _GRADIENT_CELL))
        last = encoder.with_shares(tuning_pixels, noise)
        trace = record(self.steps, noise, last.f, loss_terms(embeddings, last.f, self))
        yield (trace := replace(trace, gradient_sizes=torch.stack(gradient_sizes).mean(0).cpu()))
        return trace, last

    def vote(self, embeddings: Embeddings, f: Tensor) -> tuple[Tensor, Tensor]:
        return vote(embeddings, f, self.voting_views, self.temperature)

    def _with_votes(self, trace: TNTTrace, embeddings: Embeddings) -> TNTTrace:
        noisy, clean = (
            f.to(embeddings.views.device) for f in (trace.final_embeddings, trace.without_noise(embeddings))
        )
        voters, votes = self.vote(embeddings, noisy)
        return replace(trace, voters=voters, votes=votes, control_votes=self.vote(embeddings, clean)[1])

    @property
    def tuning(self) -> Self:
        """The vote's two settings do not change the noise."""
        return self.changed(voting_views=1, temperature=0)

    def revised(self, trace: Trace, embeddings: Embeddings, before: Method) -> Trace | None:
        if before.flat() == self.flat():
            return trace
        if before.tuning != self.tuning or self.voting_views > len(embeddings.kept):
            return None
        return self._with_votes(trace, embeddings) if isinstance(trace, TNTTrace) and trace.finished else trace

    def check_views(self, count: int) -> None:
        if max(self.tuning_views, self.voting_views) > count:
            raise InputError(f"{self.label} cannot tune on or vote with more views than there are ({count}).")

    def passes(self, views: int, classes: int) -> tuple[int, int]:
        return 2 * views + 3 * self.steps * self.tuning_views, 0

    @property
    def note(self) -> str:
        return counted(self.steps, "step")
