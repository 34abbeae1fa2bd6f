"""Table 7 of the MTA paper, for one photo: the answer and the effective number of views at each λ and λ_y."""

from functools import partial
from itertools import product

from tta_core.figures import theme
from tta_core.figures.key import Entry
from tta_core.figures.live import Figure
from tta_core.figures.theme import INK, SMALL_SIZE, font, labels, scatter
from tta_core.methods.mta import LAMBDA_YS, LAMBDAS
from tta_core.methods.roster import flat_names
from tta_core.panels.focus import Focus
from tta_core.panels.map_keys import NARROW, class_axes, class_key, entries_for, key_rows
from tta_core.panels.map_print import class_entries
from tta_core.panels.mta import MTA_RESULT, mta_of
from tta_core.panels.panel import Panel, Rows


def _figure(focus: Focus, *, with_key: bool = True) -> Figure:
    run, palette, (current, _) = focus.run, focus.palette, mta_of(focus)
    cells, flat = current.lambda_grid(run.embeddings), flat_names(current)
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
            {flat["lambda_affinity"]: LAMBDAS[row], flat["lambda_entropy"]: LAMBDA_YS[column]} for row, column in places
        ],
        "hovertext": [f"{focus.class_label(top, 30)} {theme.percent(score)}" for top, score, _ in cells],
        "hoverinfo": "text",
    }
    counts = labels(columns, rows, [f"{effective:.0f}" for _, _, effective in cells], "middle center", font(SMALL_SIZE))
    answers = [top for top, _, _ in cells]
    entries = entries_for(focus, answers)
    key = class_key(palette, entries, "2", shapes=[palette.symbol(index) for index, _ in entries], grids=NARROW)
    symbols = {"size": 4, "color": list(map(palette, answers)), "symbol": list(map(palette.symbol, answers))}
    badges = scatter([column + 0.37 for column in columns], [row - 0.29 for row in rows], "markers", marker=symbols)
    top = 1 - 0.1 * key_rows(len(entries))["narrow"] if with_key else 1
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
        [tiles, badges, counts, key] if with_key else [tiles, badges, counts],
        barmode="overlay",
        xaxis=ticks(
            f"evenness {theme.LAMBDA_Y}",
            LAMBDA_YS,
            range=[-0.55, len(LAMBDA_YS) - 0.45],
        ),
        yaxis=ticks("agreement λ", LAMBDAS, range=[len(LAMBDAS) - 0.45, -0.55], domain=[0, top]),
        shapes=shapes,
        **(class_axes(len(entries), "2", [0, 1], [top, 1], NARROW) if with_key else {}),
        margin=theme.margin(left=42, top=2, bottom=42),
    )


def _key(focus: Focus) -> list[Entry]:
    answers = [top for top, _, _ in mta_of(focus)[0].lambda_grid(focus.run.embeddings)]
    return class_entries(focus, entries_for(focus, answers))


def _rows(focus: Focus, _: int) -> Rows:
    points = mta_of(focus)[0].lambda_grid(focus.run.embeddings)
    for (first, second), (top, score, count) in zip(product(LAMBDAS, LAMBDA_YS), points, strict=True):
        answer = {"class": focus.run.class_names[top], "probability": score}
        yield {"lambda": first, "lambda_y": second, **answer, "effective_views": count}


GRID = Panel(
    name="grid",
    title="The λ grid",
    caption="The top class and the effective number of views at each λ and λ_y",
    needs=MTA_RESULT,
    figure=_figure,
    printed=partial(_figure, with_key=False),
    key=_key,
    table=_rows,
    heights=(240, 290),
    chart=("λ grid", "The answer, and the number of effective views, at each setting."),
)
