"""Several finished figures as one, each in its own rectangle. The result can be composed again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tta_core.figures.live import Figure
from tta_core.figures.theme import TEXT_SIZE

TITLE_HEIGHT, _TITLE_LINE = 20, 16
_NUMBERED = r"([xy]axis|legend)(\d*)"


@dataclass(frozen=True)
class Cell:
    figure: Figure
    title: str
    box: tuple[float, float, float, float]  # left, top, width, height, in pixels


def title_height(title: str) -> int:
    return TITLE_HEIGHT + _TITLE_LINE * title.count("<br>") if title else 0


def compose(cells: Sequence[Cell], width: float, height: float) -> Figure:
    """The first cell keeps the names of its axes, its legend and its traces."""
    shared = {key: cells[0].figure["layout"][key] for key in ("font", "paper_bgcolor", "plot_bgcolor")}
    layout: dict[str, Any] = shared | {"width": width, "height": height, "showlegend": True, "barmode": "overlay"}
    layout |= {
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False},
        "shapes": [],
        "images": [],
        "annotations": [],
    }
    data = []
    for cell in cells:
        taken = max((int(own[2] or 1) for key in layout if (own := re.fullmatch(_NUMBERED, key))), default=0)
        data += _Placement(cell, taken, width, height).add_to(layout)
    return {"data": data, "layout": layout}


class _Placement:
    """Numbers a cell's axes and legends after those that are `taken`, and maps its paper onto the whole figure's."""

    def __init__(self, cell: Cell, taken: int, width: float, height: float) -> None:
        self.cell, self.taken = cell, taken
        margin = cell.figure["layout"]["margin"]
        left, top, across, down = cell.box
        self.corner = {"x": left / width, "y": 1 - top / height}
        head = margin["t"] + title_height(cell.title)
        self.start = {"x": (left + margin["l"]) / width, "y": 1 - (top + down - margin["b"]) / height}
        inside = {"x": across - margin["l"] - margin["r"], "y": down - head - margin["b"]}
        self.span = {"x": max(inside["x"], 2) / width, "y": max(inside["y"], 2) / height}

    def paper(self, letter: str, value: float) -> float:
        return min(1, max(0, self.start[letter] + value * self.span[letter]))

    def renamed(self, name: str) -> str:
        """x2 → x5 if three are taken, and likewise xaxis2 and legend2."""
        return re.sub(r"\d*$", lambda own: str(self.taken + int(own[0] or 1)), name, count=1) if self.taken else name

    def add_to(self, whole: dict[str, Any]) -> list[Figure]:
        layout = self.cell.figure["layout"]
        for key, part in layout.items():
            if re.fullmatch(r"[xy]axis\d*", key):
                letter = key[0]
                links = {"anchor": "y" if letter == "x" else "x"} | {
                    link: part[link] for link in ("anchor", "scaleanchor") if link in part
                }
                domain = [self.paper(letter, end) for end in part.get("domain", (0, 1))]
                whole[self.renamed(key)] = (
                    part | {link: self.renamed(name) for link, name in links.items()} | {"domain": domain}
                )
            elif re.fullmatch(r"legend\d*", key):
                whole[self.renamed(key)] = part | {letter: self.paper(letter, part[letter]) for letter in "xy"}
        for kind in ("shapes", "images", "annotations"):
            whole[kind] += map(self.item, layout.get(kind, []))
        heading = {"text": self.cell.title, "font": {"size": TEXT_SIZE}, "showarrow": False, "borderpad": 0}
        corner = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "top", "align": "left"}
        if self.cell.title:
            whole["annotations"].append(heading | self.corner | corner)
        return list(map(self.trace, self.cell.figure["data"]))

    def trace(self, trace: Figure) -> Figure:
        placed = trace | {f"{letter}axis": self.renamed(trace.get(f"{letter}axis", letter)) for letter in "xy"}
        placed["showlegend"] = bool(trace.get("showlegend") and self.cell.figure["layout"]["showlegend"])
        if placed["showlegend"]:
            placed["legend"] = self.renamed(trace.get("legend", "legend"))
        if "uid" in trace and self.taken:
            placed["uid"] = f"{trace['uid']}-{self.taken}"
        if bar := trace.get("marker", {}).get("colorbar"):
            placed["marker"] = trace["marker"] | {"colorbar": self.colour_bar(bar)}
        if bar := trace.get("colorbar"):
            placed["colorbar"] = self.colour_bar(bar)
        return placed

    def colour_bar(self, bar: Figure) -> Figure:
        length = bar["len"] * self.span["x" if bar.get("orientation") == "h" else "y"]
        return bar | {letter: self.start[letter] + bar[letter] * self.span[letter] for letter in "xy"} | {"len": length}

    def item(self, item: Figure) -> Figure:
        placed = dict(item)
        for letter in "xy":
            reference = item.get(f"{letter}ref", letter)
            references = reference if isinstance(reference, list) else [reference] * 2
            renamed = [re.sub(r"^[xy]\d*", lambda axis: self.renamed(axis[0]), each) for each in references]
            placed[f"{letter}ref"] = renamed if isinstance(reference, list) else renamed[0]
            for key, used in ((letter, references[0]), (f"{letter}0", references[0]), (f"{letter}1", references[1])):
                if key in item and used == "paper":
                    placed[key] = self.paper(letter, item[key])
            if f"size{letter}" in item and reference == "paper":
                placed[f"size{letter}"] *= self.span[letter]
        return placed
