"""An evaluation that was named on the command line. The page picks its photos by number, never by path."""

from collections import Counter, defaultdict
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.report import label_of, report
from tta_core.evaluation.results import CONTROL, PROMPT, Results
from tta_core.inputs.classes import IMAGENET, Classes
from tta_core.inputs.images import at_working_size, load_image
from tta_core.inputs.limits import FilePath
from tta_core.methods import METHODS
from tta_core.run.attachments import coop_prompt
from tta_core.run.recipe import SPECS, Recipe

GALLERY_SIZE = 48


def _where_shown(method: str) -> dict[str, Any]:
    """The tab that has the method's answer, and the costly methods that it must run."""
    tab = {"mta": "mta", "tnt": "tnt", CONTROL: "tnt"}.get(method, "compare")
    return {"tab": tab, "methods": [method] if tab == "compare" and METHODS[method].tune else []}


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

    def _galleries(self) -> dict[str, dict[str, Any]]:
        """For each method, the photos that it fixed and broke as the table counts them, the most confident first."""
        names = self._results.manifest["class_names"]
        gains: dict[str, Counter[str]] = defaultdict(Counter)  # method → image → seeds gained, less seeds lost
        seeds: Counter[str] = Counter()
        instances: dict[tuple[str, str, int], tuple[float, str, int, str]] = {}
        for record in self._results.records():
            answers, label, image = record.get("methods", {}), record["label"], record["image"]
            seeds[image] += bool(answers)
            for method, answer in answers.items():
                before, after = answers["zero-shot"]["top"][0], answer["top"][0]
                gains[method][image] += (gain := int(after == label) - int(before == label))
                if gain:
                    instance = -answer["confidence"], image, record["seed"], f"{names[before]} → {names[after]}"
                    instances.setdefault((method, image, gain), instance)

        def gallery(method: str, sign: int) -> dict[str, Any]:
            images = [each for each, gain in gains[method].items() if gain * sign > 0]
            found = sorted(instances[method, each, sign] for each in images if seeds[each] == self.settings["seeds"])
            photos = []
            for _, image, seed, text in found[:GALLERY_SIZE]:
                photos.append({"number": len(self._photos), "text": text})
                self._photos.append((image, seed))
            return {"count": len(found), "photos": photos}

        return {
            label_of(method): {"fixed": gallery(method, 1), "broke": gallery(method, -1), **_where_shown(method)}
            for method in gains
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
