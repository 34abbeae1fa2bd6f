"""An evaluation that was named on the command line. The page picks its photos by number, never by path."""

from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from tta_core.errors import InputError
from tta_core.evaluation import charts, tables
from tta_core.evaluation.folder import ResultsFolder, records_in
from tta_core.evaluation.outcomes import Outcome, Pairing
from tta_core.evaluation.plan import coop_fact
from tta_core.evaluation.report import Analysis
from tta_core.evaluation.rows import Row
from tta_core.figures.live import resolve
from tta_core.inputs.datasets import Dataset, LabelledFolder
from tta_core.inputs.limits import FilePath
from tta_core.inputs.parquet import LabelledParquet
from tta_core.methods.roster import Roster
from tta_core.panels.options import OPTIONS
from tta_core.run.attachments import coop_prompt
from tta_core.run.recipe import Recipe
from tta_core.viewpoint import COMPARE_TAB, MAP_TAB, TABS
from tta_core.views import ViewSettings

GALLERY_SIZE = 48
_WITH_PHOTOS = {kind.KIND: kind for kind in (LabelledFolder, LabelledParquet)}


def _where_shown(method: str, offered: Roster) -> dict[str, Any]:
    """The tab that has the method's answer, and the costly methods that it must run."""
    if method in TABS:
        return {"tab": method, "methods": []}
    return {"tab": COMPARE_TAB, "methods": [method] if method in offered and offered[method].tunes else []}


def _teaser_of(outcome: Outcome, offered: Roster) -> dict[str, str] | None:
    """The method and the tab that give a photo the row's answer again, if any do."""
    row = outcome.row
    if row.streams or outcome.is_control or row.method not in offered:
        return None
    roster = offered.changed(row.settings)
    tab = MAP_TAB if roster[row.method].is_quick else _where_shown(row.method, offered)["tab"]
    is_as_run = tab != COMPARE_TAB or roster.at_papers_settings()[row.method] == roster[row.method]
    return {"method": row.method, "tab": tab} if is_as_run else None


def _packed(chart: charts.Chart) -> dict[str, Any]:
    figures = {theme: resolve(chart.figure, {"theme": theme}) for theme in OPTIONS["theme"]}
    return {"title": chart.title, "caption": chart.caption, "figures": figures}


class Evaluation:
    def __init__(self, folder: FilePath, offered: Roster = Roster()) -> None:
        self._results, self._offered = ResultsFolder.open(folder), offered
        self.settings, manifest = self._results.settings, self._results.manifest
        kind = _WITH_PHOTOS.get(manifest.get("source", LabelledFolder.KIND))
        self._data: Dataset | None = kind(Path(manifest["root"]), "", (), {}) if kind else None
        self._photos: list[tuple[str, int, Row]] = []  # name and seed
        self.thumbnail = lru_cache(512)(self._thumbnail)

        analysis = Analysis(self._results)
        summary, heading = analysis.report, tables.heading(analysis.report)
        if unreadable := len(summary["unreadable"]):
            heading = f"{heading} {unreadable} unreadable images are not counted."
        shared = [name for name in charts.names_of(analysis) if name not in charts.OF_ONE_ROW]
        self.page: dict[str, Any] = {
            "heading": heading,
            "table": tables.cells(summary),
            "charts": [_packed(charts.chart_of(analysis, name)) for name in shared],
            "galleries": {key: self._row(analysis, pairing) for key, pairing in analysis.pairings.items()},
            "first": charts.usual_row(analysis),
            "has_curves": any(summary["curves"].values()),
            "has_photos": self._data is not None,
        }

    def _row(self, analysis: Analysis, pairing: Pairing) -> dict[str, Any]:
        outcome, (fewest, _) = pairing.ours, ViewSettings.specs()["views"].limits or (0, 0)
        opens = self._data is not None and int(outcome.row.settings.get("views", fewest)) >= fewest
        return _where_shown(outcome.row.method, self._offered) | {
            "label": tables.marked_label(analysis.report, outcome.key),
            "baseline": pairing.theirs.label(),
            "opens": opens,
            "teaser": _teaser_of(outcome, self._offered) if opens else None,
            "charts": [_packed(draw(analysis, outcome)) for draw in charts.OF_ONE_ROW.values()],
            "fixed": self._gallery(pairing, 1),
            "broke": self._gallery(pairing, -1),
        }

    def _gallery(self, pairing: Pairing, sign: int) -> dict[str, Any]:
        """The photos that a row fixed or broke as the table counts them, the most confident first."""
        ours, theirs = pairing.ours, pairing.theirs
        own_rows, their_rows = pairing.seed_rows(ours), pairing.seed_rows(theirs)
        confidence, after, before = ours["confidence"], ours["answer"], theirs["answer"]
        found = []
        for index in np.flatnonzero(pairing.gains * sign > 0):
            own, other = pairing.places[0][index], pairing.places[1][index]
            pairs = [(a, b) for a in own_rows for b in their_rows]
            pairs.sort(key=lambda pair: ours.seeds[pair[0]] != theirs.seeds[pair[1]])
            a, b = next((a, b) for a, b in pairs if ours.right[a, own] - theirs.right[b, other] == sign)
            text = (
                f"{theirs.listing.class_names[int(before[b, other])]} → {ours.listing.class_names[int(after[a, own])]}"
            )
            found.append((-confidence[a, own], ours.images[own], ours.seeds[a], text))
        shown = sorted(found)[:GALLERY_SIZE]
        sways = self._sways(ours, {(image, seed) for _, image, seed, _ in shown})
        photos = [
            {"number": self._number(image, seed, ours.row), "text": text, "sway": sways.get((image, seed))}
            for _, image, seed, text in shown
        ]
        return {"count": len(found), "photos": photos}

    def _sways(self, outcome: Outcome, wanted: set[tuple[str, int]]) -> dict[tuple[str, int], dict[str, Any]]:
        """For each of those photos of a stream, the earlier ones that moved its answer."""
        row, listing, sways = outcome.row, outcome.listing, {}
        for seed in row.seeds if row.streams else ():
            for turn, record in enumerate(records_in(self._results.stream_path(row, seed)), 1):
                if (record["image"], seed) not in wanted or not (answer := record["methods"][row.id])["sway"]:
                    continue
                over = "" if answer["against"] is None else f" over “{listing.class_names[answer['against']]}”"
                photos = [
                    {
                        "number": self._number(image, seed, row),
                        "amount": f"{logits:+.2f}".replace("-", "−"),
                        "text": "itself" if image == record["image"] else listing.class_names[listing.images[image]],
                    }
                    for image, logits in answer["sway"].items()
                ]
                text = (
                    f"It was photo {turn:,} of the stream. These cached photos, shown with their true classes, "
                    f"added the most logits for or against “{listing.class_names[answer['top'][0]]}”{over}."
                )
                sways[record["image"], seed] = {"text": text, "photos": photos}
        return sways

    def _number(self, image: str, seed: int, row: Row) -> int:
        self._photos.append((image, seed, row))
        return len(self._photos) - 1

    def _picture(self, number: int) -> Image.Image:
        if self._data is None or not 0 <= number < len(self._photos):
            raise InputError("There is no such photo in the results.")
        return self._data.photo(self._photos[number][0])[0]

    def photo(self, number: int) -> tuple[Image.Image, Recipe, str]:
        """The image, the recipe that gives the same views, and its name."""
        picture, (image, seed, row) = self._picture(number), self._photos[number]
        has_coop = row.settings["coop"] != coop_fact(None).digest
        coop = coop_prompt(self._results.prompt_path(str(row.settings["coop"])) if has_coop else None)
        rows = [each for each in (*self._results.rows, row) if not each.streams]
        methods = Roster.described({each.method: each.description for each in rows if each.description})
        listing = self._results.listing(row.listing)
        recipe = Recipe(classes=listing.classes, coop=coop, methods=methods)
        settings = {name: x for name, x in (self.settings | row.settings).items() if name in recipe.specs}
        if "views" not in row.settings:  # the last call may have had too few for the page
            del settings["views"]
        own = {"seed": seed, "seeds": 1, "true_class": listing.class_names[listing.images[image]]}
        return picture, recipe.changed(settings | own), Path(image).name

    def _thumbnail(self, number: int) -> bytes:
        packed = BytesIO()
        ImageOps.fit(self._picture(number), (200, 200)).save(packed, "JPEG", quality=85)
        return packed.getvalue()
