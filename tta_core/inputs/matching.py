"""Which class each label means. A label is a folder's name, or a cell in a table: words, a number or an id."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from tta_core.errors import InputError
from tta_core.inputs.class_lists import ClassList, exact_names
from tta_core.inputs.classes import IMAGENET, Classes, as_classes, class_names, spoken
from tta_core.inputs.doubts import check_numbering, doubtful_numbers
from tta_core.inputs.names import HYPHENED, Entry, check_names, cleaned, with_imagenet_names
from tta_core.inputs.wordnet import WORDNET_ID, imagenet_number, imagenet_numbers, imagenet_spellings

_IMAGENET_SIZE = 1000
_Index = dict[str, set[int]]


@dataclass(frozen=True)
class Matched:
    classes: Classes
    index: dict[str, int]  # label → class
    by: str  # in words


def match_labels(labels: Sequence[str], listed: ClassList | None, *, folder: str | None) -> Matched:
    """The classes are those present, unless a list is given. `folder` is named if the labels are its folders."""
    if all(re.fullmatch(r"[0-9]{1,9}(\.0)?", label) for label in labels):
        numbers = {label: int(float(label)) for label in labels}
        return _listed_numbers(numbers, listed) if listed else _imagenet_numbers(numbers, folder)
    entries = dict(zip(labels, cleaned(list(map(Entry, labels))), strict=True))
    by = "class names" if all(entry.name for entry in entries.values()) else "WordNet ids"
    if listed:
        return Matched(listed.classes, _in_list(entries, listed), by)
    order = sorted(labels, key=lambda label: (entries[label].number or 0, label))
    if len(order) < 2:
        raise InputError(f"There is only one class, {order[0]}. Add --classes, or another class.")
    names = exact_names(entry.name for entry in with_imagenet_names([entries[label] for label in order]))
    check_names(names)
    check_numbering(list(entries.values()), "Give the names as you mean them with --classes FILE.")
    first: dict[tuple[object, ...], str] = {}
    for label, entry in entries.items():
        if (twin := first.setdefault((entry.number, entry.key, spoken(entry.name)), label)) != label:
            raise InputError(f"“{twin}” and “{label}” are one class to CLIP. Merge them, or rename one.")
    return Matched(as_classes(names), {label: place for place, label in enumerate(order)}, by)


def lister(listed: ClassList | None) -> Callable[[str], bool]:
    """Tells whether the list has a class of that name."""
    entries = listed.entries if listed else ()
    known = {_letters(text) for entry in entries for text in (entry.name, entry.written, entry.key) if text}
    return lambda label: _letters(label) in known


def _imagenet_numbers(numbers: dict[str, int], folder: str | None) -> Matched:
    """Folders as in ImageNet-V2. Fewer than all 1,000 could as well be banknotes, unless their folder's name says."""
    used = sorted(set(numbers.values()))
    is_whole = used == list(range(_IMAGENET_SIZE))
    is_own_count = used[-1] < 10 or 2 * len(used) > used[-1]
    if folder is None or not (is_whole or ("imagenet" in _letters(folder) and not is_own_count)):
        span = " and ".join(map(str, used)) if len(used) < 3 else f"{used[0]} to {used[-1]}"
        raise InputError(
            f"The classes are only numbered, {span}. Give their names with --classes FILE, in lines such as "
            f"“{used[0]},otter”, or use --classes imagenet."
        )
    if used[-1] >= _IMAGENET_SIZE:
        raise InputError(f"A class is numbered {used[-1]}, past ImageNet's. Give the names with --classes FILE.")
    if len(used) < 2:
        raise InputError(f"There is only one class, {used[0]}. Add --classes imagenet, or another class.")
    known = class_names(IMAGENET)
    index = {label: used.index(number) for label, number in numbers.items()}
    return Matched(as_classes([known[number] for number in used]), index, "ImageNet's class numbers")


def _listed_numbers(numbers: dict[str, int], listed: ClassList) -> Matched:
    entries = listed.entries
    places = {entry.name: place for place, entry in enumerate(entries)}
    if numbers.keys() <= places.keys():
        return Matched(listed.classes, {label: places[label] for label in numbers}, "class names")
    if entries[0].number is not None:
        ids = {entry.number: place for place, entry in enumerate(entries)}
        by = "ImageNet's class numbers" if listed.classes == IMAGENET else "the class list's ids"
    else:
        first = _first_number(set(numbers.values()), entries)
        ids, by = {place + first: place for place in range(len(entries))}, f"class numbers from {first}"
    if missing := sorted(set(numbers.values()) - ids.keys()):
        raise InputError(
            f"A class is numbered {missing[-1]}, which the class list lacks: it goes from {next(iter(ids))} to "
            f"{next(reversed(ids))}."
        )
    return Matched(listed.classes, {label: ids[number] for label, number in numbers.items()}, by)


def _first_number(numbers: set[int], entries: Sequence[Entry]) -> int:
    """What the first class of a list with no ids is numbered."""
    if min(numbers) > 0 and max(numbers) < len(entries):
        raise InputError("The classes could be numbered from 0 or from 1. Put each one's number in the class list.")
    if re.fullmatch("_*(background|dummy)_*", entries[0].name) and max(numbers) < len(entries) - 1:
        raise InputError(f"The numbers may not count “{entries[0].name}”. Remove it from the list, or give the ids.")
    return min(1, *numbers)


def _in_list(labels: dict[str, Entry], listed: ClassList) -> dict[str, int]:
    """By id where both sides have one, and else by name."""
    entries = listed.entries
    if not _has_wordnet_ids(entries) and _has_wordnet_ids(labels.values()):
        entries = _with_wordnet_ids(entries)
    has_wordnet_ids = _has_wordnet_ids(entries)
    keys = {entry.key: place for place, entry in enumerate(entries) if entry.key}
    bare = {match.string: match["name"] for match in doubtful_numbers(list(labels.values()))}
    indexes = [(spell, _index(entries, spell)) for spell in (spoken, _letters, _first_synonym)]

    def find(label: str, entry: Entry) -> int:
        if (key := entry.key or label) in keys:
            return keys[key]
        if entry.key and has_wordnet_ids:
            raise InputError(f"The class “{label}” is not in the class list.")
        spellings = [entry.written, entry.name] if entry.name else imagenet_spellings()[imagenet_number(key)]
        if hyphened := HYPHENED.fullmatch(entry.name):  # the list tells whether that number is an id
            spellings = [*spellings, hyphened["name"]]
        elif entry.name in bare:
            spellings = [*spellings, bare[entry.name]]
        found = next(filter(None, (index.get(spell(text)) for spell, index in indexes for text in spellings)), set())
        if len(found) > 1:
            found = {place for place in found if entries[place].name == entry.name} or found
            found = {place for place in found if entries[place].number == entry.number} or found
        if len(found) != 1:
            raise InputError(f"The class “{entry.name or label}” is {'twice' if found else 'not'} in the class list.")
        return min(found)

    return {label: find(label, entry) for label, entry in labels.items()}


def _has_wordnet_ids(entries: Iterable[Entry]) -> bool:
    return any(re.fullmatch(WORDNET_ID, entry.key or "") for entry in entries)


def _with_wordnet_ids(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """A list of ImageNet's length is in ImageNet's order, in any language, unless the names that we know are not."""
    extra = len(entries) - _IMAGENET_SIZE  # TensorFlow's begins with "background"
    if extra not in (0, 1):
        return tuple(entries)
    known = [set(map(_first_synonym, spellings)) for spellings in imagenet_spellings()]
    names, anywhere = [_first_synonym(entry.name) for entry in entries[extra:]], set().union(*known)
    in_place = sum(name in expected for name, expected in zip(names, known, strict=True))
    if 2 * in_place < sum(name in anywhere for name in names) or (extra and not in_place):
        return tuple(entries)
    keyed = (replace(entry, key=key) for entry, key in zip(entries[extra:], imagenet_numbers(), strict=True))
    return (*entries[:extra], *keyed)


def _index(entries: Iterable[Entry], spell: Callable[[str], str]) -> _Index:
    index: _Index = {}
    for place, entry in enumerate(entries):
        for spelling in filter(None, map(spell, (entry.name, entry.written))):
            index.setdefault(spelling, set()).add(place)
    return index


def _letters(name: str) -> str:
    """A folder cannot be called F/A-18."""
    return re.sub(r"\W", "", spoken(name))


def _first_synonym(name: str) -> str:
    return _letters(name.partition(",")[0])
