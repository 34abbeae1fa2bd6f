"""Every method on the same views: its top classes, the weight that it gave each view, and its time."""

from typing import Any

import torch

from tta_core.figures import theme
from tta_core.figures.classes import bars
from tta_core.figures.live import By, Figure, by, rounded
from tta_core.figures.palette import Palette
from tta_core.figures.theme import MUTED, SMALL_SIZE, font, hidden_axis, labels, percent, scatter
from tta_core.methods import METHODS
from tta_core.methods.common import most_confident
from tta_core.run.record import Run

# Where each part lies: across as a share of the width, and down as a share of its row.
_PLACES = {
    "wide": {
        "method": (0, 0.34),
        "summary": (0, 0.68),
        "classes": (0.275, 0.2),
        "facts": (1, 0.2),
        "views": (0.53, 0.85),
    },
    "narrow": {
        "method": (0, 0.16),
        "summary": (0, 0),
        "classes": (0.015, 0.43),
        "facts": (1, 0.16),
        "views": (0, 0.88),
    },
}
_VIEWS_END, _VIEWS_HEIGHT = {"wide": 0.86, "narrow": 1}, {"wide": 0.68, "narrow": 0.28}
_LINE = 0.3


def compared(run: Run) -> list[str]:
    return [name for name, trace in run.traces.items() if trace.finished]


def _title(run: Run, method: str) -> str:
    notes = ["votes"] * (run.score_kind(method) == "vote share")
    if method == "tnt":
        notes.append(f"{run.recipe.tnt.steps} step{'s' * (run.recipe.tnt.steps > 1)}")
    return f"<b>{METHODS[method].label}</b>" + f" ({', '.join(notes)})" * bool(notes)


def _facts(run: Run, method: str) -> list[str]:
    seconds, facts = run.seconds.get(method), []
    if run.recipe.compare.true_class.strip():
        rank = run.rank_of_true_class(method)
        facts.append(f"true class {'no votes' if rank is None else f'<b>#{rank}</b>'}")
    if len(answers := run.answers_over_seeds(method)) > 1:
        facts.append(f"same on {answers.count(answers[0])}/{len(answers)} seeds")
    if seconds is not None:
        facts.append(
            f"{seconds:.1f} s" if seconds >= 0.1 else f"{1000 * seconds:.0f} ms" if seconds >= 1e-3 else "&lt;1 ms"
        )
    return facts


def compare_figure(run: Run) -> Figure:
    methods, palette, count = compared(run), Palette(run), len(run.views)
    order = most_confident(run.embeddings.logits(run.embeddings.views), count)
    weights = torch.stack([run.traces[name].view_weights(count)[order] for name in methods])
    heights = weights / weights.abs().amax(1, keepdim=True).clamp(min=1e-9)

    def drawn(room: str) -> list[Figure]:
        wide, rows = room == "wide", range(len(methods))

        def text(part: str, texts: list[str], position: str = "middle right", style: Any = None) -> Figure:
            x, y = _PLACES[room][part]
            return labels([x] * len(texts), [row + y for row in rows], texts, position, style or font())

        data = [text("method", [_title(run, name) for name in methods])]
        if wide:
            data.append(text("summary", [METHODS[name].summary for name in methods], style=font(SMALL_SIZE, MUTED)))
        facts = [_facts(run, name) for name in methods]
        x, y = _PLACES[room]["facts"]
        lines = [
            (row + 0.5 + _LINE * (place - (len(each) - 1) / 2), fact)
            for row, each in enumerate(facts)
            for place, fact in enumerate(each)
        ]
        if not wide:
            lines = [
                (row + y, " · ".join(each).replace("true class", "true").replace("same on ", ""))
                for row, each in enumerate(facts)
            ]
        data.append(
            labels(
                [x] * len(lines),
                [y for y, _ in lines],
                [fact for _, fact in lines],
                "middle left",
                font(SMALL_SIZE, MUTED),
            )
        )

        x, y = _PLACES[room]["classes"]
        best = [
            (row, place, each)
            for row, name in enumerate(methods)
            for place, each in enumerate(run.top(name, 3 if wide else 2))
            if each["score"] >= 5e-4 or not place
        ]
        answers = [f"{theme.plain(each['name'], 22 if wide else 19)} {percent(each['score'])}" for _, _, each in best]
        data.append(
            scatter(
                [x + 0.5 * place * (not wide) for _, place, _ in best],
                [row + y + _LINE * place * wide for row, place, _ in best],
                "markers+text",
                text=[
                    f" {answer}" if place else f" <b>{answer}</b>"
                    for answer, (_, place, _) in zip(answers, best, strict=True)
                ],
                textposition="middle right",
                textfont=font(SMALL_SIZE),
                marker={"size": 8, "color": [palette(each["index"]) for _, _, each in best]},
                cliponaxis=False,
            )
        )

        x, y = _PLACES[room]["views"]
        pitch, tall = (_VIEWS_END[room] - x) / count, _VIEWS_HEIGHT[room]
        across = rounded((x + pitch * (torch.arange(count) + 0.5)).repeat(len(methods)))
        floors = [row + y for row in rows for _ in range(count)]
        colours = [palette(palette.predicted[view]) for view in order.tolist()] * len(methods)
        columns = {"orientation": "v", "x": across, "y": rounded(-tall * heights.flatten()), "base": floors}
        data.append(bars([], [], colours, pitch * 0.8) | columns)
        data.append(
            scatter(
                [end for _ in rows for end in (x, _VIEWS_END[room], None)],
                [row + y for row in rows for _ in range(3)],
                "lines",
                line={"color": MUTED, "width": 0.6},
            )
        )
        pointable = {"marker": {"opacity": 0}, "customdata": order.tolist() * len(methods), "hoverinfo": "none"}
        data.append(scatter(across, [floor - tall / 2 for floor in floors], "markers", **pointable))
        cursor = by("view", [across[place] for place in order.argsort().tolist()])
        shown = by("selection", {"shown": True, "hidden": False})
        pointer = {"symbol": "triangle-up", "size": 6, "color": theme.INK}
        data.append(
            scatter([cursor] * len(methods), [row + y + 0.07 for row in rows], "markers", marker=pointer, visible=shown)
        )

        heads = {"classes": "top classes", "views": "weight of each view, the most confident first"}
        heads = heads if wide else {"method": "bars: weight of each view, the most confident first"}
        places = [_PLACES[room][part][0] for part in heads]
        return [
            *data,
            labels(places, [0] * len(heads), list(heads.values()), "top right", font(SMALL_SIZE, MUTED)) | theme.LIFTED,
        ]

    rules = [
        {"type": "line", "x0": 0, "x1": 1, "y0": row, "y1": row, "line": {"color": theme.RULE, "width": 1}}
        for row in range(len(methods))
    ]
    data: By = by("room", {room: drawn(room) for room in _PLACES})
    figure = theme.figure(
        [],
        xaxis=hidden_axis(range=[0, 1]),
        yaxis=hidden_axis(range=[len(methods), 0]),
        shapes=rules,
        margin=theme.margin(top=20),
    )
    return figure | {"data": data}


def template_votes_figure(run: Run) -> Figure:
    """How the 80 templates' MTA solves voted."""
    trace, palette = run.trace("mta"), Palette(run)
    assert trace.ballots is not None
    tally = trace.ballots.bincount(minlength=len(run.class_names))
    best = [each["index"] for each in run.top("mta", 4) if tally[each["index"]]]
    rows, votes = [row + 0.62 for row in range(len(best))], tally[best].tolist()
    above = [row - 0.36 for row in rows]
    data = [
        bars([len(trace.ballots)] * len(best), rows, theme.RULE, 0.26),
        bars(votes, rows, list(map(palette, best)), 0.26),
        labels([0] * len(best), above, [theme.plain(run.class_names[index]) for index in best], "middle right", font()),
        labels(
            [len(trace.ballots)] * len(best),
            above,
            [f"<b>{count}</b> of {len(trace.ballots)}" for count in votes],
            "middle left",
            font(),
        ),
    ]
    return theme.figure(
        data, barmode="overlay", xaxis=hidden_axis(range=[0, len(trace.ballots)]), yaxis=hidden_axis(range=[4, 0])
    )
