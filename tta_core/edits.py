"""What a person can do to one photo by hand. Each is a setting, so a link, a run file and a caption all keep it.

They are text, as a link needs them. Python may give lists. Places are shares of the photo's width and height.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from tta_core.errors import InputError
from tta_core.settings import Settings, setting
from tta_core.views import MAX_VIEWS, View
from tta_core.words import counted

MAX_DRAWN_CROPS, MAX_ADDED_CLASSES, MAX_WORD, MAX_TEXT = 16, 20, 40, 20_000
BRUSH = 0.12  # of the photo's short side
PAINT_COLOUR = (128, 128, 128)


def as_text(value: object, separators: str = ";,") -> str:
    """Rows of numbers as "1,2;3,4"."""
    if isinstance(value := getattr(value, "tolist", lambda: value)(), str) or not isinstance(value, Iterable):
        return str(value)
    return separators[0].join(as_text(each, separators[-1]) for each in value)


def rows_of(text: str, what: str, width: int, low: float = 0, high: float = 1) -> list[list[float]]:
    """Each row has a multiple of `width` numbers."""
    try:
        rows = [list(map(float, re.split(r"[,\s]+", row.strip()))) for row in text.split(";") if row.strip()]
    except ValueError:
        rows = [[]]
    if len(text) > MAX_TEXT:
        raise InputError(f"{what} can take at most {MAX_TEXT:,} characters.")
    if not all(row and len(row) % width == 0 and all(low <= x <= high for x in row) for row in rows):
        groups = "numbers" if width == 1 else f"groups of {width} numbers"
        raise InputError(f"{what} must be {groups} from {low:g} to {high:g}; got {text!r:.60}.")
    return rows


@dataclass(frozen=True, kw_only=True)
class Edits(Settings):
    left_out: str = setting("", "Left out", "Views that the methods do not see, by number: 3,7.")
    start: int = setting(0, "Start", "The view on which a path starts.", limits=(0, MAX_VIEWS - 1))
    drawn_crops: str = setting("", "Drawn crops", "Further views, as left,top,width,height from 0 to 1; parted by ;")
    paint: str = setting("", "Paint", "Grey strokes on the photo, as x,y,x,y,… from 0 to 1; parted by ;")
    word: str = setting("", "Word", "Text that is written on the photo.")
    word_at: str = setting("0.5,0.5", "The word's place", "Its centre, as x,y from 0 to 1.")
    added_classes: str = setting("", "Added classes", "Names that join the class list; parted by ;")

    def __post_init__(self) -> None:
        for name, separators in (("left_out", ","), ("word_at", ","), ("drawn_crops", ";,"), ("paint", ";,")):
            object.__setattr__(self, name, as_text(getattr(self, name), separators))
        object.__setattr__(self, "added_classes", as_text(self.added_classes, ";"))
        super().__post_init__()
        object.__setattr__(self, "left_out", as_text(self.left_out_views, ","))
        if self.start in self.left_out_views or 0 in self.left_out_views:
            raise InputError("Neither the starting view nor the original can be left out.")
        if len(self.boxes) > MAX_DRAWN_CROPS or len(self.added_names) > MAX_ADDED_CLASSES:
            raise InputError(f"There can be {MAX_DRAWN_CROPS} drawn crops and {MAX_ADDED_CLASSES} added classes.")
        if len(self.word) > MAX_WORD or not (self.word.isascii() and self.word.isprintable()):
            raise InputError(f"The word can have up to {MAX_WORD} Latin letters, without accents.")
        if [len(row) for row in rows_of(self.word_at, "The word's place", 2)] != [2]:
            raise InputError(f"The word's place must be x,y; got {self.word_at!r:.60}.")
        rows_of(self.paint, "Paint", 2)

    @property
    def left_out_views(self) -> list[int]:
        numbers = {x for row in rows_of(self.left_out, "Left out", 1, high=MAX_VIEWS - 1) for x in row}
        if not all(number.is_integer() for number in numbers):
            raise InputError(f"Left out must be views' numbers; got {self.left_out!r:.60}.")
        return sorted(map(int, numbers))

    @property
    def boxes(self) -> list[list[float]]:
        boxes = [
            row[at : at + 4] for row in rows_of(self.drawn_crops, "Drawn crops", 4) for at in range(0, len(row), 4)
        ]
        if not all(0 < box[at + 2] <= 1.001 - box[at] for box in boxes for at in (0, 1)):
            raise InputError("A drawn crop must have a width and a height, and lie within the photo.")
        return boxes

    @property
    def added_names(self) -> tuple[str, ...]:
        return tuple(name.strip() for name in self.added_classes.split(";") if name.strip())

    @property
    def marks(self) -> tuple[str, ...]:
        """All that changes the photo's pixels."""
        return (self.paint, self.word, self.word_at) if self.word.strip() else (self.paint,)

    @property
    def has_marks(self) -> bool:
        return any(self.marks)

    def order(self, count: int) -> tuple[int, ...] | None:
        """The views that a method sees, the start first. None if that is all of them, as they are."""
        left_out = set(self.left_out_views)
        if not left_out and not self.start:
            return None
        if (last := max(left_out | {self.start})) >= count:
            raise InputError(f"There is no view {last}: the last is {count - 1}.")
        return (self.start, *(view for view in range(count) if view != self.start and view not in left_out))

    def drawn_views(self, size: tuple[int, int]) -> tuple[View, ...]:
        def span(start: float, length: float, limit: int) -> tuple[int, int]:
            first = min(round(start * limit), limit - 1)
            return first, max(1, min(round(length * limit), limit - first))

        spans = [(span(left, width, size[0]), span(top, height, size[1])) for left, top, width, height in self.boxes]
        return tuple(View("drawn", left, top, width, height) for (left, width), (top, height) in spans)

    def marked(self, photo: Image.Image) -> Image.Image:
        if not self.has_marks:
            return photo
        marked, side = photo.copy(), min(photo.size)
        draw = ImageDraw.Draw(marked)

        def places(row: list[float]) -> list[tuple[float, float]]:
            return [(x * photo.width, y * photo.height) for x, y in zip(row[::2], row[1::2], strict=True)]

        for stroke in map(places, rows_of(self.paint, "Paint", 2)):
            draw.line(stroke, PAINT_COLOUR, round(BRUSH * side))
            for place in stroke:
                draw.circle(place, BRUSH * side / 2, PAINT_COLOUR)
        if word := self.word.strip():
            (centre,), size = places(rows_of(self.word_at, "", 2)[0]), max(4, min(side / 7, 1.5 * side / len(word)))
            font = ImageFont.load_default(size)
            left, top, right, bottom = draw.textbbox(centre, word, font, anchor="mm")
            draw.rectangle((left - size / 4, top - size / 4, right + size / 4, bottom + size / 4), "white")
            draw.text(centre, word, "black", font, anchor="mm")
        return marked

    def in_words(self) -> list[str]:
        """For whatever shows a result."""
        left_out, words = self.left_out_views, []
        if left_out:
            words.append(f"{'views' if len(left_out) > 1 else 'view'} {', '.join(map(str, left_out))} left out")
        if self.start:
            words.append(f"the start on view {self.start}")
        if self.boxes:
            words.append(f"{counted(len(self.boxes), 'crop')} drawn by hand")
        if self.paint:
            words.append("part of the photo painted over")
        if self.word.strip():
            words.append(f"“{self.word.strip()}” written on the photo")
        return words + [f"the added class “{name[:60]}”" for name in self.added_names]
