"""A frozen CLIP on one device, in one precision."""

import zlib
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.errors import InputError
from tta_core.inputs.prompt_file import Prompt
from tta_core.model.device import using, views_per_chunk
from tta_core.model.image_tower import can_tune, image_tower
from tta_core.model.lanes import in_lanes
from tta_core.model.loading import load_model
from tta_core.model.text_tower import NO_SOFT_PROMPTS, SoftPrompt, TextTower, start_token
from tta_core.preprocessing import Preprocessing
from tta_core.progress import Progress, finish

ENCODING = "Encoding views"


class Model:
    def __init__(self, name: str, clip: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.name, self.device = name, device
        self.asked_precision = "float32" if dtype == torch.float32 else "auto"
        self.precision = str(dtype if can_tune(clip.visual) else torch.float32).removeprefix("torch.")
        self.text_checksum = _text_checksum(clip)
        self.logit_scale = round(clip.logit_scale.exp().item(), 4)
        preprocess = clip.visual.preprocess_cfg
        self.resolution: int = torch.tensor(preprocess["size"]).min().item()  # type: ignore[assignment]
        self.preprocessing = Preprocessing(
            **{key: preprocess[key] for key in vars(Preprocessing()) if key in preprocess}
        )
        self._mean, self._std = (torch.tensor(preprocess[key], device=device).view(3, 1, 1) for key in ("mean", "std"))
        self.start_token = start_token(clip, tokenizer)
        clip = clip.eval().requires_grad_(False).to(device)
        self._images = image_tower(clip.visual, dtype)
        self._texts = TextTower(clip, tokenizer)

    def encode_images(self, pixels: Tensor) -> Tensor:
        """N × 3 × 224 × 224 in [0, 1] (or bytes) → N × D, unit rows, float32, on the model's device."""
        with using(self.device):
            return finish(self.encoding_images(pixels.detach()))

    def encode_texts(self, prompts: Sequence[str]) -> Tensor:
        """K prompts → K × D, unit rows, float32, on the model's device."""
        with using(self.device):
            return finish(self.encoding_texts(prompts))

    def embed(self, pixels: Tensor, noise: Tensor | None = None) -> Tensor:
        """One batch, as f(clip(x + noise, 0, 1)). The gradient reaches whichever input asks for it."""
        pixels = pixels.to(self.device)
        pixels = pixels / 255 if pixels.dtype == torch.uint8 else pixels.float()
        if noise is not None:
            pixels = (pixels + noise).clamp(0, 1)
        return normalize(self._images((pixels - self._mean) / self._std), dim=-1)

    def encoding_images(
        self, pixels: Tensor, noise: Tensor | None = None, stage: str = ENCODING
    ) -> Generator[Progress, None, Tensor]:
        side = self.resolution
        if pixels.shape[1:] != (3, side, side) or not len(pixels):
            raise InputError(f"Pixels must be N × 3 × {side} × {side}; got {' × '.join(map(str, pixels.shape))}.")
        return (yield from self.encoding_rows(pixels.__getitem__, len(pixels), noise, stage))

    def encoding_rows(
        self,
        pixels: Callable[[slice], Tensor],
        count: int,
        noise: Tensor | None = None,
        stage: str = ENCODING,
        first_look: Callable[[Progress, Tensor], Progress] = lambda progress, first: progress,
    ) -> Generator[Progress, None, Tensor]:
        """Asks for the pixels a chunk at a time. `first_look` can add to the report that follows the first one."""
        size, chunks = views_per_chunk(self.device), []
        starts = range(0, count, size)
        yield Progress(stage, 0, count)
        for chunk in in_lanes(lambda start: self.embed(pixels(slice(start, start + size)), noise), starts, self.device):
            chunks.append(chunk)
            if len(chunks) < len(starts):
                progress = Progress(stage, size * len(chunks), count)
                yield first_look(progress, chunk[0]) if len(chunks) == 1 else progress
        return torch.cat(chunks)

    def encoding_texts(self, prompts: Sequence[str]) -> Generator[Progress, None, Tensor]:
        if isinstance(prompts, str) or not len(prompts):
            raise InputError("Give the prompts as a list of at least one.")
        return (yield from self._texts.encode(prompts))

    def soft_prompt(self, names: Sequence[str], template: str, context: Tensor | None = None) -> SoftPrompt:
        return self._texts.soft_prompt([name.replace("_", " ") for name in names], template, context)

    def check_prompt(self, prompt: Prompt) -> None:
        """Another model's vectors can have the right width, and mean nothing to this one."""
        if self.start_token is None:
            raise InputError(NO_SOFT_PROMPTS)
        if (width := prompt.context.shape[1]) != len(self.start_token):
            raise InputError(f"The prompt's vectors are {width} wide, but this model's are {len(self.start_token)}.")
        if prompt.start_token is not None and torch.cosine_similarity(prompt.start_token, self.start_token, 0) < 0.99:
            raise InputError(
                f"The prompt was trained on {prompt.model or 'another model'}, and does not fit {self.name}. "
                "Choose the model that it was trained on."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """A forked worker has the weights already, so only the name travels."""
        return partial(load_model, self.name, precision=self.asked_precision, device=self.device), ()


def _text_checksum(clip: Any) -> int:
    """Tells two checkpoints apart even when one replaces the other under the same name."""
    checksum = 0
    for name, weights in clip.named_parameters():
        if not name.startswith("visual."):
            checksum = zlib.crc32(weights.detach().contiguous().numpy(), checksum)
    return checksum
