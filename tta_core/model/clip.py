"""A frozen CLIP on one device, in one precision."""

import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.inputs.prompt_file import Prompt
from tta_core.model.device import using, views_per_chunk
from tta_core.model.gradients import embed_in_lanes
from tta_core.model.image_tower import FastViT, image_tower, is_plain_vit
from tta_core.model.lanes import in_lanes
from tta_core.model.text_tower import NO_SOFT_PROMPTS, SoftPrompt, TextTower, start_token
from tta_core.preprocessing import Preprocessing
from tta_core.progress import Progress, finish


class Model:
    def __init__(self, name: str, clip: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.name, self.device = name, device
        self.loaded_as = str(dtype).removeprefix("torch.")
        self.asked_precision = "float32" if dtype == torch.float32 else "auto"
        self.precision = self.loaded_as if is_plain_vit(clip.visual) else "float32"
        # The original, a noise and a gradient need more than int8.
        self.fine_precision = "float32" if self.precision == "int8" else self.precision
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
        self._images = self._crops = image_tower(clip.visual, getattr(torch, self.fine_precision))
        if self.precision == "int8" and isinstance(self._images, FastViT):
            self._crops = self._images.in_int8()
        self._texts = TextTower(clip, tokenizer)

    @checked
    def encode_images(self, pixels: Tensor) -> Tensor:
        """N × 3 × 224 × 224 in [0, 1] (or bytes) → N × D, unit rows, float32, on the model's device.

        The first is taken for the original, which int8 leaves exact.
        """
        self._check_pixels(pixels)

        def embed(rows: slice) -> Tensor:
            return self.embed_views(pixels[rows].detach(), has_original=not rows.start)[0]

        with using(self.device):
            return torch.cat(list(self.in_chunks(embed, len(pixels))))

    @checked
    def encode_texts(self, prompts: Sequence[str]) -> Tensor:
        """K prompts → K × D, unit rows, float32, on the model's device."""
        with using(self.device):
            return finish(self.encoding_texts(prompts))

    @property
    def token_width(self) -> int:
        return self._images.token_width

    def embed(self, pixels: Tensor, noise: Tensor | None = None, tokens: Tensor | None = None) -> Tensor:
        """f(clip(x + noise, 0, 1)), with `tokens` beside the patches. A gradient reaches any input that asks for it."""
        self._check_pixels(pixels)
        if noise is not None and noise.ndim == 4:  # one for each view, and so split with them
            pixels, noise = self.levels(pixels, noise), None
        if tokens is not None and tokens.shape[1:] != (self.token_width,):
            raise ValueError(f"tokens must be M × {self.token_width}, not {' × '.join(map(str, tokens.shape))}")
        return embed_in_lanes(self.embed_batch, self.device, pixels, noise, tokens)

    def levels(self, pixels: Tensor, noise: Tensor | None) -> Tensor:
        pixels = pixels.to(self.device)
        pixels = pixels / 255 if pixels.dtype == torch.uint8 else pixels.float()
        return pixels if noise is None else (pixels + noise).clamp(0, 1)

    def embed_views(self, pixels: Tensor, *, has_original: bool, explains: bool = False) -> tuple[Tensor, ...]:
        """A few views' embeddings, and their patches' shares if it `explains`. Only this uses int8."""

        def embed(part: Tensor, *, is_crop: bool) -> tuple[Tensor, ...]:
            if explains and self.gives_evidence:
                return self.embed_with_shares(part, is_crop=is_crop)
            return (self.embed_batch(part, is_crop=is_crop),)

        if not has_original or self._crops is self._images or len(pixels) == 1:
            return embed(pixels, is_crop=not has_original)
        return tuple(
            map(torch.cat, zip(embed(pixels[:1], is_crop=False), embed(pixels[1:], is_crop=True), strict=True))
        )

    def embed_batch(
        self, pixels: Tensor, noise: Tensor | None = None, tokens: Tensor | None = None, *, is_crop: bool = False
    ) -> Tensor:
        tower = self._crops if is_crop else self._images
        return normalize(tower((self.levels(pixels, noise) - self._mean) / self._std, tokens), dim=-1)

    @property
    def gives_evidence(self) -> bool:
        return isinstance(self._images, FastViT)

    def embed_with_shares(
        self, pixels: Tensor, noise: Tensor | None = None, *, is_crop: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Also each patch's direct share of its unit embedding, in float16."""
        tower = self._crops if is_crop else self._images
        assert isinstance(tower, FastViT)
        outputs, shares = tower.with_shares((self.levels(pixels, noise) - self._mean) / self._std)
        return normalize(outputs, dim=-1), shares.div_(outputs.norm(dim=1)[:, None, None, None]).half()

    def _check_pixels(self, pixels: Tensor) -> None:
        side = self.resolution
        if pixels.shape[1:] != (3, side, side) or not len(pixels):
            raise InputError(f"Pixels must be N × 3 × {side} × {side}; got {' × '.join(map(str, pixels.shape))}.")

    def encoding_images(self, pixels: Tensor, noise: Tensor | None, stage: str) -> Generator[Progress, None, Tensor]:
        self._check_pixels(pixels)
        chunks, fixed = [], None if noise is None else noise.detach()
        yield Progress(stage, 0, len(pixels))
        for chunk in self.in_chunks(lambda rows: self.embed_batch(pixels[rows], fixed), len(pixels)):
            chunks.append(chunk)
            if (done := sum(map(len, chunks))) < len(pixels):
                yield Progress(stage, done, len(pixels))
        return torch.cat(chunks)

    def in_chunks[Result](self, work: Callable[[slice], Result], count: int, first: int = 0) -> Iterator[Result]:
        """Calls `work` on a few of the rows at a time, and yields its results in order."""
        size = views_per_chunk(self.device)
        return in_lanes(work, [slice(start, start + size) for start in range(first, count, size)], self.device)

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


def _text_checksum(clip: Any) -> int:
    """Tells two checkpoints apart even when one replaces the other under the same name."""
    checksum = 0
    for name, weights in clip.named_parameters():
        if not name.startswith("visual."):
            checksum = zlib.crc32(weights.detach().contiguous().numpy(), checksum)
    return checksum
