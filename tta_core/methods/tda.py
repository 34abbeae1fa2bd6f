"""TDA: a training-free dynamic adapter (Karmanov et al., CVPR 2024), as in its released code.

It remembers earlier images of a stream. Sure ones add to their guessed class, for an image that looks like them, and
doubtful ones take from each class that they were torn between. The defaults are its authors' for ImageNet.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.methods.base import Method, StreamStep
from tta_core.methods.common import Embeddings, checked_embeddings, marginal_entropy, most_confident, share_of
from tta_core.settings import setting

CONFIDENT_SHARE = 0.1
DOUBTFUL = (0.2, 0.5)  # H / log₂K, with H in nats
LIKELY = 0.03  # a doubtful image speaks against each class that it gave more than this
SWAYERS = 8


class TDA(Method):
    """Remembers earlier images of a stream."""

    shots: int = setting(3, "Shots", "Sure images kept for each class.", limits=(1, 64))
    alpha: float = setting(2.0, "Weight", "Of the sure images.", symbol="α", limits=(0, 100))
    beta: float = setting(5.0, "Sharpness", "How fast a sure image's say falls off.", symbol="β", limits=(0, 100))
    negative_shots: int = setting(2, "Negative shots", "Doubtful images kept for each class.", limits=(1, 64))
    negative_alpha: float = setting(0.117, "Negative weight", "Of the doubtful images.", limits=(0, 100))
    negative_beta: float = setting(1.0, "Negative sharpness", "Likewise for a doubtful image.", limits=(0, 100))

    def stream(self, images: Iterator[Embeddings]) -> Iterator[StreamStep]:
        positive = Cache(self.shots, self.alpha, self.beta)
        negative = Cache(self.negative_shots, -self.negative_alpha, self.negative_beta)
        for place, image in enumerate(images):
            logits = image.logits(image.views)
            chosen = most_confident(logits, share_of(len(logits), CONFIDENT_SHARE))
            f, z, p = image.views[chosen].mean(0), logits[chosen].mean(0), logits[chosen].softmax(1).mean(0)
            entropy, guess = marginal_entropy(logits[chosen]).item(), int(z.argmax())

            positive.offer(place, f, guess, entropy, [guess])
            if DOUBTFUL[0] * math.log2(len(z)) < entropy < DOUBTFUL[1] * math.log2(len(z)):
                negative.offer(place, f, guess, entropy, ((p > LIKELY) & (p < 1)).nonzero()[:, 0].tolist())
            says = [(cache, cache.say(f)) for cache in (positive, negative) if cache.places]
            yield _step(z + sum(cache.logits(say, len(z)) for cache, say in says), z, says)


class Cache:
    """For each guessed class, the images of lowest entropy. Each has a slot, and speaks of a few classes."""

    MOST_CLASSES = math.ceil(1 / LIKELY)

    def __init__(self, shots: int, alpha: float, beta: float) -> None:
        self.shots, self.alpha, self.beta = shots, alpha, beta
        self.slots: dict[int, list[int]] = defaultdict(list)  # guess → its slots
        self.places: list[int] = []  # of each slot's image in the stream
        self.entropies: list[float] = []
        self.embeddings = torch.empty(0)  # slots × D
        self.classes = torch.empty(0, dtype=torch.long)  # slots × MOST_CLASSES, padded with −1

    def offer(self, place: int, f: Tensor, guess: int, entropy: float, classes: list[int]) -> None:
        row = torch.tensor(classes + [-1] * (self.MOST_CLASSES - len(classes)))
        if len(slots := self.slots[guess]) < self.shots:
            slots.append(len(self.places))
            self.places.append(place)
            self.entropies.append(entropy)
            self.embeddings, self.classes = torch.cat([self.embeddings, f[None]]), torch.cat([self.classes, row[None]])
            return
        worst = max(slots, key=lambda slot: (self.entropies[slot], self.places[slot]))
        if entropy < self.entropies[worst]:
            self.places[worst], self.entropies[worst] = place, entropy
            self.embeddings[worst], self.classes[worst] = f, row

    def say(self, f: Tensor) -> Tensor:
        """α exp(−β (1 − f·g)), for each cached g."""
        return self.alpha * torch.exp(-self.beta * (1 - self.embeddings @ f))

    def logits(self, say: Tensor, count: int) -> Tensor:
        slots, columns = (self.classes >= 0).nonzero(as_tuple=True)
        return torch.zeros(count).index_add(0, self.classes[slots, columns], say[slots])


def _step(logits: Tensor, own: Tensor, says: list[tuple[Cache, Tensor]]) -> StreamStep:
    """With the images that did most for or against the answer's lead over the best other class by its own logits."""
    answer = logits.argmax()
    rival = own.index_fill(0, answer, -math.inf).argmax()
    sway: dict[int, float] = defaultdict(float)
    for cache, say in says:
        leads = say * ((cache.classes == answer).sum(1) - (cache.classes == rival).sum(1))
        for slot in leads.nonzero()[:, 0].tolist():
            sway[cache.places[slot]] += leads[slot].item()
    most = sorted(sway, key=lambda place: -abs(sway[place]))[:SWAYERS]
    return StreamStep(logits=logits, sway={place: sway[place] for place in most}, against=int(rival))


@checked
def solve_tda(
    view_embeddings: Tensor | ArrayLike, class_embeddings: Tensor | ArrayLike, logit_scale: float = 100.0
) -> Tensor:
    """images × N × D, in the stream's order → images × K logits, on the CPU."""
    views = torch.as_tensor(view_embeddings)
    if views.ndim != 3 or not len(views):
        raise InputError(f"A stream's embeddings must be images × N × D; got {tuple(views.shape)}.")
    images = (checked_embeddings(each, class_embeddings, logit_scale).to("cpu") for each in views)
    return torch.stack([torch.as_tensor(step.logits) for step in TDA().stream(images)])
