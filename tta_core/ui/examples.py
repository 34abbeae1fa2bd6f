"""The example photos and their stored runs. `python -m tta_core.ui.examples` makes the runs again."""

import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tta_core.inputs.class_lists import load_classes
from tta_core.inputs.classes import IMAGENET
from tta_core.run.file import SUFFIX, load_run, save_run
from tta_core.run.pipeline import run_recipe
from tta_core.run.recipe import Recipe
from tta_core.run.record import Run
from tta_core.settings import Value
from tta_core.viewpoint import MAP_TAB, NOISE_TAB

PAGE_SETTINGS: dict[str, Value] = {"tnt_steps": 10}  # the paper takes one step, which would draw no curve

_PACKAGE = Path(__file__).parent.parent
_CHECKOUT = _PACKAGE.parent / "assets"
FOLDER = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _CHECKOUT / "examples"


@dataclass(frozen=True)
class Example:
    name: str
    photo: str
    credit: str
    title: str
    caption: str
    classes: list[str] | None = None
    settings: dict[str, Value] = field(default_factory=dict)

    @property
    def recipe(self) -> Recipe:
        return Recipe(classes=load_classes(self.classes or IMAGENET)).changed(PAGE_SETTINGS | self.settings)

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}{SUFFIX}"

    @cached_property
    def run(self) -> Run:
        return load_run(self.path)

    def compute(self, methods: tuple[str, ...] = (MAP_TAB, NOISE_TAB)) -> Run:
        """In float32, so that any machine can check the stored run against its own."""
        return run_recipe(_CHECKOUT / "photos" / self.photo, self.recipe, methods, precision="float32")


EXAMPLES = {
    name: Example(name, **entry) for name, entry in tomllib.loads((FOLDER / "examples.toml").read_text("utf-8")).items()
}

if __name__ == "__main__":
    for example in EXAMPLES.values():
        save_run(example.compute(), example.path)
        print(example.path)
