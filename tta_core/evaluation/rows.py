"""A row of an evaluation's table: a method, under all the settings that its answers depend on."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from tta_core.evaluation.fingerprint import fingerprint
from tta_core.methods.built_in import BUILT_IN, REFERENCE
from tta_core.methods.roster import flat_names, group_of
from tta_core.methods.stored import Description
from tta_core.run.recipe import Recipe
from tta_core.settings import Value
from tta_core.words import counted

SCOPE = ("images", "seed", "seeds")  # these say which answers a row takes, and change none of them
_OF_THE_CROPS = ("views", "smallest_crop", "flip", "augmix")
_DIGESTS = ("images", "classes", "coop", "code")


@dataclass(frozen=True)
class Fact:
    """Something beside the recipe's settings that a row depends on."""

    digest: str
    stated: str


@dataclass(frozen=True)
class Row:
    id: str  # its key in results.jsonl, which never changes
    method: str
    label: str  # the method's
    settings: dict[str, bool | int | float | str]
    stated: dict[str, str]  # each of those, in words
    listing: str  # names the file of its images and classes
    own: tuple[str, ...] = ()  # which of the settings are the method's
    control_label: str = "control"
    streams: bool = False
    description: Description | None = None  # if it is not built in
    titles: dict[str, str] = field(default_factory=dict)  # of the settings that it was varied over, for an axis
    is_latest: bool = True  # whether the last call asked for it

    @property
    def seeds(self) -> list[int]:
        return Recipe().changed({name: self.settings[name] for name in ("seed", "seeds")}).seeds

    def without(self, *names: str) -> dict[str, Value]:
        return {name: value for name, value in self.settings.items() if name not in names}

    def shared(self, *left_out: str) -> dict[str, Value]:
        return self.without("code", *self.own, *left_out)


def row_of(recipe: Recipe, name: str, listing: str, facts: Mapping[str, Fact]) -> Row:
    method, description = recipe.methods[name], recipe.methods.describe([name]).get(name)
    shared = recipe.views.flat() | recipe.prompt.flat() | {"seeds": recipe.compare.seeds}
    unused = [*(_OF_THE_CROPS if name == REFERENCE else ()), *(["severity"] if shared["corruption"] == "none" else [])]
    own = {flat: getattr(method, each) for each, flat in flat_names(method).items()}
    settings = {each: value for each, value in (own | shared).items() if each not in unused}
    stated = {each: recipe.specs[each].stated(value) for each, value in settings.items()}
    stated |= {"template": f"prompt “{recipe.prompt.template}”", "seeds": counted(recipe.compare.seeds, "seed")}
    if description and not description.built_in:
        code = fingerprint(type(method))
        facts = {**facts, "code": Fact(code, f"code {code[:4]}")}
    return Row(
        name,
        name,
        recipe.methods.label(name),
        settings | {each: fact.digest for each, fact in facts.items()},
        stated | {each: fact.stated for each, fact in facts.items()},
        listing,
        tuple(own),
        method.control_label,
        method.streams,
        description,
    )


def gives_same_answers(old: Row, new: Row, defaults: Mapping[str, Value]) -> bool:
    """A setting that the old row lacks was added since, and had its default."""
    before, now = old.without(*SCOPE), new.without(*SCOPE)
    added = {name: defaults.get(name) for name in now.keys() - before.keys()}
    return old.method == new.method and before | added == now


def with_ids(new: Iterable[Row], earlier: Sequence[Row], defaults: Mapping[str, Value]) -> list[Row]:
    """A row takes the id of one that gives the same answers, and so has those already."""
    known, rows = list(earlier), []
    for row in new:
        twins = [each for each in known if gives_same_answers(each, row, defaults)]
        taken = {each.id.lower() for each in known}  # a stream's file is named by it
        names = (row.method if number == 1 else f"{row.method}~{number}" for number in count(1))
        free = next(name for name in names if name.lower() not in taken)
        same = [each for each in twins if each.settings == row.settings]
        titles = {name: title for each in (*same, row) for name, title in each.titles.items()}
        rows.append(replace(row, id=twins[0].id if twins else free, titles=titles))
        known.append(rows[-1])
    return rows


def in_order(rows: Sequence[Row]) -> list[Row]:
    """The built-in methods, then the others, and last the streams."""
    names = list(dict.fromkeys([*BUILT_IN, *(row.method for row in rows)]))
    return sorted(rows, key=lambda row: (row.streams, names.index(row.method)))


@dataclass(frozen=True)
class Named:
    """The last call's rows go by their methods' names, as in a fresh folder. The others also say how they differ."""

    row: Row
    key: str
    differences: dict[str, Value]  # from the last call's settings
    stated: tuple[str, ...]  # the settings that its label names

    def label(self, *left_out: str, control: bool = False) -> str:
        label = f"{self.row.label} {self.row.control_label}" if control else self.row.label
        parts = [self.row.stated[name] for name in self.stated if name not in left_out]
        return f"{label} ({', '.join(parts)})" if parts else label


def named(rows: Sequence[Row], settings: Mapping[str, Any], varied: Iterable[str]) -> list[Named]:
    """`settings` and `varied` are the last call's."""
    latest = [row for row in rows if row.is_latest]
    now = {name: value for name, value in settings.items() if name not in _DIGESTS}
    now |= {name: latest[0].settings[name] for name in _DIGESTS if name != "code"}
    keys: set[str] = set()

    def name(row: Row) -> Named:
        kin = sorted((each for each in rows if each.method == row.method), key=lambda each: each.is_latest)
        current = kin[-1].settings | now
        differences = {each: x for each, x in row.settings.items() if each in varied or x != current.get(each, x)}
        if "corruption" in differences and "severity" in row.settings:
            differences["severity"] = row.settings["severity"]
        # The table's heading states the shared settings, but neither a method's own nor a curve's.
        mixed = [x for x in (*row.own, *row.titles) if len({each.settings.get(x) for each in kin}) > 1]
        stem = _key(row, differences)
        key = next(x for x in (stem if n == 1 else f"{stem}-{n}" for n in count(1)) if x.lower() not in keys)
        keys.add(key.lower())
        return Named(row, key, differences, tuple(x for x in row.settings if x in differences or x in mixed))

    names = {id(row): name(row) for row in sorted(rows, key=lambda row: not row.is_latest)}
    return [names[id(row)] for row in in_order(rows)]


def _key(row: Row, differences: Mapping[str, Value]) -> str:
    """It can be part of a file's name."""
    prefix = group_of(BUILT_IN[row.method]) if row.method in BUILT_IN else re.sub(r"\W", "_", row.method)
    parts = [row.method]
    for name, value in differences.items():
        text = f"{value:.10g}" if isinstance(value, float) else str(value)
        parts += [name.removeprefix(f"{prefix}_"), text[:4] if name in _DIGESTS else text[:24]]
    return "-".join([row.method, *re.findall(r"[A-Za-z0-9]+(?:\.[0-9]+)?", " ".join(parts[1:]))])[:160]
