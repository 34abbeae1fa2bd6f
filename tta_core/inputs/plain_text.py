"""What people and programs put around the names in plain text: comments, and columns lined up with spaces."""

import re
from collections.abc import Sequence

from tta_core.inputs import tables

# Quoted text is matched too, so that a # inside it is passed over. “Pencil # 2” and “| # |” hold no comment.
_COMMENT = re.compile(r'("[^"]*")|\s(?:#+|//)(?:\s*$|\s+(?![0-9]+\s*$|[\s|,;]).*)')
_UNIQ = re.compile(r"(?:[ 0-9]{3}|[ 0-9]{6})[0-9] \S.*")
_GAP = re.compile(r"(?<=[\w)%]) {2,}(?=\w)")  # not the room left after a bullet or a colon
_HEADER = re.compile(r"(name|class|label|category) (count|total|images)", re.IGNORECASE)
_LAST_FIGURE = re.compile(r" (?=[0-9.,]+%?$)")


def without_comments(lines: Sequence[str]) -> list[str]:
    """A table's header is left whole, since a column may be called “# of images”."""
    kept = [_COMMENT.sub(lambda match: match[1] or "", line) for line in lines]
    if re.search("[,;|\t] *#", lines[0]) and any(map(tables.is_header, re.split("[,;|\t]", lines[0]))):
        kept[0] = lines[0]
    return [line for line in kept if line.strip(tables.SEPARATORS + " ")] or list(lines)


def aligned_rows(lines: Sequence[str]) -> list[list[str]] | None:
    """A table's rows, if spaces line up its columns and one of them holds numbers."""
    if len(lines) < 2 or any("\t" in line for line in lines):
        return None
    if counted := _counted_rows(lines):
        return counted
    rows = [_GAP.split(line.strip()) for line in lines]
    if _HEADER.fullmatch(lines[0].strip()):  # it makes a table even of single spaces
        rows[0] = lines[0].split()
    elif 2 * sum(len(row) > 1 for row in rows) < len(rows):
        return None
    width = max(map(len, rows))
    # The longest name may leave only one space before its number.
    rows = [row if len(row) == width else [*row[:-1], *_LAST_FIGURE.split(row[-1])] for row in rows]
    if rows[-1][0].startswith(("Name: ", "dtype: ")):  # pandas prints this under a column
        rows.pop()
    if len(rows[0]) == width - 1 and lines[0].startswith(" "):  # and no header above its index
        rows[0].insert(0, "")
    if len(rows[0]) == 1 and tables.is_header(rows[0][0]):  # value_counts() heads only the names
        rows[0].append("count")
    body = rows[1:]
    if width < 2 or not body or any(len(row) != width for row in body):
        return None
    columns = zip(*body, strict=True)
    return rows if any(all(tables.is_id(cell) or tables.is_figure(cell) for cell in each) for each in columns) else None


def _counted_rows(lines: Sequence[str]) -> list[list[str]] | None:
    """`uniq -c` pads its counts to four places or seven. A pasted first line may have lost its padding."""
    if not (all(map(_UNIQ.fullmatch, lines[1:])) and re.match(r" *[0-9]{1,9} \S", lines[0])):
        return None
    rows = [line.split(maxsplit=1) for line in lines]
    if not all(len(row) == 2 and row[0].isdecimal() for row in rows) or not any(line[0] == " " for line in lines):
        return None
    numbers = [int(number) for number, _ in rows]
    are_ids = 0 in numbers or numbers == list(range(1, len(rows) + 1))
    return [["id" if are_ids else "count", "name"], *rows]
