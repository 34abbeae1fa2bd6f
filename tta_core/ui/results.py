"""An evaluation that was named on the command line. The page picks its photos by number, never by path."""

from collections import Counter, defaultdict
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.folder import PROMPT, ResultsFolder
from tta_core.evaluation.report import report
from tta_core.inputs.classes import IMAGENET, Classes
from tta_core.inputs.images import at_working_size, load_image
from tta_core.inputs.limits import FilePath
from tta_core.methods.built_in import DEFAULT_METHOD, REFERENCE
from tta_core.methods.roster import CONTROL_SUFFIX, Roster
from tta_core.run.attachments import coop_prompt
from tta_core.run.recipe import Recipe
from tta_core.viewpoint import COMPARE_TAB, TABS

GALLERY_SIZE = 48


def _where_shown(row: str, offered: Roster) -> dict[str, Any]:
    """The tab that has the row's answer, and the costly methods that it must run."""
    if (tab := row.removesuffix(CONTROL_SUFFIX)) in TABS:
        return {"tab": tab, "methods": []}
    return {"tab": COMPARE_TAB, "methods": [row] if row in offered and offered[row].tunes else []}


class Evaluation:
    def __init__(self, folder: FilePath, offered: Roster = Roster()) -> None:
        self._results, self._offered = ResultsFolder.open(folder), offered
        self.settings = self._results.manifest["settings"]
        self._photos: list[tuple[str, int]] = []  # path and seed
        self.thumbnail = lru_cache(512)(self._thumbnail)
        summary = report(self._results)
        self.page = {"heading": tables.heading(summary), "table": tables.cells(summary), "galleries": self._galleries()}
        self.page["first"] = DEFAULT_METHOD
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
            seeds.update([image] if answers else [])
            for method, answer in answers.items():
                before, after = answers[REFERENCE]["top"][0], answer["top"][0]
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
            method: {"label": self._results.labels[method], "fixed": gallery(method, 1), "broke": gallery(method, -1)}
            | _where_shown(method, self._offered)
            for method in gains
            if method != REFERENCE
        }

    def photo(self, number: int) -> tuple[Image.Image, Recipe, str]:
        """The image, the recipe that gives the same views, and its name."""
        if not 0 <= number < len(self._photos):
            raise InputError("There is no such photo in the results.")
        image, seed = self._photos[number]
        classes: Classes = IMAGENET if self.settings["classes"] == IMAGENET else tuple(self.settings["classes"])
        coop = coop_prompt(self._results.folder / PROMPT if self.settings["coop"] else None)
        photo = at_working_size(load_image(Path(self._results.manifest["root"]) / image))
        recipe = Recipe(classes=classes, coop=coop, methods=self._results.methods)
        settings = {name: self.settings[name] for name in recipe.specs.keys() & self.settings}
        return photo, recipe.changed(settings | {"seed": seed, "seeds": 1}), Path(image).name

    def _thumbnail(self, number: int) -> bytes:
        packed = BytesIO()
        ImageOps.fit(self.photo(number)[0], (200, 200)).save(packed, "JPEG", quality=85)
        return packed.getvalue()
