"""Rows as a CSV file that any spreadsheet reads as it is meant."""

import csv
from collections.abc import Iterable
from io import StringIO
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # the apostrophe keeps a spreadsheet from running it as a formula
        return "'" + value if value.startswith(_FORMULA_STARTS) else value
    value = value.item() if hasattr(value, "item") else value
    return f"{value:.8g}" if isinstance(value, float) else value


def to_csv(rows: Iterable[dict[str, Any]]) -> bytes:
    """With a byte-order mark, without which Excel misreads other scripts."""
    cells = [{key: _cell(value) for key, value in row.items()} for row in rows]
    text = StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in cells for key in row)))
    writer.writeheader()
    writer.writerows(cells)
    return text.getvalue().encode("utf-8-sig")
