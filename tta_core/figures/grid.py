"""Table 7 of the MTA paper, for one photo: the answer and the effective number of views at each λ and λ_y."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import torch
from torch.nn.functional import normalize

from tta_core.figures import theme
from tta_core.figures.live import Figure
from tta_core.figures.map_keys import NARROW, OTHER, class_axes, class_key, key_rows
from tta_core.figures.palette import Palette
from tta_core.figures.theme import INK, SMALL_SIZE, font, labels, scatter
from tta_core.methods.common import Embeddings
from tta_core.methods.mta import MTASettings, effective_count, last_row, updates
from tta_core.run.record import Run

LAMBDAS = (0, 0.5, 1, 2, 4, 8, 16)
LAMBDA_YS = (0.01, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 10, 100)

Cell = tuple[int, float, float]  # top class, its probability, effective views
_solved: WeakKeyDictionary[Embeddings, tuple[MTASettings, list[Cell]]] = WeakKeyDictionary()


def sweep(run: Run) -> list[Cell]:
    """Row by row. Kept for as long as the embeddings live, since moving λ or λ_y does not change it."""
    base = replace(run.recipe.mta, lambda_affinity=0, lambda_entropy=1)
    settings, cells = _solved.get(run.embeddings, (None, []))
    if settings != base:
        f = run.embeddings.views
        lambdas = torch.cartesian_prod(torch.tensor(LAMBDAS), torch.tensor(LAMBDA_YS)).split(1, dim=1)
        last = last_row(updates(f, run.view_probabilities, base, *lambdas))
        scores, tops = run.embeddings.probabilities(normalize(last.m, dim=1)).max(1)
        cells = list(zip(tops.tolist(), scores.tolist(), effective_count(last.y).tolist(), strict=True))
        _solved[run.embeddings] = base, cells
    return cells


def grid_figure(run: Run) -> Figure:
    palette, cells, current = Palette(run), sweep(run), run.recipe.mta
    places = [(row, column) for row in range(len(LAMBDAS)) for column in range(len(LAMBDA_YS))]
    rows, columns = (list(each) for each in zip(*places, strict=True))
    tiles = {
        "type": "bar",  # one rectangle a cell, with a colour and an opacity of its own
        "x": columns,
        "base": [row - 0.47 for row in rows],
        "y": [0.94] * len(cells),
        "width": 0.95,
        "marker": {
            "color": [palette(top) for top, _, _ in cells],
            "opacity": [round(0.15 + 0.5 * effective / len(run.views), 2) for _, _, effective in cells],
            "line": {"width": 0},
        },
        "customdata": [
            {"mta_lambda_affinity": LAMBDAS[row], "mta_lambda_entropy": LAMBDA_YS[column]} for row, column in places
        ],
        "hovertext": [f"{theme.plain(run.class_names[top])} {theme.percent(score)}" for top, score, _ in cells],
        "hoverinfo": "text",
    }
    counts = labels(columns, rows, [f"{effective:.0f}" for _, _, effective in cells], "middle center", font(SMALL_SIZE))
    answers = [top for top, _, _ in cells]
    coloured = [(index, run.class_names[index]) for index in palette.colours if index in answers]
    entries = coloured + [(OTHER, "other classes")] * bool(set(answers) - palette.colours.keys())
    key = class_key(palette, entries, "2", shapes=[palette.symbol(index) for index, _ in entries], grids=NARROW)
    symbols = {"size": 4, "color": list(map(palette, answers)), "symbol": list(map(palette.symbol, answers))}
    badges = scatter([column + 0.37 for column in columns], [row - 0.29 for row in rows], "markers", marker=symbols)
    top = 1 - 0.1 * key_rows(len(entries))["narrow"]
    shapes = []
    if current.lambda_affinity in LAMBDAS and current.lambda_entropy in LAMBDA_YS:
        row, column = LAMBDAS.index(current.lambda_affinity), LAMBDA_YS.index(current.lambda_entropy)
        corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
        shapes.append({"type": "rect", **corners, "line": {"color": INK, "width": 2}})

    def ticks(title: str, values: tuple[float, ...], **options: object) -> Figure:
        texts = [f"{value:g}".removeprefix("0") or "0" for value in values]
        return theme.axis(
            title, tickvals=list(range(len(values))), ticktext=texts, showgrid=False, tickangle=0, **options
        )

    return theme.figure(
        [tiles, badges, counts, key],
        barmode="overlay",
        xaxis=ticks(
            f"evenness {theme.LAMBDA_Y}",
            LAMBDA_YS,
            range=[-0.55, len(LAMBDA_YS) - 0.45],
        ),
        yaxis=ticks("agreement λ", LAMBDAS, range=[len(LAMBDAS) - 0.45, -0.55], domain=[0, top]),
        shapes=shapes,
        **class_axes(len(entries), "2", [0, 1], [top, 1], NARROW),
        margin=theme.margin(left=42, top=2, bottom=42),
    )
