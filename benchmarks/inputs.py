"""Photos, class lists and folders of any size, made from what the project ships."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from timm.data import ImageNetInfo

from benchmarks.harness import ROOT
from tta_core import load_image
from tta_core.inputs.classes import spoken
from tta_core.views import ViewSettings, draw_views, render_views

PHOTOS = sorted((ROOT / "assets/photos").iterdir())
PHOTO = ROOT / "assets/photos/china.jpg"


def views_of(photo: Image.Image, count: int = 64, seed: int = 0) -> torch.Tensor:
    return render_views(photo, draw_views(photo.size, ViewSettings(views=count, seed=seed)), 224)


def write_photo(path: Path, size: tuple[int, int]) -> Path:
    """A JPEG with a sensor's grain. Without it, an enlarged photo would be far quicker to decode than a real one."""
    smooth = np.asarray(load_image(PHOTO).resize(size))
    grain = np.random.default_rng(0).integers(-6, 7, (size[1], size[0], 1), dtype=np.int16)
    Image.fromarray((smooth + grain).clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return path


def many_names(count: int) -> list[str]:
    """Evenly spaced through ImageNet-21k's synonyms."""
    descriptions = ImageNetInfo("imagenet-21k").label_descriptions()
    names = list(dict.fromkeys(spoken(name) for each in descriptions for name in each.split(",")))
    return [names[place * len(names) // count] for place in range(count)]


def write_folder(root: Path, count: int, classes: int) -> Path:
    """Photos of ImageNet's usual size, in folders named by number."""
    photos = list(map(load_image, PHOTOS))
    for number in range(count):
        folder = root / str(number % classes)
        folder.mkdir(parents=True, exist_ok=True)
        photos[number % len(photos)].resize((400 + number % 200, 375)).save(folder / f"{number}.jpg")
    return root
