"""Gives an evaluation its embeddings. The model is loaded only once something is needed that is not stored."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from PIL import Image

from tta_core.corruptions import corrupt
from tta_core.errors import TTAError
from tta_core.evaluation.resuming import refusal
from tta_core.evaluation.store import Encoded, Store
from tta_core.inputs.classes import class_names
from tta_core.inputs.datasets import Dataset
from tta_core.inputs.own_embeddings import LabelledEmbeddings
from tta_core.methods.common import Embeddings, checked_embeddings
from tta_core.model import class_cache
from tta_core.model.device import Device, choose_device, using
from tta_core.progress import OnProgress
from tta_core.run.crops import Crops
from tta_core.run.device_work import Event, Job, TimedTraces
from tta_core.run.pipeline import Engine, load_engine
from tta_core.run.recipe import Recipe
from tta_core.run.reuse import text_key
from tta_core.views import draw_views

if TYPE_CHECKING:
    from tta_core.model.clip import Model

OWN_EMBEDDINGS = {"model": "own embeddings", "precision": "float32", "weights": None}


@dataclass
class Encoders:
    data: Dataset
    store: Store
    keeps: bool
    model: "str | Model"
    helper: str | None
    precision: str
    asked_device: Device
    on_progress: OnProgress
    made_with: dict[str, Any] = field(default_factory=dict)  # the folder's model, which any that is loaded must be
    _classes: dict[object, Embeddings] = field(default_factory=dict)

    @cached_property
    def device(self) -> torch.device:
        return choose_device(self.asked_device) if isinstance(self.model, str) else self.model.device

    @cached_property
    def engine(self) -> Engine:
        precision = self.made_with.get("precision", "auto") if self.precision == "auto" else self.precision
        engine = load_engine(self.model, self.helper, precision, self.device, self.on_progress)
        model = engine.model
        self.settle({"model": model.name, "precision": model.precision, "weights": model.text_checksum})
        return engine

    def settle(self, made_with: dict[str, Any]) -> None:
        """One folder holds one model's results."""
        for name, value in made_with.items():
            if (before := self.made_with.get(name)) not in (value, None):
                which = "with other weights" if name == "weights" else f"of another {name} ({before})"
                raise refusal(self.store.folder, which)
        self.made_with = made_with

    def has_classes(self, recipe: Recipe) -> bool:
        """Whether they need no model."""
        if recipe.prompts_key in self._classes:
            return True
        if isinstance(self.data, LabelledEmbeddings):
            t = self.data.class_embeddings
            found: Embeddings | None = checked_embeddings(t[:1], t, self.data.logit_scale)
        else:
            found = self.store.classes(recipe)
        if found:
            self._hold(recipe, found)
        return found is not None

    def classes(self, recipe: Recipe) -> Embeddings:
        """On the device. Its views are a placeholder."""
        if not self.has_classes(recipe):
            model, blank = self.engine.model, Crops(Image.new("RGB", (1, 1)), recipe, (), 1)
            known = class_cache.recall(model, text_key(recipe))
            embeddings = self._embeddings(recipe, blank, torch.empty(0), known)
            if known is None:
                class_cache.remember(model, text_key(recipe), embeddings.encoded_classes)
            if self.keeps:
                self.store.keep_classes(recipe, embeddings)
            self._hold(recipe, embeddings)
        return self._classes[recipe.prompts_key]

    def _hold(self, recipe: Recipe, embeddings: Embeddings) -> None:
        with using(self.device):
            self._classes[recipe.prompts_key] = embeddings.to(self.device)

    def stored(self, image: str, recipe: Recipe) -> Encoded | None:
        """Its views for the recipe's seed. There may be more or fewer than the recipe asks for."""
        if isinstance(self.data, LabelledEmbeddings):
            views = checked_embeddings(self.data.views(image), self.data.class_embeddings[:1], 1).views
            return Encoded(views, str(self.data.checksum(image)), 0)
        return self.store.views(image, recipe.views)

    def view_count(self, image: str, recipe: Recipe) -> int:
        if isinstance(self.data, LabelledEmbeddings):
            return self.data.view_count
        return self.store.view_count(image, recipe.views)

    def crops(self, photo: Image.Image, recipe: Recipe) -> Crops:
        model, settings = self.engine.model, recipe.views
        photo = corrupt(photo, settings.corruption, settings.severity, settings.seed)
        return Crops(photo, recipe, draw_views(photo.size, settings, 0, model.preprocessing), model.resolution)

    def encoded(self, image: str, photo: Image.Image, checksum: str, recipe: Recipe, held: Encoded | None) -> Encoded:
        """More views only add to the end, so those that are held are not encoded again."""
        classes, start = self.classes(recipe).encoded_classes, time.perf_counter()
        held = held or Encoded(torch.empty(0), checksum, 0)
        crops = self.crops(photo, recipe)
        added = self._embeddings(recipe, replace(crops, views=crops.views[len(held.views) :]), None, classes).views
        encoded = Encoded(torch.cat([held.views, added]), checksum, held.seconds + time.perf_counter() - start)
        if self.keeps:
            self.store.keep_views(image, recipe.views, encoded)
        return encoded

    def tuned(self, photo: Image.Image, recipe: Recipe, name: str, embeddings: Embeddings) -> TimedTraces:
        traces: TimedTraces = {}
        crops = self.crops(photo, recipe)
        for event in self._events(recipe, (name,), crops, embeddings.views, embeddings.encoded_classes):
            if isinstance(event, dict):
                traces |= event
        return traces

    def _embeddings(self, recipe: Recipe, *given: Any) -> Embeddings:
        return next(event for event in self._events(recipe, (), *given) if isinstance(event, Embeddings))

    def _events(self, recipe: Recipe, methods: tuple[str, ...], *given: Any) -> Iterator[Event]:
        """`given` is the crops, and the views' and the classes' embeddings where they are known."""
        engine = self.engine
        job = Job(engine.model, engine.helper, recipe, methods, class_names(recipe.classes), *given)
        for event in engine.work(replace(job, precision=engine.model.precision)):
            if isinstance(event, TTAError):
                raise event
            yield event
