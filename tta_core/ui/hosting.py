"""Where the app runs: the models it offers, what does their work, and how much work a visitor may ask for."""

import os
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from tta_core.audience import READER
from tta_core.errors import InputError
from tta_core.inputs.classes import class_names
from tta_core.methods.roster import Roster, flat_names
from tta_core.methods.running import solve
from tta_core.model.device import Device
from tta_core.model.loading import DEFAULT_MODEL, OPENAI_MODELS, BackgroundModel, load_model, unload_model
from tta_core.progress import Progress
from tta_core.run import device_work
from tta_core.run.pipeline import Engine
from tta_core.run.recipe import Recipe
from tta_core.ui import zero_gpu
from tta_core.ui.examples import EXAMPLES

SPACE_LIMITS = {"views": 128, "classes": 2000, "seeds": 3, "classes with the 80 templates": 50}


@dataclass
class Host:
    model: str = DEFAULT_MODEL
    precision: str = "auto"
    device: Device = None
    methods: Roster = field(default_factory=Roster)  # the only ones that a visitor can run
    is_space: bool = field(default_factory=lambda: "SPACE_ID" in os.environ)
    work: device_work.Worker = device_work.work
    shares_one_device: bool = True  # so that visitors must take turns
    _models: dict[str, BackgroundModel] = field(default_factory=dict)

    @property
    def offered(self) -> tuple[str, ...]:
        """The only models that a visitor can name."""
        return tuple(OPENAI_MODELS) if self.model in OPENAI_MODELS else (self.model,)

    @cached_property
    def with_paths(self) -> list[str]:
        """Only solving tells."""
        embeddings = next(iter(EXAMPLES.values())).run.embeddings
        return [method.name for method in self.methods if method.is_quick and solve(method, embeddings).path]

    def check_methods(self) -> list[str]:
        """At the start, so that a mistake in a method reaches whoever can mend it."""
        return self.with_paths if self.methods.added else []

    def offering(self, recipe: Recipe) -> Recipe:
        """A recipe from a file or an example, with this server's methods at the settings that it gives them."""
        methods = self.methods.changed(Roster(recipe.methods.built_in).flat()).joined(recipe.methods.added)
        for stored in recipe.methods.added:
            with suppress(InputError):  # this server's method of that name may have other limits
                values = stored.flat()
                names = flat_names(methods[stored.name])
                methods = methods.changed({flat: values[name] for name, flat in names.items() if name in values})
        return replace(recipe, methods=methods)

    def name_for(self, model: str) -> str:
        """A run from a model that is not on offer goes under the default's name, until it has to be redone."""
        return model if model in self.offered else self.model

    def use_zero_gpu(self) -> None:
        """ZeroGPU takes the weights at launch, so every model loads first. Then only `work` ever gets a GPU."""
        for name in {*self.offered, *filter(None, (method.helper for method in self.methods))}:
            load_model(name, precision=self.precision, device=self.device)
        self.work, self.shares_one_device = zero_gpu.worker(), False

    def loader(self, name: str) -> BackgroundModel:
        return self._models.setdefault(name, BackgroundModel(name, self.precision, self.device))

    def engine(self, name: str, helper: str | None) -> Generator[Progress, None, Engine]:
        if self.shares_one_device:  # ZeroGPU has taken the weights, and cannot be given them again
            self._unload_all_but({self.model, name, helper})
        model = yield from self.loader(name).waiting()
        second = (yield from self.loader(helper).waiting()) if helper else None
        return Engine(model, second, self.work, READER)

    def _unload_all_but(self, kept: set[str | None]) -> None:
        """A job that is using one of the others holds on to it until it ends."""
        for name in set(OPENAI_MODELS) - kept:
            self._models.pop(name, None)
            unload_model(name)

    def check(self, recipe: Recipe, methods: Iterable[str]) -> None:
        if not self.is_space:
            return
        classes = len(class_names(recipe.classes))
        amounts = recipe.view_count, classes, recipe.compare.seeds, classes if recipe.is_ensemble else 0
        asked = [(amount, limit, what) for amount, (what, limit) in zip(amounts, SPACE_LIMITS.items(), strict=True)]
        for method in map(recipe.methods.__getitem__, methods):
            asked += [(getattr(method, name), *limit) for name, limit in method.public_limits.items()]
        for amount, limit, what in asked:
            if amount > limit:
                raise InputError(
                    f"This Space allows at most {limit:,} {what}. For more, run TTA Explorer on your own machine."
                )
