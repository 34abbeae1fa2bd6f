"""The files that can be part of a recipe: a CoOp prompt, and extra images as views."""

from collections.abc import Iterable

from PIL import Image, ImageOps
from torch import Tensor

from tta_core.inputs.images import load_image, png_of
from tta_core.inputs.limits import FilePath
from tta_core.inputs.prompt_file import Prompt, decode_prompt, load_prompt, pack_prompt
from tta_core.run.recipe import Attachment, PromptSettings, Recipe
from tta_core.words import counted

EXTRA_SIDE = 448


def extra_view(image: Image.Image) -> Attachment:
    """Its central square, as for the original."""
    side = min(EXTRA_SIDE, *image.size)
    return Attachment(png_of(ImageOps.fit(image, (side, side))))


def extra_views(sources: Iterable[FilePath | Image.Image]) -> tuple[Attachment, ...]:
    return tuple(extra_view(load_image(source)) for source in sources)


def coop_prompt(path: FilePath | None) -> Attachment | None:
    return None if path is None else Attachment(pack_prompt(load_prompt(path)))


def prompt_of(recipe: Recipe) -> Prompt | None:
    return decode_prompt(recipe.coop.content, "The prompt") if recipe.coop else None


def context_of(recipe: Recipe) -> Tensor | None:
    return prompt.context if (prompt := prompt_of(recipe)) else None


def unusual_inputs(recipe: Recipe) -> list[str]:
    """What made a result, beyond the photo's crops and the usual prompt. Whatever shows a result says this."""
    inputs = []
    if (context := context_of(recipe)) is not None:
        inputs.append(f"a trained prompt of {len(context)} vectors")
    elif recipe.is_ensemble:
        inputs.append("the 80 templates")
    elif recipe.prompt != PromptSettings():
        inputs.append(f"the prompt “{recipe.prompt.template[:80]}”")
    if count := len(recipe.extras):
        inputs.append(counted(count, "extra image"))
    return inputs + recipe.edits.in_words()
