"""Lists that can be read in two ways. Each is refused, with the way to say which is meant."""

import re
from collections.abc import Sequence

from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_NAME_LENGTH
from tta_core.inputs.names import (
    HYPHENED,
    MANY,
    PREFIXED,
    Entry,
    Matches,
    are_quantities,
    are_years,
    cleaned,
    could_be_ids,
    numbers_of,
)
from tta_core.inputs.wordnet import imagenet_spellings

_LEADING = re.compile(r"(?P<number>[0-9]{1,9})[ _](?P<name>.+)")
_TRAILING = re.compile(r"(?=.*[^\W\d_])(?P<name>.+)(?P<joint>[-_ ]| #)(?P<number>[0-9]{1,9})")
# otter: 50, otter - 50, otter (50), otter (50 images)
_TALLIED = re.compile(r"(?P<name>.*[^\W\d_]\)?)(?:[:=,;] ?| [-–—] | [(\[])(?P<number>[0-9]{1,9})(?: \w+s)?[)\]]?")


def doubtful_numbers(entries: Sequence[Entry]) -> Matches:
    """Each name, split from a number that may be its own. Only meaning tells “Falcon 1” from “otter 1”."""
    if not entries or any(entry.number is not None or entry.key is not None for entry in entries):
        return []
    for pattern, is_doubtful in (
        (HYPHENED, lambda found: could_be_ids(found) and (_count_from_one(found) or len(found) >= MANY)),
        (_LEADING, lambda found: could_be_ids(found) and are_quantities(found)),
        (PREFIXED, lambda found: could_be_ids(found) and _count_from_one(found)),
        (_TALLIED, _could_be_counts),
        (_TRAILING, _could_end_in_ids_or_counts),
    ):
        found = list(filter(None, (pattern.fullmatch(entry.name) for entry in entries)))
        if len(found) == len(entries) and is_doubtful(found):
            return found
    return []


def check_numbering(entries: Sequence[Entry], advice: str) -> None:
    if found := doubtful_numbers(entries):
        kind = "a count" if found[0].re is _TALLIED else "an id"
        raise InputError(f"The number in “{found[0].string[:60]}” could be {kind} or a part of the name. {advice}")


def check_order(entries: Sequence[Entry]) -> None:
    """For numbers that nothing calls ids. They may be counts, which matters if they repeat or would move a class."""
    numbers = [entry.number for entry in entries if entry.number is not None]
    if numbers == sorted(set(numbers)):
        return
    # A short list of counts can have a 1 by chance, but hardly a 0 or every number up to its length.
    is_sure = min(numbers) <= 0 or len(numbers) >= MANY
    if min(numbers) > 1 or max(numbers) > (2 * len(numbers) if is_sure else len(numbers)):
        raise InputError(
            f"The numbers beside the names, such as {numbers[0]} for “{entries[0].name[:60]}”, could be ids or counts. "
            "Remove them, or give a table whose header calls them “id” or “count”."
        )


def check_hashes(names: Sequence[str]) -> None:
    """With no space after it, a # may begin a comment or a hashtag. “C#” and “Room #1” are names."""
    if all(name.startswith("#") for name in names):
        return
    if odd := next((name for name in names if re.search(r"(^|\s)#[^\W\d]|\s# [0-9]+$", name)), None):
        raise InputError(
            f"The # in “{odd[:60]}” could begin a comment or be a part of the name. Write a comment as “# words”, "
            'or keep the names as a JSON list: ["…", "…"].'
        )


def check_wrapping(lines: Sequence[Entry]) -> None:
    """Commas on every line but the last may part classes, or one class's synonyms. An id or a bullet marks one."""
    commas = [len(re.findall(r"[,;，、] ?'?[^\W\d]", re.sub(r'"[^"]*"|\([^()]*\)', "x", line.name))) for line in lines]
    if sum(commas) < 2 or not all(commas[:-1]) or any(len(line.name) > MAX_NAME_LENGTH for line in lines):
        return
    entries = cleaned(lines)
    if entries[0].number is not None or entries[0].key is not None or re.match("[-*+•] ", lines[0].name):
        return
    if not {entry.name for entry in entries} <= {synonyms for _, synonyms in imagenet_spellings()}:
        raise InputError(
            f"“{lines[0].name[:60]}” could be one class or several. If it is several, end each line with its "
            "separator. If it is one, put each line in double quotes."
        )


def _count_from_one(found: Matches) -> bool:
    return max(numbers_of(found)) == len(found)


def _could_be_counts(found: Matches) -> bool:
    """The names differ without them, unlike “limit (30), limit (50)”."""
    return len({match["name"] for match in found}) == len(found) and not are_years(numbers_of(found))


def _could_end_in_ids_or_counts(found: Matches) -> bool:
    if len(found) >= MANY:
        return _could_be_counts(found) and all(match["joint"] == " " for match in found)
    return could_be_ids(found) and _count_from_one(found)
