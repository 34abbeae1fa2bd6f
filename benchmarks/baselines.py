"""What the engine is measured against: float32 open_clip as the papers' authors run it, and OpenVINO."""

import os
import warnings
from collections.abc import Callable, Sequence

import open_clip
import torch
from torch import Tensor
from torch.nn.functional import normalize

from tta_core.methods.common import Embeddings, marginal_entropy, most_confident
from tta_core.methods.tnt import loss_terms
from tta_core.methods.tnt_settings import TNTSettings


class Plain:
    """Pixels are from 0 to 1, and already on the device."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.clip = open_clip.create_model(f"{name}-quickgelu", "openai", device=device).eval().requires_grad_(False)
        self.device = device
        statistics = open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD
        self.mean, self.std = torch.tensor(statistics, device=device).view(2, 3, 1, 1)

    def encode_images(self, pixels: Tensor) -> Tensor:
        """All views in one batch."""
        return self.clip.encode_image((pixels - self.mean) / self.std, normalize=True)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        """Every prompt padded to 77 tokens."""
        tokens = open_clip.tokenize(list(texts)).to(self.device)
        return torch.cat([self.clip.encode_text(batch, normalize=True) for batch in tokens.split(100)])

    def tnt_step(self, embeddings: Embeddings, pixels: Tensor, noise: Tensor, selected: Tensor) -> None:
        """Back through all the views."""
        variable = noise.clone().requires_grad_()
        f = self.encode_images((pixels + variable).clamp(0, 1))
        loss_terms(embeddings, f[selected], TNTSettings())[-1].backward()

    def tpt(self, embeddings: Embeddings, texts: Sequence[str]) -> None:
        """All 77 positions of every prompt, forward and back, then forward again.

        One batch would need some 50 GB, so it runs in chunks, from the loss's gradient that is handed to it free.
        """
        clip, tokens = self.clip, open_clip.tokenize(list(texts)).to(self.device)
        context = clip.token_embedding(tokens[0, 1:5]).requires_grad_()
        f, classes = embeddings.views, embeddings.classes.clone().requires_grad_()
        selected = most_confident(embeddings.logits(f), 6)
        (towards,) = torch.autograd.grad(marginal_entropy(100 * f[selected] @ classes.T), classes)

        def encode(rows: Tensor) -> Tensor:
            x = clip.token_embedding(rows)
            x = torch.cat([x[:, :1], context.expand(len(rows), -1, -1), x[:, 5:]], 1) + clip.positional_embedding
            x = clip.ln_final(clip.transformer(x, attn_mask=clip.attn_mask))
            return normalize(x[torch.arange(len(rows)), rows.argmax(1)] @ clip.text_projection)

        for rows, gradient in zip(tokens.split(25), towards.split(25), strict=True):
            encode(rows).backward(gradient)
        torch.optim.AdamW([context], lr=5e-3).step()
        with torch.no_grad():
            for rows in tokens.split(25):
                encode(rows)

    def with_openvino(self, precision: str) -> Callable[[Tensor], Tensor]:
        """`encode_images` in "bf16" or "f32". A stream a core, two views at a time, was its fastest setting."""
        os.environ["CI"] = "true"  # the only switch for OpenVINO's telemetry that writes no file
        import openvino

        with warnings.catch_warnings(action="ignore"):
            graph = openvino.convert_model(torch.export.export(self.clip.visual, (torch.zeros(2, 3, 224, 224),)))
        graph.reshape([2, 3, 224, 224])
        options = {"INFERENCE_PRECISION_HINT": precision, "PERFORMANCE_HINT": "THROUGHPUT"}
        queue = openvino.AsyncInferQueue(openvino.Core().compile_model(graph, "CPU", options))
        done: dict[int, Tensor] = {}
        queue.set_callback(lambda request, place: done.update({place: torch.tensor(request.get_output_tensor().data)}))

        def encode(pixels: Tensor) -> Tensor:
            pairs = ((pixels - self.mean) / self.std).contiguous().split(2)
            for place, pair in enumerate(pairs):
                queue.start_async(pair.numpy(), place)
            queue.wait_all()
            return normalize(torch.cat([done[place] for place in range(len(pairs))]))

        return encode
