"""The story as a 16:9 PDF, with one headline and one picture a slide."""

import textwrap

from tta_core.export.pictures import pdf_of_pages
from tta_core.figures import theme
from tta_core.figures.compose import Cell, compose
from tta_core.figures.finish import in_style
from tta_core.figures.live import Figure, resolve
from tta_core.figures.sheet import Sheet
from tta_core.figures.style import Style
from tta_core.learn.slides import Slide
from tta_core.panels.options import DEFAULT_FRAME

_STYLE = Style(text_size=13.2)  # 800 × 450 pixels
_SHEET = Sheet.of("slide", _STYLE)
_BORDER, _HEAD, _FOOT, _GAP = 28, 80, 26, 24  # pixels


def _page(slide: Slide) -> Figure:
    width, height, frame = _SHEET.width, _SHEET.height or 0, DEFAULT_FRAME | slide.frame
    frame["tnt_step"] = frame["step"]
    shares = [1.0] if len(slide.figures) == 1 else [0.42, 0.58]
    across, left, cells = width - 2 * _BORDER + _GAP, float(_BORDER), []
    for figure, share in zip(slide.figures, shares, strict=True):
        cells.append(Cell(resolve(figure, frame), "", (left, _HEAD, share * across - _GAP, height - _HEAD - _FOOT)))
        left += share * across
    page = compose(cells, width, height)
    words = "".join(piece["text"] + (f" {piece['mark']}" if "mark" in piece else "") for piece in slide.headline)
    headline = "<br>".join(theme.plain(line, 200) for line in textwrap.wrap(words, 66, max_lines=2, placeholder="…"))
    place = {
        "xref": "paper",
        "yref": "paper",
        "x": _BORDER / width,
        "xanchor": "left",
        "align": "left",
        "showarrow": False,
    }
    notes = [
        place | {"text": f"<b>{headline}</b>", "y": 0.955, "yanchor": "top", "font": theme.font(21)},
        place
        | {"text": theme.plain(slide.credit, 120), "y": 0.012, "yanchor": "bottom", "font": theme.font(9, theme.MUTED)},
    ]
    page["layout"]["annotations"] += resolve(notes, frame)
    return _SHEET.holding(in_style(page, _STYLE, frame), height)


def deck(slides: list[Slide]) -> bytes:
    return pdf_of_pages(list(map(_page, slides)))
