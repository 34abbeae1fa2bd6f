"""Every method on the same views: its top classes, the weight that it gave each view, and its time."""

from collections import Counter
from typing import Any

import torch

from tta_core.figures import theme
from tta_core.figures.live import Asset, By, Figure, by, digest, rounded
from tta_core.figures.theme import MUTED, SMALL_SIZE, bars, font, hidden_axis, labels, percent, scatter
from tta_core.methods.built_in import BUILT_IN, REFERENCE
from tta_core.methods.common import most_confident
from tta_core.methods.traces import VOTE_SHARE
from tta_core.panels.focus import Focus
from tta_core.panels.headline import pieces
from tta_core.panels.panel import NOTHING, Panel, Rows
from tta_core.run.record import Run

# Where each part lies: across as a share of the width, and down as a share of its row.
_PLACES = {
    "wide": {
        "method": (0, 0.34),
        "summary": (0, 0.68),
        "classes": (0.295, 0.2),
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


def _title(run: Run, name: str, width: int) -> str:
    standing, method = run.standing(name), run.recipe.methods[name]
    notes = ["votes"] if standing.score_kind == VOTE_SHARE else []
    if method.note and name in BUILT_IN:  # a second use has its settings in its label
        notes.append(method.note)
    title = f"<b>{theme.printed_label(standing.label, width)}</b>"
    return f"{title} ({', '.join(notes)})" if notes else title


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return "&lt;1 ms"
    return f"{seconds:.1f} s" if seconds >= 0.1 else f"{1000 * seconds:.0f} ms"


def _facts(run: Run, name: str) -> list[str]:
    standing, facts = run.standing(name), []
    if run.has_true_class:
        rank = standing.true_class_rank
        facts.append(f"true class {'no votes' if rank is None else f'<b>#{rank}</b>'}")
    if len(standing.answers) > 1:
        facts.append(f"same on {standing.same_on_seeds}/{len(standing.answers)} seeds")
    if standing.seconds is not None:
        facts.append(_duration(standing.seconds))
    return facts


def _figure(focus: Focus) -> Figure:
    run, palette = focus.run, focus.palette
    methods, count = compared(run), len(run.views)
    order = most_confident(run.embeddings.logits(run.embeddings.views), count)
    given = [run.traces[name].view_weights(count) for name in methods]
    weighted = [row for row, each in enumerate(given) if each is not None]  # the others give only logits
    weights = torch.stack([each[order] for each in given if each is not None])
    heights = weights / weights.abs().amax(1, keepdim=True).clamp(min=1e-9)

    def drawn(screen: str) -> list[Figure]:
        wide, rows = screen == "wide", range(len(methods))

        def text(part: str, texts: list[str], position: str = "middle right", style: Any = None) -> Figure:
            x, y = _PLACES[screen][part]
            return labels([x] * len(texts), [row + y for row in rows], texts, position, style or font())

        data = [text("method", [_title(run, name, 30 if wide else 28) for name in methods])]
        if wide:
            summaries = [theme.plain(run.recipe.methods[name].summary, 42) for name in methods]
            data.append(text("summary", summaries, style=font(SMALL_SIZE, MUTED)))
        facts = [_facts(run, name) for name in methods]
        x, y = _PLACES[screen]["facts"]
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

        x, y = _PLACES[screen]["classes"]
        best = [
            (row, place, each)
            for row, name in enumerate(methods)
            for place, each in enumerate(run.top(name, 3 if wide else 2))
            if each["score"] >= 5e-4 or not place
        ]
        answers = [
            f"{focus.class_label(each['index'], 22 if wide else 19)} {percent(each['score'])}" for _, _, each in best
        ]
        data.append(
            scatter(
                [x if wide else x + 0.5 * place for _, place, _ in best],
                [row + y + (_LINE * place if wide else 0) for row, place, _ in best],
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

        x, y = _PLACES[screen]["views"]
        pitch, tall = (_VIEWS_END[screen] - x) / count, _VIEWS_HEIGHT[screen]
        across = rounded((x + pitch * (torch.arange(count) + 0.5)).repeat(len(weighted)))
        floors = [row + y for row in weighted for _ in range(count)]
        colours = [palette(palette.predicted[view]) for view in order.tolist()] * len(weighted)
        columns = {"orientation": "v", "x": across, "y": rounded(-tall * heights.flatten()), "base": floors}
        data.append(bars([], [], colours, pitch * 0.8) | columns)
        data.append(
            scatter(
                [end for _ in weighted for end in (x, _VIEWS_END[screen], None)],
                [row + y for row in weighted for _ in range(3)],
                "lines",
                line={"color": MUTED, "width": 0.6},
            )
        )
        pointable = {"marker": {"opacity": 0}, "customdata": order.tolist() * len(weighted), "hoverinfo": "none"}
        data.append(scatter(across, [floor - tall / 2 for floor in floors], "markers", **pointable))
        cursor = by("view", [across[place] for place in order.argsort().tolist()])
        shown = by("selection", {"shown": True, "hidden": False})
        pointer = {"symbol": "triangle-up", "size": 6, "color": theme.INK}
        data.append(
            scatter(
                [cursor] * len(weighted), [row + y + 0.07 for row in weighted], "markers", marker=pointer, visible=shown
            )
        )

        heads = {"classes": "top classes", "views": "weight of each view, the most confident first"}
        heads = heads if wide else {"method": "bars: weight of each view, the most confident first"}
        places = [_PLACES[screen][part][0] for part in heads]
        return [
            *data,
            labels(places, [0] * len(heads), list(heads.values()), "top right", font(SMALL_SIZE, MUTED)) | theme.LIFTED,
        ]

    rules = [
        {"type": "line", "x0": 0, "x1": 1, "y0": row, "y1": row, "line": {"color": theme.RULE, "width": 1}}
        for row in range(len(methods))
    ]
    data: By = by("screen", {screen: drawn(screen) for screen in _PLACES})
    figure = theme.figure(
        [],
        xaxis=hidden_axis(range=[0, 1]),
        yaxis=hidden_axis(range=[len(methods), 0]),
        shapes=rules,
        margin=theme.margin(top=20),
    )
    return figure | {"data": data}


def compare_story(focus: Focus) -> dict[str, Any]:
    run, reference = focus.run, focus.run.trace(REFERENCE).answer
    answers = Counter(run.traces[name].answer for name in compared(run) if name != REFERENCE)
    ((usual, count),) = answers.most_common(1)
    tally = f". {count} of {answers.total()} methods {'says' if count == 1 else 'say'} "
    return {
        "class_names": Asset(f"names-{digest(run.class_names)}", lambda: run.class_names),
        "compared_count": len(compared(run)),
        "headline": pieces(focus, "CLIP says ", reference, tally, usual, "."),
    }


def _rows(focus: Focus, _: int) -> Rows:
    run = focus.run
    for name in compared(run):
        standing, weights = run.standing(name), run.traces[name].view_weights(len(run.views))
        row: dict[str, Any] = {"method": name, "score_kind": standing.score_kind, "seconds": standing.seconds}
        row |= {"true_class_rank": standing.true_class_rank, "same_on_seeds": standing.same_on_seeds}
        for place, best in enumerate(run.top(name, 3), 1):
            row |= {f"class_{place}": best["name"], f"score_{place}": best["score"]}
        row |= {f"weight_{view}": None if weights is None else weights[view] for view in range(len(run.views))}
        yield row | {"label": standing.label}


COMPARE = Panel(
    name="compare",
    title="Every method",
    caption="Each method on the same views: its top classes, the weight that it gave each view (relative to its "
    "largest, and coloured by the view's top class), and its time after the shared encoding",
    needs=NOTHING,
    figure=_figure,
    table=_rows,
    heights=lambda focus: (20 + 58 * len(compared(focus.run)), 20 + 48 * len(compared(focus.run))),
    least_width=350,
    size="double",
    shows_every_method=True,
)
