"""Where in a photo the evidence for one class against another lies. docs/methods.md has the definition.

It follows Gandelsman, Efros and Steinhardt (ICLR 2024): a ViT's class token is a sum over layers and patches.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tta_core.views import View

_SAME_CLASS = 1 - 1e-5  # the cosine of one prompt's embeddings on two machines


@dataclass(frozen=True, eq=False)
class Evidence:
    """What each patch of each view adds directly to that view's embedding."""

    shares: Tensor  # N × rows × columns × D in float16; or × L, as products with the `kept` classes
    kept: Tensor | None = None  # L × D

    def has(self, class_embedding: Tensor) -> bool:
        return self.kept is None or bool((self.kept @ class_embedding).max() > _SAME_CLASS)

    def margins(self, first: Tensor, second: Tensor) -> Tensor:
        """N × rows × columns: what each patch adds to its view's cosine with the first class, less the second."""
        if self.kept is None:
            return self._products((first - second)[None])[..., 0]
        one, other = (self.shares[..., int((self.kept @ each).argmax())].float() for each in (first, second))
        return one - other

    def keeping(self, classes: Tensor) -> "Evidence":
        """For those classes alone, which takes a thirtieth of the room."""
        return self if self.kept is not None else Evidence(self._products(classes).half(), classes)

    def of(self, views: Sequence[int]) -> "Evidence":
        return Evidence(self.shares[list(views)], self.kept)

    def extended(self, more: "Evidence") -> "Evidence":
        """With further views at the end."""
        added = more if self.kept is None else more.keeping(self.kept)
        return Evidence(torch.cat([self.shares, added.shares]), self.kept)

    def _products(self, directions: Tensor) -> Tensor:
        return torch.stack([view.float() @ directions.T for view in self.shares])  # a view at a time stays in cache


class Canvas:
    """Lays each view's grid of patches back in its box on the photo, unmirrored, and keeps its total."""

    def __init__(self, views: Sequence[View], size: tuple[int, int], grid: int, cells: tuple[int, int]) -> None:
        boxes = torch.tensor([seen_box(view, size) for view in views])
        self._across, self._down = (
            _spread(boxes[:, axis] / size[axis], boxes[:, axis + 2] / size[axis], grid, cells[axis]) for axis in (0, 1)
        )
        flipped = torch.tensor([view.flip for view in views])
        self._across[flipped] = self._across[flipped].flip(-1)
        self._down[torch.tensor([view.kind == "supplied" for view in views])] = 0  # they have no place on the photo

    def paint(self, weights: Tensor, patches: Tensor) -> Tensor:
        """Σ_p weight_p × view p's patches. With steps × N weights, one picture for each step."""
        by_row = patches @ self._across.mT  # N × rows × width
        if weights.ndim == 1:
            return (weights[:, None, None] * self._down).transpose(0, 1).flatten(1) @ by_row.flatten(0, 1)
        return torch.tensordot(weights, self._down @ by_row, 1)


def seen_box(view: View, size: tuple[int, int]) -> tuple[float, float, float, float]:
    """The view's square on the photo. Where a model pads the original, it reaches past the edges."""
    if view.preprocessing and view.preprocessing.resize_mode == "longest":
        side = max(size)
        return (size[0] - side) / 2, (size[1] - side) / 2, side, side
    return float(view.left), view.top, view.width, view.height


def _spread(starts: Tensor, lengths: Tensor, patches: int, cells: int) -> Tensor:
    """views × cells × patches: the part of each patch that falls in each cell, by linear interpolation."""
    edges = ((torch.linspace(0, 1, cells + 1) - starts[:, None]) / lengths[:, None]).clamp(0, 1) * patches

    def tent_below(x: Tensor) -> Tensor:
        x = x.clamp(-1, 1)
        return 0.5 + x - x * x.abs() / 2

    centres, x = torch.arange(patches) + 0.5, edges[..., None]
    # An outer patch's tent is folded back at the box's edge, so that none of it is lost.
    below = tent_below(x - centres) + tent_below(x + centres) + tent_below(x + centres - 2 * patches)
    return below.diff(dim=1)
