"""Finds the classes in a document's tree, and lays them out as a table."""

import re
from collections.abc import Sequence

from tta_core.errors import InputError
from tta_core.inputs.documents import Pairs
from tta_core.inputs.tables import Column, columns_of, has_own_numbers, headed_columns, is_header, is_id, is_id_header

_MAPS = r"(id|idx|index)_?(2|to)_?(label|class|name)s?|(label|class|name)s?_?(2|to)_?(id|idx|index)"
_LISTS = r"((class|label|category)_?)?names|classes|labels|categories"


def table_in(tree: Pairs | list[object]) -> list[Column]:
    if isinstance(tree, list):
        return _from_list(tree)
    keys, values = [key for key, _ in tree.items], [value for _, value in tree.items]
    nested = [(key, value) for key, value in tree.items if isinstance(value, Pairs | list) and not _is_templates(value)]
    if not nested:
        return _from_mapping(keys, list(map(_text, values)))
    if len(nested) == len(keys) > 1:
        if any(map(is_id_header, keys)) and any(map(is_header, keys)) and (columns := _side_by_side(tree)):
            return columns
        if all(map(is_id, keys)) or all(_has_id(value) for value in values):
            return _keyed(keys, values)
    candidates = _named_lists(nested) or nested
    if len(candidates) > 1:
        named = ", ".join(f"“{key[:40]}”" for key, _ in candidates[:8]) + (", …" if len(candidates) > 8 else "")
        raise InputError(f"The file holds several lists: {named}. Keep only the one with the classes.")
    return table_in(candidates[0][1])


def _named_lists(level: list[tuple[str, Pairs | list[object]]]) -> list[tuple[str, Pairs | list[object]]]:
    """The shallowest whose keys say that they are the classes, as in a model's or a data set's configuration."""
    while level:
        if maps := [item for item in level if re.fullmatch(_MAPS, item[0], re.IGNORECASE)]:
            return maps[:1]  # any other is its inverse
        if lists := [item for item in level if re.fullmatch(_LISTS, item[0], re.IGNORECASE)]:
            return lists
        inside = [node.items if isinstance(node, Pairs) else [("", each) for each in node] for _, node in level]
        level = [(key, value) for items in inside for key, value in items if isinstance(value, Pairs | list)]
    return []


def _from_list(items: Sequence[object]) -> list[Column]:
    if items and all(isinstance(item, list) for item in items):
        return headed_columns([list(map(_text, item)) for item in items if isinstance(item, list)])
    if records := [dict(item.items) for item in items if isinstance(item, Pairs)]:
        if len(records) < len(items):
            raise InputError("The list mixes records with other values.")
        if all(len(record) == 1 for record in records) and len({key for record in records for key in record}) > 1:
            return table_in(Pairs([pair for record in records for pair in record.items()]))
        return columns_of([[_text(record.get(key)) for key in records[0]] for record in records], list(records[0]))
    if not all(item is None or isinstance(item, str) for item in items):
        raise InputError("Every class name must be text.")
    names = Column("name", list(map(_text, items)))
    return [names] if all(names.cells) else [Column("id", list(map(str, range(len(items))))), names]


def _from_mapping(keys: list[str], values: list[str]) -> list[Column]:
    """From ids to names, or from names to ids."""
    numbers = [[int(each) for each in side if each.isdecimal() and len(each) < 10] for side in (keys, values)]
    keys_count = len(numbers[0]) == len(keys) and min(numbers[0], default=0) <= min(numbers[1], default=10**9)
    if 2 * sum(map(is_id, values)) > len(values) and not keys_count:
        return [Column("id", values, is_guessed=True), Column("name", keys)]
    if not any(map(is_id, keys)) and any(is_id(value) or value.lower() in ("true", "false") for value in values):
        raise InputError("The file holds no list of classes, only settings.")
    return [Column("id", keys), Column("name", values)]


def _keyed(keys: list[str], rows: list[object]) -> list[Column]:
    """Each value is a row. Its key is its id or its name, or only pandas' row number if the row has an id."""
    columns = _from_list(rows)
    if not is_id(keys[0]):
        return [Column("class", keys), *columns]
    return [Column("" if has_own_numbers(columns) else "class id", keys), *columns]


def _side_by_side(tree: Pairs) -> list[Column]:
    """A column under each key, as pandas writes them."""
    cells = [[each for _, each in value.items] if isinstance(value, Pairs) else value for _, value in tree.items]
    texts = [list(map(_text, each)) for each in cells if isinstance(each, list)]
    if len(set(map(len, texts))) > 1:
        return []
    return [Column(key, each) for (key, _), each in zip(tree.items, texts, strict=True) if any(each)]


def _has_id(value: object) -> bool:
    return isinstance(value, Pairs) and any(is_id_header(key) and is_id(_text(each)) for key, each in value.items)


def _is_templates(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) and "{" in each for each in value)


def _text(value: object) -> str:
    return "" if value is None or isinstance(value, Pairs | list) else str(value).strip()
