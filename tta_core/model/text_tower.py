"""Prompts in, embeddings out, always in float32: they are computed once and then cached."""

from collections.abc import Generator, Sequence
from typing import Any

import open_clip
import torch
from torch import Tensor

from tta_core.errors import InputError
from tta_core.model.transformer import Transformer, is_plain
from tta_core.progress import Progress

_PROMPTS_PER_CHUNK = 128


class TextTower:
    """A causal tower reads the end token, which cannot see the padding after it. So prompts are cut there."""

    def __init__(self, clip: Any, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.device = clip.logit_scale.device
        self.cuts_prompts = (
            type(clip) is open_clip.CLIP
            and isinstance(tokenizer, open_clip.SimpleTokenizer)
            and clip.attn_mask is not None
            and clip.text_pool_type == "argmax"
            and isinstance(clip.text_projection, Tensor)
            and is_plain(clip.transformer)
        )
        if self.cuts_prompts:
            self.words, self.positions = clip.token_embedding, clip.positional_embedding
            self.transformer = Transformer(clip.transformer, torch.float32, causal=True)
            self.last_norm, self.projection = clip.ln_final, clip.text_projection
        else:
            self.encode_padded = clip.encode_text

    def encode(self, prompts: Sequence[str]) -> Generator[Progress, None, Tensor]:
        tokens = [self._tokenize(prompt) for prompt in prompts]
        by_length: dict[int, list[int]] = {}
        for index, row in enumerate(tokens):
            by_length.setdefault(len(row), []).append(index)
        order: list[int] = []
        chunks = []
        for indices in by_length.values():
            for start in range(0, len(indices), _PROMPTS_PER_CHUNK):
                yield Progress("Encoding class names", len(order), len(prompts))
                chunk = indices[start : start + _PROMPTS_PER_CHUNK]
                chunks.append(self._embed(torch.tensor([tokens[index] for index in chunk], device=self.device)))
                order += chunk
        return torch.cat(chunks)[torch.tensor(order).argsort()]

    def _tokenize(self, prompt: str) -> list[int]:
        if not isinstance(self.tokenizer, open_clip.SimpleTokenizer):
            return self.tokenizer([prompt])[0].tolist()
        limit = self.tokenizer.context_length
        # No token is longer than 32 characters, so the cut changes no prompt that fits.
        tokens = self.tokenizer.encode(prompt[: 33 * limit], add_special_tokens=True)
        if len(tokens) > limit:
            raise InputError(f"“{prompt[:60]}…” is too long for the model, which reads {limit} tokens.")
        if self.cuts_prompts:
            return tokens[: tokens.index(self.tokenizer.eot_token_id) + 1]
        return self.tokenizer([prompt])[0].tolist()

    def _embed(self, tokens: Tensor) -> Tensor:
        if not self.cuts_prompts:
            return self.encode_padded(tokens)
        x = self.words(tokens) + self.positions[: tokens.shape[1]]
        return self.last_norm(self.transformer(x)) @ self.projection
