"""A run's views as pixels. They are cut as the encoder asks for them, and on a CUDA device they are cut there."""

from dataclasses import dataclass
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

    def pixels(self, device: torch.device, rows: slice = slice(None)) -> Tensor:
        """views × 3 × side × side, as bytes."""
        indices = range(len(self.views))[rows]
        if device.type == "cuda":
            return self.cut_with_torch(device, indices)
        return stack_pixels(map(self.picture, indices))

    def cut_with_torch(self, device: torch.device, indices: range) -> Tensor:
        """The original, AugMix and supplied views still come from Pillow."""
        photo = stack_pixels([self.photo]).to(device).float()
        return torch.cat(
            [
                cut_view(photo, view, self.side)
                if (view := self.views[index]).kind == "crop" and view.augmix_seed is None
                else stack_pixels([self.picture(index)]).to(device)
                for index in indices
            ]
        )
