"""What a method that tunes is given, beside the embeddings."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from tta_core.audience import NOBODY, Audience
from tta_core.inputs.classes import prompts
from tta_core.progress import Progress

if TYPE_CHECKING:
    from tta_core.model.clip import Model
    from tta_core.model.text_tower import SoftPrompt

DEFAULT_TEMPLATE = "a photo of a {}."


class Encoded(NamedTuple):
    f: Tensor  # n × D
    shares: Tensor | None  # n × rows × columns × D: what each patch adds directly to its view's embedding


@dataclass(frozen=True)
class Encoder:
    model: "Model"
    pixels: Tensor  # N × 3 × H × W, as bytes
    seed: int = 0
    class_names: Sequence[str] = ()
    template: str = DEFAULT_TEMPLATE
    context: Tensor | None = None  # a trained prompt's vectors
    helper: "Model | None" = None
    audience: Audience = NOBODY
    is_finer: bool = False  # than the embeddings, as when those are in int8

    @property
    def device(self) -> torch.device:
        return self.model.device

    @property
    def token_width(self) -> int:
        return self.model.token_width

    @property
    def prompts(self) -> Sequence[str]:
        return prompts(self.class_names, self.template)

    def views(self, indices: Tensor | Sequence[int]) -> Tensor:
        """Those views' pixels, from 0 to 1, on the device."""
        return self.pixels[torch.as_tensor(indices).cpu()].to(self.device) / 255

    def embed(self, pixels: Tensor, *, noise: Tensor | None = None, tokens: Tensor | None = None) -> Tensor:
        """Unit embeddings. A gradient reaches whichever of the three asks for it."""
        return self.model.embed(pixels, noise, tokens)

    def with_shares(self, pixels: Tensor, noise: Tensor | None = None) -> Encoded:
        """As `embed`, with no gradient. There are shares if the model gives them and anyone will see them."""
        if not (self.audience.sees_evidence and self.model.gives_evidence):
            return Encoded(self.embed(pixels, noise=noise), None)
        chunks = self.model.in_chunks(lambda rows: self.model.embed_with_shares(pixels[rows], noise), len(pixels))
        f, shares = map(torch.cat, zip(*chunks, strict=True))
        return Encoded(f, shares.float())

    def embedding_all(
        self, noise: Tensor | None, stage: str, among: Tensor | None = None
    ) -> Generator[Progress, None, Tensor]:
        """Every view, or those `among`, with the noise and no gradient. It reports as it goes, so use `yield from`."""
        return self.model.encoding_images(self.pixels if among is None else self.pixels[among], noise, stage)

    def soft_prompt(self) -> "SoftPrompt":
        return self.model.soft_prompt(self.class_names, self.template, self.context)
