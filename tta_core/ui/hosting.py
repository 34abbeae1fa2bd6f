"""Where the app runs: the models it offers, what does their work, and how much work a visitor may ask for."""

import os
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field

from tta_core.errors import InputError
from tta_core.inputs.classes import class_names
from tta_core.model.device import Device
from tta_core.model.loading import DEFAULT_MODEL, OPENAI_MODELS, BackgroundModel, load_model, unload_model
from tta_core.progress import Progress
from tta_core.run import device_work
from tta_core.run.pipeline import Engine, helper_name
from tta_core.run.recipe import Recipe
from tta_core.ui import zero_gpu

SPACE_LIMITS = {
    "views": 128,
    "classes": 2000,
    "TNT steps": 20,
    "tuning views": 8,
    "seeds": 3,
    "classes with the 80 templates": 50,
}


@dataclass
class Host:
    model: str = DEFAULT_MODEL
    precision: str = "auto"
    device: Device = None
    is_space: bool = field(default_factory=lambda: "SPACE_ID" in os.environ)
    work: device_work.Worker = device_work.work
    shares_one_device: bool = True  # so that visitors must take turns
    _models: dict[str, BackgroundModel] = field(default_factory=dict)

    @property
    def offered(self) -> tuple[str, ...]:
        """The only models that a visitor can name."""
        return tuple(OPENAI_MODELS) if self.model in OPENAI_MODELS else (self.model,)

    def name_for(self, model: str) -> str:
        """A run from a model that is not on offer goes under the default's name, until it has to be redone."""
        return model if model in self.offered else self.model

    def use_zero_gpu(self) -> None:
        """ZeroGPU takes the weights at launch, so every model loads first. Then only `work` ever gets a GPU."""
        for name in {*self.offered, *filter(None, [helper_name(["rlcf"])])}:
            load_model(name, precision=self.precision, device=self.device)
        self.work, self.shares_one_device = zero_gpu.worker(), False

    def loader(self, name: str) -> BackgroundModel:
        return self._models.setdefault(name, BackgroundModel(name, self.precision, self.device))

    def engine(self, name: str, methods: Iterable[str]) -> Generator[Progress, None, Engine]:
        helper = helper_name(methods)
        if self.shares_one_device:  # ZeroGPU has taken the weights, and cannot be given them again
            self._unload_all_but({self.model, name, helper})
        model = yield from self.loader(name).waiting()
        return Engine(model, (yield from self.loader(helper).waiting()) if helper else None, self.work)

    def _unload_all_but(self, kept: set[str | None]) -> None:
        """A job that is using one of the others holds on to it until it ends."""
        for name in set(OPENAI_MODELS) - kept:
            self._models.pop(name, None)
            unload_model(name)

    def check(self, recipe: Recipe, methods: Iterable[str]) -> None:
        if not self.is_space:
            return
        classes, tunes = len(class_names(recipe.classes)), "tnt" in methods
        asked = [
            recipe.view_count,
            classes,
            tunes * recipe.tnt.steps,
            tunes * recipe.tnt.tuning_views,
            recipe.compare.seeds,
            recipe.is_ensemble * classes,
        ]
        for (what, limit), amount in zip(SPACE_LIMITS.items(), asked, strict=True):
            if amount > limit:
                raise InputError(
                    f"This Space allows at most {limit:,} {what}. For more, run TTA Explorer on your own machine."
                )
