"""Each row's answers as arrays, from one pass over the records, and the row that it is compared with."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tta_core.evaluation.folder import Record, ResultsFolder, records_in
from tta_core.evaluation.listing import Listing
from tta_core.evaluation.rows import SCOPE, Named
from tta_core.evaluation.statistics import Floats
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.roster import CONTROL_SUFFIX

_COLUMNS = ("answer", "in_five", "confidence", "seconds", "view_seconds", "turn")


class Outcome:
    """Its arrays are seeds × images. An image counts once all its seeds are done."""

    def __init__(self, named: Named, listing: Listing, *, is_control: bool) -> None:
        self.named, self.row, self.listing, self.is_control = named, named.row, listing, is_control
        self.key = named.key + CONTROL_SUFFIX if is_control else named.key
        self.seeds = self.row.seeds
        self.hits: NDArray[np.int64] | int = 0  # in each cell of its sweep
        self.swept = 0
        self._table = np.full((len(_COLUMNS), len(self.seeds), len(listing.images)), np.nan)

    def add(self, record: Record, answer: Record, sweep: str | None, views: int, turn: int) -> None:
        if record["seed"] not in self.seeds or self.listing.images.get(record["image"]) != record["label"]:
            return
        cell = self._table[:, self.seeds.index(record["seed"]), self.listing.places[record["image"]]]
        if sweep and np.isnan(cell[0]):
            self.hits, self.swept = self.hits + np.array(list(sweep), dtype=int), self.swept + 1
        top, view_seconds = answer["top"], record["encoding_seconds"] / views
        cell[:] = top[0], record["label"] in top, answer["confidence"], answer["seconds"], view_seconds, turn

    def label(self, *left_out: str) -> str:
        return self.named.label(*left_out, control=self.is_control)

    @cached_property
    def _is_done(self) -> NDArray[np.bool_]:
        return ~np.isnan(self._table[0]).any(0)

    @cached_property
    def images(self) -> list[str]:
        return [image for image, is_done in zip(self.listing.images, self._is_done, strict=True) if is_done]

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return np.array(list(self.listing.images.values()))[self._is_done]

    def __getitem__(self, column: str) -> Floats:
        """`turn` is an image's place in its stream."""
        return self._table[_COLUMNS.index(column)][:, self._is_done]

    @cached_property
    def right(self) -> Floats:
        return (self["answer"] == self.labels).astype(float)

    @property
    def encoding_seconds(self) -> float:
        return float(np.median(self["view_seconds"])) * int(self.row.settings.get("views", 1))


@dataclass(frozen=True)
class Pairing:
    """A row and its baseline, on the images that both have, and on the seeds that both have if there are any."""

    ours: Outcome
    theirs: Outcome

    @cached_property
    def places(self) -> tuple[list[int], list[int]]:
        """Of those images, in each."""
        other = {image: place for place, image in enumerate(self.theirs.images)}
        own = [place for place, image in enumerate(self.ours.images) if image in other]
        return own, [other[self.ours.images[place]] for place in own]

    def seed_rows(self, outcome: Outcome) -> list[int]:
        common = [seed for seed in self.ours.seeds if seed in self.theirs.seeds]
        return [outcome.seeds.index(seed) for seed in common or outcome.seeds]

    @cached_property
    def gains(self) -> Floats:
        """For each image, from −1 to 1."""
        ours, theirs = (
            outcome.right[self.seed_rows(outcome)][:, places].mean(0)
            for outcome, places in zip((self.ours, self.theirs), self.places, strict=True)
        )
        return ours - theirs


def outcomes_of(results: ResultsFolder) -> list[Outcome]:
    """For the rows that have any, in the table's order."""
    by_id: dict[str, list[Named]] = defaultdict(list)
    for each in results.named:
        by_id[each.row.id].append(each)
    found: dict[tuple[str, bool], Outcome] = {}

    def add(named: Named, record: Record, name: str, turn: int = 0) -> None:
        place = named.key, name != named.row.id
        if place not in found:
            found[place] = Outcome(named, results.listing(named.row.listing), is_control=place[1])
        views = record.get("views", results.settings["views"])
        found[place].add(record, record["methods"][name], record["sweeps"].get(name), views, turn)

    for record in results.records():
        for name in record.get("methods", ()):
            for each in by_id[name.removesuffix(CONTROL_SUFFIX)]:
                add(each, record, name)
    for each in (each for each in results.named if each.row.streams):
        for seed in each.row.seeds:
            for turn, record in enumerate(records_in(results.stream_path(each.row, seed))):
                add(each, record, each.row.id, turn)
    ordered = (found.get((each.key, is_control)) for each in results.named for is_control in (False, True))
    return [outcome for outcome in ordered if outcome and outcome.images]


def pairing_of(outcome: Outcome, outcomes: Sequence[Outcome], baseline: str | None) -> Pairing | None:
    """Against the row with that key. A method's name, and by default zero-shot, means its row at the same settings."""
    candidates = [each for each in outcomes if each.key == baseline]
    if not candidates:
        name = baseline or REFERENCE
        method = name.removesuffix(CONTROL_SUFFIX)
        kin = [each for each in outcomes if each.row.method == method and each.is_control == (method != name)]
        candidates = [each for each in kin if agrees(each, outcome, *SCOPE)]
        if baseline and len(kin) == 1:
            candidates = kin
        candidates.sort(key=lambda each: (not agrees(each, outcome), not each.row.is_latest, -len(each.images)))
    if not candidates or outcome in candidates:
        return None
    pairing = Pairing(outcome, candidates[0])
    return pairing if pairing.places[0] else None


def agrees(one: Outcome, other: Outcome, *left_out: str) -> bool:
    """In the settings that both depend on, and that are not a method's own."""
    ours, theirs = one.row.shared(*left_out), other.row.shared(*left_out)
    return all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())
