"""TPT beside the plain way, and the cached 80-template vote, with 1,000 classes: `python -m benchmarks.prompts`."""

import os
import time

import open_clip
import torch
from torch.nn.functional import normalize

from benchmarks.engine import report, seconds
from benchmarks.harness import ROOT, memory
from tta_core import MTASettings, Run, explore
from tta_core.inputs.classes import prompts
from tta_core.methods.common import marginal_entropy, most_confident
from tta_core.methods.mta import mta
from tta_core.model import class_cache
from tta_core.model.loading import load_model
from tta_core.run.pipeline import text_key

PHOTO = ROOT / "assets/photos/china.jpg"


def plain_tpt(run: Run) -> float:
    """All 77 positions of every prompt, forward and back, then forward again.

    In one batch that would need some 50 GB, so it runs in chunks, from the loss's gradient that is handed to it free.
    """
    clip = open_clip.create_model("ViT-B-16-quickgelu", "openai").eval().requires_grad_(False)
    tokens = open_clip.tokenize(list(prompts(run.class_names, run.recipe.prompt.template)))
    context = clip.token_embedding(tokens[0, 1:5]).requires_grad_()
    f, classes = run.embeddings.views, run.embeddings.classes.clone().requires_grad_()
    selected = most_confident(run.embeddings.logits(f), 6)
    (towards,) = torch.autograd.grad(marginal_entropy(100 * f[selected] @ classes.T), classes)

    def encode(rows: torch.Tensor) -> torch.Tensor:
        x = clip.token_embedding(rows)
        x = torch.cat([x[:, :1], context.expand(len(rows), -1, -1), x[:, 5:]], 1) + clip.positional_embedding
        x = clip.ln_final(clip.transformer(x, attn_mask=clip.attn_mask))
        return normalize(x[torch.arange(len(rows)), rows.argmax(1)] @ clip.text_projection)

    start = time.perf_counter()
    for rows, gradient in zip(tokens.split(25), towards.split(25), strict=True):
        encode(rows).backward(gradient)
    torch.optim.AdamW([context], lr=5e-3).step()
    with torch.no_grad():
        for rows in tokens.split(25):
            encode(rows)
    return time.perf_counter() - start


def main() -> None:
    run = explore(PHOTO, methods=["tpt"])
    print(f"Peak memory with TPT: {memory(os.getpid(), 'VmHWM'):.0f} MB")
    report("TPT, after the views are encoded", plain_tpt(run), run.seconds["tpt"])

    start = time.perf_counter()
    run = explore(PHOTO, ensemble=True)
    print(f"A run with the 80 templates, encoding them unless they are cached: {time.perf_counter() - start:.1f} s")
    recall = seconds(lambda: class_cache.recall(load_model(), text_key(run.recipe)), 3)
    vote = seconds(lambda: mta(run.embeddings, MTASettings()), 3)
    print(f"The 80-template vote: {vote:.2f} s, and {recall:.2f} s to read the cache")


if __name__ == "__main__":
    main()
