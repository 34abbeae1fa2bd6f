"""Whether the first line of a single column is its header. With no second column, its words and form must tell."""

import re
from collections.abc import Sequence

from tta_core.errors import InputError
from tta_core.inputs import tables
from tta_core.inputs.classes import IMAGENET, class_names, spoken

# Words for what a class is called, which no photo shows.
_LABEL_WORD = re.compile(
    r"(class)?names?|class(es)?|labels?|categor(y|ies)|breeds?|species|genus|tax(on|a)|cultivars?|diagnos[ie]s"
)
# Words for a column or for a sort of thing. A class may be called so too.
_SORT_WORD = re.compile(
    r"(type|kind|sort|group|variety|variant|family|genre|style|brand|make|model|tag|title|term|(key)?word|text"
    r"|description|concept|item|object|thing|entity|subject|topic|value|target|column|col|field|var|unnamed|list"
    r"|animal|vehicle|product|scene|action|activity|emotion|condition|disease|material|colou?r|country)s?"
)
_FEW = 3  # names that share a form by chance


def below_heading(lines: Sequence[str]) -> Sequence[str]:
    """All of them, unless the first is surely a heading."""
    if not lines:
        return lines
    first, *rest = lines
    words = first.split()
    is_pair = len(words) > 1 and all(tables.is_header(word) or tables.is_id_header(word) for word in words)  # id name
    if is_pair or tables.is_header(first) or (_is_label(first) and not any(map(_is_sort, rest))):
        return rest
    # What pandas calls a column that has no name, or the count that some formats begin with.
    if first in ("0", str(len(rest))) and len(rest) > 1 and not re.search("[0-9]", "".join(rest)):
        raise _unclear(first)
    return lines


def below_header(cells: Sequence[str], file_stem: str, *, is_set_apart: bool) -> Sequence[str]:
    """In a table's file a header is as likely as not, so one sign is enough to ask, unless it is a known class."""
    if len(names := below_heading(cells)) < len(cells) or len(cells) < _FEW:
        return names
    first, *rest = cells
    signs = (_is_sort, lambda cell: _names_the_file(cell, file_stem))
    is_odd = any(sign(first) and not any(map(sign, rest)) for sign in signs) or _stands_out(first, rest)
    if is_set_apart and _is_label(rest[0]):  # a title, and then the header
        return rest[1:]
    if (is_odd or is_set_apart) and spoken(first) not in map(spoken, class_names(IMAGENET)):
        raise _unclear(first)
    return cells


def first_row_is_set_apart(text: str) -> bool:
    """As a spreadsheet's title is: the only empty rows among the others lie under it."""
    filled = "".join("x" if line.strip(tables.SEPARATORS + '" ') else " " for line in text.splitlines())
    return bool(re.fullmatch("x +x+", filled.strip()))


def _unclear(first: str) -> InputError:
    return InputError(
        f"“{first[:60]}” could be a header or a class. If it is a header, change it to “name”. "
        "If it is a class, add a first line “name” above it."
    )


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower())


def _is_label(cell: str) -> bool:
    """Such as “breed”, “species_name” or “[classes]”, but not “class 1”."""
    words = _words(cell)
    return bool(words) and all(map(_LABEL_WORD.fullmatch, words)) and not re.search("[0-9]", cell)


def _is_sort(cell: str) -> bool:
    """By its last word, as in “dog breed” and “Column1”; or a lone letter, as R's “x” and “V1”."""
    words = _words(cell)
    is_letter = re.fullmatch("[A-Za-z][0-9]*", cell)
    return bool(is_letter or (words and (_LABEL_WORD.fullmatch(words[-1]) or _SORT_WORD.fullmatch(words[-1]))))


def _names_the_file(cell: str, file_stem: str) -> bool:
    """As “bird” does birds.csv, and “Rasse” does rassen.csv."""
    name = " ".join(_words(cell))
    return bool(name and re.search(rf"\b{re.escape(name)}(e?[sn])?\b", " ".join(_words(file_stem))))


def _stands_out(first: str, rest: Sequence[str]) -> bool:
    """One word with a capital above names that have none, or the other way round."""
    if len(rest) < _FEW or not first.isalpha() or first.lower() == "background":
        return False
    if first.islower():
        return all(name[0].isupper() for name in rest)
    return first[0].isupper() and all(map(str.islower, rest))
