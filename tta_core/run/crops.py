"""A run's views as pixels. They are cut as the encoder asks for them, and on a CUDA device they are cut there."""

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import torch
from PIL import Image
from torch import Tensor

from tta_core.run.recipe import Recipe
from tta_core.views import View, cut_view, render_view, stack_pixels


@dataclass(frozen=True, eq=False)
class Crops:
    photo: Image.Image
    recipe: Recipe
    views: tuple[View, ...]
    side: int

    def picture(self, index: int) -> Image.Image:
        """Supplied views come after those cut from the photo."""
        if self.views[index].kind == "supplied":
            supplied = Image.open(BytesIO(self.recipe.extras[index - self.recipe.views.views].content))
            return supplied.convert("RGB").resize((self.side, self.side))
        return render_view(self.photo, self.views[index], self.side)

    def quick_picture(self, index: int) -> Image.Image:
        """For the eye: several times faster than `picture`, and one level off in a few pixels."""
        return Image.fromarray(self.cut(self._levels, index)[0].permute(1, 2, 0).numpy())

    def pixels(self, device: torch.device, rows: slice = slice(None)) -> Tensor:
        """views × 3 × side × side, as bytes."""
        indices = range(len(self.views))[rows]
        if device.type != "cuda":
            return stack_pixels(map(self.picture, indices))
        levels = self._levels.to(device).float()
        return torch.cat([self.cut(levels, index) for index in indices])

    def cut(self, levels: Tensor, index: int) -> Tensor:
        """One view, by torch, on the photo's device. The original, AugMix and supplied views still need Pillow."""
        view = self.views[index]
        if view.kind == "crop" and view.augmix_seed is None:
            return cut_view(levels, view, self.side)
        return stack_pixels([self.picture(index)]).to(levels.device)

    @cached_property
    def _levels(self) -> Tensor:
        return stack_pixels([self.photo])
