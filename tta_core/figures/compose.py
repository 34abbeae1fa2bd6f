"""Several finished figures as one, each in its own rectangle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tta_core.figures.live import Figure
from tta_core.figures.theme import TEXT_SIZE

TITLE_HEIGHT = 20


@dataclass(frozen=True)
class Cell:
    figure: Figure
    title: str
    box: tuple[float, float, float, float]  # left, top, width, height, in pixels


def compose(cells: Sequence[Cell], width: int, height: int) -> Figure:
    shared = {key: cells[0].figure["layout"][key] for key in ("font", "paper_bgcolor", "plot_bgcolor")}
    layout: dict[str, Any] = shared | {"width": width, "height": height, "showlegend": True, "barmode": "overlay"}
    layout |= {
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False},
        "shapes": [],
        "images": [],
        "annotations": [],
    }
    data = []
    for number, cell in enumerate(cells):
        data += _Placement(cell, number, width, height).add_to(layout)
    return {"data": data, "layout": layout}


class _Placement:
    """Gives a cell's axes and legend names of their own, and maps its paper onto the whole figure's."""

    def __init__(self, cell: Cell, number: int, width: int, height: int) -> None:
        self.cell, self.number = cell, number
        margin = cell.figure["layout"]["margin"]
        left, top, across, down = cell.box
        self.corner = {"x": left / width, "y": 1 - top / height}
        head = margin["t"] + (TITLE_HEIGHT if cell.title else 0)
        self.start = {"x": (left + margin["l"]) / width, "y": 1 - (top + down - margin["b"]) / height}
        self.span = {"x": (across - margin["l"] - margin["r"]) / width, "y": (down - head - margin["b"]) / height}

    def paper(self, letter: str, value: float) -> float:
        return min(1, max(0, self.start[letter] + value * self.span[letter]))

    def axis(self, name: str) -> str:
        """x2 → x12 in the second cell, and likewise xaxis2."""
        return re.sub(r"\d*$", lambda own: str(10 * (self.number + 1) + int(own[0] or 1)), name, count=1)

    def add_to(self, whole: dict[str, Any]) -> list[Figure]:
        layout, legend = self.cell.figure["layout"], f"legend{self.number + 2}"
        for key, axis in layout.items():
            if re.fullmatch(r"[xy]axis\d*", key):
                letter = key[0]
                links = {"anchor": "y" if letter == "x" else "x"} | {
                    link: axis[link] for link in ("anchor", "scaleanchor") if link in axis
                }
                domain = [self.paper(letter, end) for end in axis.get("domain", (0, 1))]
                whole[self.axis(key)] = (
                    axis | {link: self.axis(name) for link, name in links.items()} | {"domain": domain}
                )
        if "legend" in layout:
            whole[legend] = layout["legend"] | {letter: self.paper(letter, layout["legend"][letter]) for letter in "xy"}
        for kind in ("shapes", "images", "annotations"):
            whole[kind] += map(self.item, layout.get(kind, []))
        heading = {"text": self.cell.title, "font": {"size": TEXT_SIZE}, "showarrow": False, "borderpad": 0}
        if self.cell.title:
            whole["annotations"].append(
                heading | self.corner | {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "top"}
            )
        return [
            self.trace(trace) | ({"legend": legend} if trace.get("showlegend") else {})
            for trace in self.cell.figure["data"]
        ]

    def trace(self, trace: Figure) -> Figure:
        placed = trace | {f"{letter}axis": self.axis(trace.get(f"{letter}axis", letter)) for letter in "xy"}
        if "uid" in trace:
            placed["uid"] = f"{trace['uid']}-{self.number}"
        if bar := trace.get("marker", {}).get("colorbar"):
            moved = {letter: self.paper(letter, bar[letter]) for letter in "xy"} | {"len": bar["len"] * self.span["x"]}
            placed["marker"] = trace["marker"] | {"colorbar": bar | moved}
        return placed

    def item(self, item: Figure) -> Figure:
        placed = dict(item)
        for letter in "xy":
            reference = item.get(f"{letter}ref", letter)
            references = reference if isinstance(reference, list) else [reference] * 2
            renamed = [re.sub(r"^[xy]\d*", lambda axis: self.axis(axis[0]), each) for each in references]
            placed[f"{letter}ref"] = renamed if isinstance(reference, list) else renamed[0]
            for key, used in ((letter, references[0]), (f"{letter}0", references[0]), (f"{letter}1", references[1])):
                if key in item and used == "paper":
                    placed[key] = self.paper(letter, item[key])
            if f"size{letter}" in item and reference == "paper":
                placed[f"size{letter}"] *= self.span[letter]
        return placed
