"""The example photos and their stored runs. `python -m tta_core.ui.examples` makes the runs again."""

import json
import sys
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tta_core.figures.live import to_json
from tta_core.inputs.class_lists import load_classes
from tta_core.inputs.classes import IMAGENET
from tta_core.learn.slides import Slide, Sources, slides
from tta_core.methods.built_in import DEFAULT_METHOD
from tta_core.panels.options import DEFAULT_FRAME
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
    stores_noise: bool = True  # a tuned noise is half of a run file, so most are left for the server to make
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

    def compute(self) -> Run:
        """In float32, so that any machine can check the stored run against its own."""
        methods = [MAP_TAB, NOISE_TAB] if self.stores_noise else [MAP_TAB]
        return run_recipe(_CHECKOUT / "photos" / self.photo, self.recipe, methods, precision="float32")


EXAMPLES = {
    name: Example(name, **entry) for name, entry in tomllib.loads((FOLDER / "examples.toml").read_text("utf-8")).items()
}


MEASURED = json.loads((FOLDER / "measured.json").read_text("utf-8"))  # the report of docs/evaluation.md's first table


def how_chosen() -> str:
    row = MEASURED["results"][DEFAULT_METHOD]
    return (
        f"These were picked to make a point. On {MEASURED['images']} ordinary photos, "
        f"MTA fixes {row['fixed']} of CLIP's answers and breaks {row['broke']}."
    )


def story(run: Run, credit: str = "") -> list[Slide]:
    cast = {"stand_in": next(iter(EXAMPLES.values())), "crowded": EXAMPLES["cardoon"], "failure": EXAMPLES["rocket"]}
    credits = {role: example.credit for role, example in cast.items()}
    return slides(run, Sources(**{role: x.run for role, x in cast.items()}, report=MEASURED, credits=credits), credit)


def story_json(run: Run, credit: str = "") -> str:
    return to_json({"slides": list(map(vars, story(run, credit))), "frame": DEFAULT_FRAME})


if __name__ == "__main__":
    for example in [EXAMPLES[name] for name in sys.argv[1:] or EXAMPLES]:
        save_run(example.compute(), example.path)
        print(example.path)
