"""Prompts in, embeddings out, always in float32.

A causal tower reads the end token, which cannot see the padding after it, so prompts are cut there. No token can see a
later one either, so the opening that all prompts share is run once. A soft prompt is that opening as free vectors.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import takewhile
from typing import Any

import open_clip
import torch
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.errors import InputError
from tta_core.model.lanes import in_lanes
from tta_core.model.transformer import Memory, Transformer, is_plain
from tta_core.progress import Progress

_TOKENS_PER_CHUNK = {"cpu": 768}
_NEGLIGIBLE_GRADIENT = 1e-4  # the classes that together hold less than this share of it are not run backwards
NO_SOFT_PROMPTS = "This model's text tower cannot take a soft prompt, which trained prompts and prompt tuning need."
Tokens = list[int]


def _shared_length(rows: list[Tokens]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


def _is_causal(clip: Any, tokenizer: Any) -> bool:
    return (
        type(clip) is open_clip.CLIP
        and isinstance(tokenizer, open_clip.SimpleTokenizer)
        and clip.attn_mask is not None
        and clip.text_pool_type == "argmax"
        and isinstance(clip.text_projection, Tensor)
        and is_plain(clip.transformer)
    )


def start_token(clip: Any, tokenizer: Any) -> Tensor | None:
    """Its vector, which tells one model's soft prompts from another's. None if the tower takes none."""
    return clip.token_embedding.weight[tokenizer.sot_token_id].detach().clone() if _is_causal(clip, tokenizer) else None


class TextTower:
    def __init__(self, clip: Any, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.device = clip.logit_scale.device
        self.is_causal = _is_causal(clip, tokenizer)
        if self.is_causal:
            self.words, self.positions = clip.token_embedding, clip.positional_embedding
            self.transformer = Transformer(clip.transformer, torch.float32)
            self.last_norm, self.projection = clip.ln_final, clip.text_projection
        else:
            self.encode_padded = clip.encode_text

    def encode(self, prompts: Sequence[str]) -> Generator[Progress, None, Tensor]:
        tokens = [self.tokenize(prompt) for prompt in prompts]
        if not self.is_causal:
            return (yield from self.in_chunks(tokens, self.encode_padded))
        prompt = self._split(tokens, _shared_length([row[:-1] for row in tokens]))
        return (yield from prompt.encode(prompt.context))

    def soft_prompt(self, names: Sequence[str], template: str, context: Tensor | None = None) -> "SoftPrompt":
        """With the template's words before the name as its context, or else CoOp's: context, name, full stop."""
        if not self.is_causal:
            raise InputError(NO_SOFT_PROMPTS)
        if context is not None:
            return SoftPrompt(
                self, context.to(self.device), [self.tokenize(f"{name}.", len(context))[1:] for name in names]
            )
        tokens = [self.tokenize(template.replace("{}", name)) for name in names]
        opening = _shared_length([self.tokenize(template.partition("{}")[0])[:-1], *tokens])
        if opening == 1:
            raise InputError("The prompt has no words before {} to tune.")
        return self._split(tokens, opening)

    def _split(self, tokens: list[Tokens], opening: int) -> "SoftPrompt":
        context = self.words(torch.tensor(tokens[0][1:opening], dtype=torch.long, device=self.device))
        return SoftPrompt(self, context, [row[opening:] for row in tokens])

    def tokenize(self, prompt: str, reserved: int = 0) -> Tokens:
        if not isinstance(self.tokenizer, open_clip.SimpleTokenizer):
            return self.tokenizer([prompt])[0].tolist()
        limit = self.tokenizer.context_length
        # No token is longer than 32 characters, so the cut changes no prompt that fits.
        tokens = self.tokenizer.encode(prompt[: 33 * limit], add_special_tokens=True)
        if len(tokens) + reserved > limit:
            raise InputError(f"“{prompt[:60]}…” is too long for the model, which reads {limit} tokens.")
        if self.is_causal:
            return tokens[: tokens.index(self.tokenizer.eot_token_id) + 1]
        return self.tokenizer([prompt])[0].tolist()

    def chunks(self, tokens: Sequence[Tokens], wanted: Sequence[int]) -> Iterator[tuple[list[int], Tensor]]:
        """Rows of one length at a time, with their indices."""
        by_length: dict[int, list[int]] = {}
        for index in wanted:
            by_length.setdefault(len(tokens[index]), []).append(index)
        for length, indices in by_length.items():
            size = max(1, _TOKENS_PER_CHUNK.get(self.device.type, 16384) // length)
            for start in range(0, len(indices), size):
                chunk = indices[start : start + size]
                yield chunk, torch.tensor([tokens[index] for index in chunk], device=self.device)

    def in_chunks(
        self, tokens: Sequence[Tokens], embed: Callable[[Tensor], Tensor]
    ) -> Generator[Progress, None, Tensor]:
        """Equal prompts are encoded once. Apart, they could round differently, and split a class's votes."""
        first: dict[tuple[int, ...], int] = {}
        twins = [first.setdefault(tuple(row), index) for index, row in enumerate(tokens)]
        places: dict[int, int] = {}
        parts, chunks = [], list(self.chunks(tokens, list(first.values())))
        yield Progress("Encoding class names", 0, len(tokens))
        for indices, part in in_lanes(lambda chunk: (chunk[0], embed(chunk[1])), chunks, self.device):
            parts.append(part)
            places |= {index: place for place, index in enumerate(indices, len(places))}
            yield Progress("Encoding class names", len(places) + len(tokens) - len(first), len(tokens))
        return normalize(torch.cat(parts)[[places[twin] for twin in twins]], dim=-1)


class SoftPrompt:
    """For each class: the start token, the shared context vectors, then the class's own tokens."""

    def __init__(self, tower: TextTower, context: Tensor, endings: list[Tokens]) -> None:
        self.tower, self.context, self.endings = tower, context, endings

    def encode(self, context: Tensor) -> Generator[Progress, None, Tensor]:
        """M × width → classes × D, unit rows."""
        opening = self._opening(context)
        return self.tower.in_chunks(self.endings, lambda chunk: self._embed(opening, chunk))

    def gradient(
        self, context: Tensor, classes: Tensor, loss: Callable[[Tensor], Tensor]
    ) -> Generator[Progress, None, Tensor]:
        """d loss(classes) / d context, where `classes` is `encode(context)`. Memory holds one chunk at a time."""
        with torch.enable_grad():
            variable, classes = context.detach().requires_grad_(), classes.detach().requires_grad_()
            (towards,) = torch.autograd.grad(loss(classes), classes)
            opening = self._opening(variable)
        sizes, order = towards.norm(dim=1).sort()
        wanted = order[sizes.cumsum(0) > _NEGLIGIBLE_GRADIENT * sizes.sum()].tolist()
        held = [memory.detach().requires_grad_() for memory in opening]
        done = 0
        for indices, chunk in self.tower.chunks(self.endings, wanted):
            yield Progress("Tuning the prompt", done, len(wanted))
            with torch.enable_grad():
                normalize(self._embed(held, chunk), dim=-1).backward(towards[indices])
            done += len(indices)
        return torch.autograd.grad(
            opening, variable, [torch.zeros_like(each) if each.grad is None else each.grad for each in held]
        )[0]

    def _opening(self, context: Tensor) -> list[Memory]:
        tower = self.tower
        x = torch.cat([tower.words.weight[tower.tokenizer.sot_token_id][None], context])
        return tower.transformer.remember((x + tower.positions[: len(x)])[None])

    def _embed(self, opening: list[Memory], tokens: Tensor) -> Tensor:
        tower, start = self.tower, opening[0].shape[-2]
        x = tower.words(tokens) + tower.positions[start : start + tokens.shape[1]]
        return tower.last_norm(tower.transformer.last_token(x, opening)) @ tower.projection
