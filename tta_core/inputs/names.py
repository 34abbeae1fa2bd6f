"""Names as they are published, made fit for a prompt. Lists, folders and tables of labels all pass through here.

A rule applies only when every name follows it. So “3 wheeler” keeps its number, and “1 otter, 2 heron” do not.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from tta_core.errors import InputError
from tta_core.inputs.classes import IMAGENET, class_names, spoken
from tta_core.inputs.wordnet import WORDNET_ID, imagenet_number

IMAGE_SUFFIX = r"\.(?i:jpe?g|png|webp|avif|hei[cf]|tiff?|bmp|gif|ppm)"
MACHINE_ID = r"/[mgt]/\w*\d\w*"  # as in Open Images
UNDER_INITIAL = r"/?([a-z])/(\1[^\s.]*)"  # as in Places365 and SUN397: /c/chapel/indoor
_MAX_NUMBERS_AS_NAMES = 101  # 0 to 100
MANY = 10  # so many names do not count up by chance


@dataclass(frozen=True)
class Entry:
    """A class as its source gives it."""

    name: str  # empty where the source has only an id
    number: int | None = None
    key: str | None = None  # an id that is not a number
    written: str = ""  # the name before it was cleaned


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(re.sub("[\u200b\ufeff]", "", name).split()))  # both are invisible


def cleaned(entries: Sequence[Entry]) -> list[Entry]:
    """Each with the ids that were part of its name taken out of it, and the rest as words."""
    result = [replace(entry, name=tidy(entry.name), written=tidy(entry.name)) for entry in entries]
    for rule in _RULES:
        result = rule(result)
    return result


def with_imagenet_names(entries: Sequence[Entry]) -> list[Entry]:
    """A bare WordNet id stands for its ImageNet class. Any other bare id is left for `check_names` to refuse."""

    def name(key: str) -> str:
        return class_names(IMAGENET)[imagenet_number(key)] if re.fullmatch(WORDNET_ID, key) else key

    return [entry if entry.name else replace(entry, name=name(entry.key or "")) for entry in entries]


Rule = Callable[[list[Entry]], list[Entry]]
Matches = list[re.Match[str]]


def _rule(pattern: str, applies: Callable[[Matches], bool] = lambda found: True) -> Rule:
    """Keeps the pattern's group `name`, and its `number` or `key` where the entry has none yet."""
    compiled = re.compile(pattern)

    def stripped(entry: Entry, parts: dict[str, str]) -> Entry:
        number = int(parts["number"]) if entry.number is None and "number" in parts else entry.number
        return Entry((parts["name"] or "").strip(), number, entry.key or parts.get("key"), entry.written)

    def apply(entries: list[Entry]) -> list[Entry]:
        matches = [compiled.fullmatch(entry.name) for entry in entries]
        found = list(filter(None, matches))
        if len(found) == len(entries):
            if found and applies(found):
                return [stripped(entry, match.groupdict()) for entry, match in zip(entries, found, strict=True)]
        elif compiled.groupindex.keys() - {"name"} and len(found) > 2 * (len(entries) - len(found)) and applies(found):
            odd = entries[matches.index(None)].name
            raise InputError(f"“{odd[:60]}” has no id, unlike “{found[0].string[:60]}”. Give it one, or remove it.")
        return entries

    return apply


def are_years(numbers: Iterable[int]) -> bool:
    return all(1800 <= number <= 2100 for number in numbers)


def numbers_of(found: Matches) -> list[int]:
    return [int(match["number"]) for match in found]


def could_be_ids(found: Matches) -> bool:
    """They all differ, and are not what tells the names apart, as in “1 star, 2 stars”."""
    numbers, kinds = numbers_of(found), [spoken(match["name"]).removesuffix("s") for match in found]
    in_a_row = len(found) < MANY and any(one == other for one, other in pairwise(kinds))
    return len(set(numbers)) == len(found) < 2 * len(set(kinds)) and not in_a_row and not are_years(numbers)


def _count_from_the_start(found: Matches) -> bool:
    numbers = numbers_of(found)
    return could_be_ids(found) and min(numbers) <= 1 and max(numbers) <= 2 * len(numbers)


def _are_marked_ids(found: Matches) -> bool:
    """Punctuation marks them, unless a number follows, as in “18 - 25 years”."""
    return _count_from_the_start(found) or not all(match["name"][0].isdigit() for match in found)


def are_quantities(found: Matches) -> bool:
    """A few words that agree with their numbers, as in “1 bedroom, 2 bathrooms”."""
    plural = {int(match["number"]) for match in found if re.search(r"([^su]s|people|men|children)$", match["name"])}
    is_spaced = all(re.match("[1-9][0-9]*[ _]", match.string) for match in found)
    agree = min(numbers_of(found)) == 1 and 1 not in plural and 2 * len(plural) >= len(found) - 1
    return len(found) < MANY and is_spaced and agree


def _are_leading_ids(found: Matches) -> bool:
    if are_quantities(found):
        return False
    padded = any(match["number"].startswith("0") for match in found)
    sure = padded or numbers_of(found)[:2] == [1, 2] or len(found) >= MANY
    return _count_from_the_start(found) or (could_be_ids(found) and sure)


def _are_hyphened_ids(found: Matches) -> bool:
    """Words are spelt so too, as “1-propanol” is. But none starts with a zero, and no long list of them counts up."""
    has_zero = any(match["number"].startswith("0") for match in found)
    return (has_zero and could_be_ids(found)) or (len(found) >= MANY and _count_from_the_start(found))


def _count_as_no_names_do(found: Matches) -> bool:
    """“Falcon 1, Ariane 2” count too, but not from a zero, and not for long."""
    has_zero = any(match["number"].startswith("0") for match in found)
    return _count_from_the_start(found) and (has_zero or len(found) >= MANY)


def _are_trailing_ids(found: Matches) -> bool:
    """Many names end in a number, so punctuation must mark it, or the count itself."""
    if all(re.search(r"^/|\D[:=,;] ?[0-9]+$", match.string) for match in found):
        return could_be_ids(found)
    if all(re.search(rf" {_TIE} [0-9]+$", match.string) for match in found):
        return _count_from_the_start(found)
    return _count_as_no_names_do(found)


def _are_prefixed_ids(found: Matches) -> bool:
    """One prefix throughout. With no punctuation after them they may be names, as in “M1 Abrams, M2 Bradley”."""
    if len({match["prefix"] for match in found}) > 1:
        return False
    return could_be_ids(found) if all(match["mark"] for match in found) else _count_as_no_names_do(found)


def _paths_as_words(entries: list[Entry]) -> list[Entry]:
    found = [re.fullmatch(UNDER_INITIAL, entry.name) for entry in entries]
    if not all(found):
        return entries
    return [
        replace(entry, name=match[2].replace("/", " ").strip())
        for entry, match in zip(entries, filter(None, found), strict=True)
    ]


def _camel_case_as_words(entries: list[Entry]) -> list[Entry]:
    """CLIP ignores case, so SeaLake would reach it as “sealake”. It knows “youtube” as one word, and that stays."""
    if not all(re.fullmatch(r"[A-Z][A-Za-z0-9]*", entry.name) for entry in entries):
        return entries
    split = [replace(entry, name=re.sub(r"(?<=[a-z])(?=[A-Z])", " ", entry.name)) for entry in entries]
    joined = [entry.name for entry, words in zip(entries, split, strict=True) if words != entry]
    if len(joined) < 2 or 2 * sum(name.lower() in _clips_words() for name in joined) >= len(joined):
        return entries
    return split


@cache
def _clips_words() -> frozenset[str]:
    from open_clip import SimpleTokenizer

    return frozenset(token.removesuffix("</w>") for token in SimpleTokenizer().encoder if token.endswith("</w>"))


_NUMBER = r"(?P<number>[0-9]{1,9})"
_UNQUOTE = _rule(r"""["'“‘](?!.*" ")(?P<name>.*)["'”’]""")  # but not two cells, as R writes them
_TIE = r"(?:[-=]+>|[-–—=:→])"  # between an id and a name
# 1. otter, 1: otter, [1] otter, "1" "otter", class 1 -> otter
_MARKED_NUMBER = rf"""(?:[\[("']|(?i:class|label|id) )?{_NUMBER}["']?(?:[.:)\]"] | {_TIE} | ?[:=,;|)] ?(?![0-9 ]))"""
_KEY_FIRST = _rule(rf"(?P<key>{WORDNET_ID}|{MACHINE_ID})(?:[-–_:=,;| ]+(?P<name>.+))?")
_NUMBER_FIRST = _rule(rf"{_NUMBER}(?: |[._](?![0-9]))(?P<name>.+)", _are_leading_ids)
HYPHENED = re.compile(rf"{_NUMBER}-(?![0-9])(?P<name>.+)")
PREFIXED = re.compile(
    rf"(?P<key>(?P<prefix>[A-Za-z]{{1,8}}[-_]?|#){_NUMBER})(?:(?P<mark> {_TIE} |[.)] | ?[:=,;|] ?)|[-_ ])(?P<name>\D.*)"
)
_RULES: tuple[Rule, ...] = (
    _rule(r"(?:[-–*+•◦▪·] |[-•](?=[^\W\d])|\(?[a-z]\) )(?:\[[ xX]\] )?(?P<name>.+)"),
    _UNQUOTE,
    _KEY_FIRST,
    _rule(PREFIXED.pattern, _are_prefixed_ids),
    _rule(_MARKED_NUMBER + "(?P<name>.+)", _are_marked_ids),
    _NUMBER_FIRST,
    _NUMBER_FIRST,  # CUB has two: 1 001.Grey_Heron
    _rule(HYPHENED.pattern, _are_hyphened_ids),
    _KEY_FIRST,
    _rule(rf"(?P<name>.*[^-:=,; ])[-:=,; ]+\(?(?P<key>{WORDNET_ID})\)?"),
    _rule(rf"(?P<name>.*[^\W\d_])(?:[-_]| # ?){_NUMBER}", _count_as_no_names_do),
    _rule(rf"(?P<name>.*?[^:=,; ])(?: {_TIE} |[:=,; ]{{1,3}}){_NUMBER}", _are_trailing_ids),
    _rule(rf"(?P<name>.+) \({_NUMBER}\)", _count_from_the_start),
    _UNQUOTE,
    _rule(r"(\*\*|\*|`)(?P<name>.+)\1"),  # Markdown's emphasis
    _rule(r"(?P<name>[^/]+)/"),  # a listing of folders
    _paths_as_words,
    _camel_case_as_words,
)

# What a name may look like only by exception: "most" of a list's names, or "any" one of them.
_NOT_NAMES = (
    ("any", rf"\b{WORDNET_ID}\b|^{MACHINE_ID}", "an id"),
    ("any", r"^[\])}]+[,;]?$|[\[({]$|^\w[\w .:<>\[\]]{0,80}= ?[\[({]|^<\?xml|<- ?c\(|\w\((\w+=)?\[", "code"),
    ("most", r"^[\w.]+ ?=[^=]|</\w+>", "code"),
    ("most", r"^LABEL_[0-9]+$|^[0-9a-f]{16,}$|^[0-9]{4,}-n$", "an id"),
    ("most", rf"(^|: )(\.{{0,2}}/|~/|[A-Za-z]:\\|\w+://)\w|{IMAGE_SUFFIX}\b|^\S+/[0-9]{{4,}}$", "a path"),
    ("most", r"([ ,;]-?[0-9]+){3}$", "a row of several columns"),
    ("most", r"\{\}", "a prompt template"),
)


def check_names(names: Sequence[str]) -> None:
    """Refuses what would make nonsense of the prompts."""
    for share, pattern, kind in _NOT_NAMES:
        found = list(filter(re.compile(pattern).search, names))
        if len(found) > (0 if share == "any" else len(names) / 2):
            raise InputError(f"“{found[0][:60]}” looks like {kind}, not a class name.")
    if (tag := re.fullmatch(r"</(\w+)>", names[-1])) and names[0].startswith(f"<{tag[1]}"):
        raise InputError(f"“{names[0][:60]}” looks like code, not a class name.")
    if (folder := re.match(r"\w{2,}[/\\]", names[0])) and all(name.startswith(folder[0]) for name in names):
        raise InputError(f"“{names[0][:60]}” looks like a path, not a class name.")
    if heading := next((name for name in names if name.endswith(":")), None):
        raise InputError(f"“{heading[:60]}” looks like a heading, not a class name. Remove it.")
    if len(names) > _MAX_NUMBERS_AS_NAMES and all(map(str.isdecimal, names)):
        raise InputError("The class list holds only numbers, which look like ids. It needs the classes' names.")
