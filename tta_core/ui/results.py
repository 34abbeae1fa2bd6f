"""An evaluation that was named on the command line. The page picks its photos by number, never by path."""

from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.report import label_of, report
from tta_core.evaluation.results import PROMPT, Results
from tta_core.inputs.classes import IMAGENET, Classes
from tta_core.inputs.images import at_working_size, load_image
from tta_core.inputs.limits import FilePath
from tta_core.run.attachments import coop_prompt
from tta_core.run.recipe import SPECS, Recipe

GALLERY_SIZE = 48


class Evaluation:
    def __init__(self, folder: FilePath) -> None:
        self._results = Results.open(folder)
        self.settings = self._results.manifest["settings"]
        self._photos: list[tuple[str, int]] = []  # path and seed
        self.thumbnail = lru_cache(512)(self._thumbnail)
        summary = report(self._results)
        self.page = {"heading": tables.heading(summary), "table": tables.cells(summary), "galleries": self._galleries()}
        if unreadable := len(summary["unreadable"]):
            self.page["heading"] = f"{self.page['heading']} {unreadable} unreadable images are not counted."

    def _galleries(self) -> dict[str, dict[str, list[dict[str, Any]]]]:
        """For each method, the photos that it fixed and broke, the most confident first."""
        names = self._results.manifest["class_names"]
        changed: dict[str, dict[str, dict[str, Any]]] = {}
        for record in self._results.records():
            answers, label = record.get("methods", {}), record["label"]
            for method, answer in answers.items():
                before, after = answers["zero-shot"]["top"][0], answer["top"][0]
                kinds = changed.setdefault(method, {"fixed": {}, "broke": {}})
                if (before == label) != (after == label):
                    entry = -answer["confidence"], record["image"], record["seed"], f"{names[before]} → {names[after]}"
                    kinds["fixed" if after == label else "broke"].setdefault(record["image"], entry)

        def numbered(entry: tuple[float, str, int, str]) -> dict[str, Any]:
            self._photos.append(entry[1:3])
            return {"number": len(self._photos) - 1, "text": entry[3]}

        return {
            label_of(method): {
                kind: list(map(numbered, sorted(found.values())[:GALLERY_SIZE])) for kind, found in kinds.items()
            }
            for method, kinds in changed.items()
            if method != "zero-shot"
        }

    def photo(self, number: int) -> tuple[Image.Image, Recipe, str]:
        """The image, the recipe that gives the same views, and its name."""
        if not 0 <= number < len(self._photos):
            raise InputError("There is no such photo in the results.")
        image, seed = self._photos[number]
        settings = {name: self.settings[name] for name in SPECS.keys() & self.settings} | {"seed": seed, "seeds": 1}
        classes: Classes = IMAGENET if self.settings["classes"] == IMAGENET else tuple(self.settings["classes"])
        coop = coop_prompt(self._results.folder / PROMPT if self.settings["coop"] else None)
        photo = at_working_size(load_image(Path(self._results.manifest["root"]) / image))
        return photo, Recipe.from_flat(settings, classes, coop=coop), Path(image).name

    def _thumbnail(self, number: int) -> bytes:
        packed = BytesIO()
        ImageOps.fit(self.photo(number)[0], (200, 200)).save(packed, "JPEG", quality=85)
        return packed.getvalue()
