"""A paper's first figure: for each photo, a row from zero-shot's answer to the method's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from torch import Tensor

from tta_core.figures import pictures, theme
from tta_core.figures.compose import Cell, compose, title_height
from tta_core.figures.key import Entry
from tta_core.figures.live import Figure, by, resolve
from tta_core.figures.palette import Colouring
from tta_core.figures.sheet import NARROW
from tta_core.figures.theme import MUTED, SMALL_SIZE, font, hidden_axis, percent, scatter
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.common import top_classes
from tta_core.methods.traces import VOTE_SHARE
from tta_core.panels import map_print
from tta_core.panels.evidence import LIMITS, contrast_of, evidence_figure
from tta_core.panels.focus import Focus
from tta_core.panels.grid import headings
from tta_core.panels.map import printed_map
from tta_core.panels.map_keys import OTHER, keyed_classes
from tta_core.panels.panel import ANSWER, Panel, Rows
from tta_core.panels.photo import photo_with
from tta_core.panels.still import Still, named

CROPS_SHOWN = 4
_GAP, _ROW_GAP, _HEAD, _LINE = 7, 8, 18, 15  # pixels
_BETWEEN, _TALLEST = 5, 150
_MAP_SCALE = {"wide": 0.72, "narrow": 0.5}


def _trust(focus: Focus) -> Tensor | None:
    """steps × views. A method with no path may still say which views it used in the end."""
    if focus.trace.path:
        return focus.path.trust
    weights = focus.trace.view_weights(len(focus.run.views))
    return None if weights is None else weights[None]


def _true_class(focus: Focus) -> list[int]:
    run = focus.run
    return [run.class_index(run.recipe.compare.true_class)] if run.has_true_class else []


def _classes(focus: Focus) -> list[int]:
    """Those that a row names: the true one, both answers, and the two that the evidence is about."""
    run, contrast = focus.run, contrast_of(focus) if focus.trace.path else None
    wanted = [*_true_class(focus), focus.trace.answer, run.trace(REFERENCE).answer]
    if contrast:
        wanted += contrast.classes
    elif len(set(wanted)) == 1:
        wanted += top_classes(focus.trace.scores, 2).tolist()
    names = [run.class_names[index] for index in wanted]
    return [index for place, index in enumerate(wanted) if names.index(names[place]) == place]


def _of_a_row(focus: Focus) -> Focus:
    """Only its own classes have a colour, and the first is the true class's in every row, or else the answer's."""
    focus = replace(focus, rival=[*focus.rival, *_true_class(focus)], callouts=(), view=None)
    order = [focus.run.class_names[index] for index in _classes(focus)]
    return replace(focus, colouring=Colouring(focus.style.colours, order, focus.style.class_colours))


def _photo(focus: Focus) -> Figure:
    return _flush(photo_with(focus.run, range(len(focus.run.views))))


def _evidence(focus: Focus) -> Figure:
    if not contrast_of(focus):
        return _blank()
    figure, original = _flush(evidence_figure(focus)), focus.run.views[0]
    if (original.width, original.height) == focus.run.photo.size:  # dashes around the whole photo would say nothing
        figure["layout"]["shapes"] = []
    return figure


def _flush(photo: Figure) -> Figure:
    photo["layout"] |= {"margin": theme.margin(), "annotations": []}
    return photo


def _blank() -> Figure:
    return theme.figure([], xaxis=hidden_axis(), yaxis=hidden_axis())


def _crops(focus: Focus) -> Figure:
    trust, exact = _trust(focus), pictures.exact_views(focus.run)
    assert trust is not None
    frames = []
    for row in trust:
        best = [view for view in row.argsort(descending=True, stable=True)[:CROPS_SHOWN].tolist() if row[view] > 0]
        size = {"xref": "x", "yref": "y", "sizex": 0.97, "sizey": 0.97}
        frames.append([size | {"source": exact[x], "x": n % 2 * 1.03, "y": n // 2 * 1.03} for n, x in enumerate(best)])
    return theme.figure(
        [scatter([None], [None], "markers")],
        images=by("step", frames),
        xaxis=hidden_axis(range=[0, 2], constrain="domain"),
        yaxis=hidden_axis(range=[2, 0], constrain="domain", scaleanchor="x"),
    )


def _scores(focus: Focus, step: int) -> Tensor:
    """With the 80 templates, the answer is their vote and not the last step's."""
    return focus.trace.scores if step >= len(focus.step_scores) - 1 else focus.step_scores[step]


def _marked(focus: Focus, index: int) -> str:
    return f"{focus.class_name(index)}\N{NO-BREAK SPACE}{focus.run.mark(index)}".strip()


def _height_of(names: list[list[str]]) -> int:
    return sum(_LINE * (len(lines) + 1) + _BETWEEN for lines in names) - _BETWEEN


def _answer(focus: Focus, scores: Tensor, width: float, height: float) -> Figure:
    """The top class in bold, over the row's others. Each has its marker on the map, and a bar."""
    palette, top, text = focus.palette, int(scores.argmax()), focus.style.font
    shown = [top, *(x for x in _classes(focus) if focus.run.class_names[x] != focus.run.class_names[top])]
    room = (width - 12) / 1.08  # as in bold
    names = [text.wrap(focus.class_name(x) if place else _marked(focus, x), room) for place, x in enumerate(shown)]
    while len(names) > 1 and _height_of(names) > height:
        names.pop()
    y, data = (height - _height_of(names) + _LINE) / 2, []
    for place, (index, lines) in enumerate(zip(shown, names, strict=False)):
        marker = map_print.class_entry(focus, index, "", is_shaped=map_print.has_shapes(focus)).marker
        written = lines if place else [f"<b>{line}</b>" for line in lines]
        downs = [y + _LINE * line for line in range(len(lines))]
        ink, share, y = font(SMALL_SIZE, MUTED if place else theme.INK), float(scores[index]), downs[-1] + _LINE
        length = width - text.width("100%") - 5
        data += [
            scatter([5], downs[:1], "markers", marker=marker, cliponaxis=False),
            theme.labels([12] * len(lines), downs, written, "middle right", ink),
            theme.bars([length], [y], theme.RULE, 6),
            theme.bars([length * share], [y], palette(index), 6),
            theme.labels([length + 3], [y], [percent(share)], "middle right", ink),
        ]
        y += _LINE + _BETWEEN
    return theme.figure(data, xaxis=hidden_axis(range=[0, width]), yaxis=hidden_axis(range=[height, 0]))


def _verdict(focus: Focus, step: int, width: float) -> str:
    """Both answers in a line, for a figure with no room for their columns."""
    parts: list[str] = []
    before = focus.run.trace(REFERENCE).scores
    for who, scores in (("Zero-shot", before), (theme.printed_label(focus.label, 12), _scores(focus, step))):
        top = int(scores.argmax())
        name = "<br>".join(focus.style.font.wrap(_marked(focus, top), width - 100))
        sign = "■" if focus.palette.symbol(top) == "square" and map_print.has_shapes(focus) else "●"
        name = f"<b>{name}</b>" if parts else name
        parts.append(f'{who} <span style="color:{focus.palette(top)}">{sign}</span> {name}')
    fits = focus.style.font.width(" → ".join(parts)) <= width
    return f'<span style="font-size:{SMALL_SIZE}px">{(" → " if fits else "<br>→ ").join(parts)}</span>'


@dataclass(frozen=True)
class _Column:
    name: str
    head: str
    breadth: float  # as a share of the row's height
    build: Callable[[Focus], Figure] | None = None  # the two answers have none


class Teaser:
    """A column that no run can fill is left out."""

    def __init__(self, stills: Sequence[Still], labels: Sequence[str], width: float) -> None:
        self._stills, self._width, self._is_narrow = stills, width, width < NARROW
        self._rows = [_of_a_row(still.focus) for still in stills]
        self._labels = headings(stills, labels, width) or [""] * len(stills)
        self._columns, self._scale = self._wanted(), _MAP_SCALE["narrow" if self._is_narrow else "wide"]
        self._inside = width - _GAP * (len(self._columns) - 1)

    def _wanted(self) -> list[_Column]:
        rows, narrow = self._rows, self._is_narrow
        shape = max(min(1.5, row.run.photo.width / row.run.photo.height) for row in rows)
        has_path = all(row.trace.path for row in rows)
        label = rows[0].label if len({row.label for row in rows}) == 1 else "Adapted"
        votes = " (votes)" if all(row.trace.score_kind == VOTE_SHARE for row in rows) else ""
        offered = [
            (_Column("photo", "Photo", max(shape, 0.7), _photo), True),
            (_Column(REFERENCE, "Zero-shot", 1.12), not narrow),
            (_Column("crops", "Trusted crops", 1, _crops), all(_trust(row) is not None for row in rows)),
            (_Column("evidence", "Evidence", max(shape, 0.7), _evidence), has_path and any(map(contrast_of, rows))),
            (_Column("map", "Views and path", 1.3 if narrow else 1.75, printed_map), has_path),
            (_Column("answer", theme.printed_label(label, 18) + votes, 1.12), not narrow),
        ]
        return [column for column, is_wanted in offered if is_wanted]

    def _titles(self, step: int) -> list[str]:
        verdicts = [_verdict(row, step, self._width) if self._is_narrow else "" for row in self._rows]
        return ["<br>".join(filter(None, both)) for both in zip(self._labels, verdicts, strict=True)]

    def _around_rows(self, titles: list[str]) -> float:
        return _HEAD + sum(map(title_height, titles)) + _ROW_GAP * (len(titles) - 1)

    @property
    def height(self) -> float:
        row = min(_TALLEST, self._inside / sum(column.breadth for column in self._columns))
        return self._around_rows(self._titles(max(still.step for still in self._stills))) + row * len(self._rows)

    @property
    def key(self) -> list[Entry]:
        """Beside its name, each class has its marker. So only the rest are keyed."""
        if not any(column.name == "map" for column in self._columns):
            return []
        entries = []
        for row in self._rows:
            unnamed = [(index, text) for index, text in keyed_classes(row) if index <= OTHER]
            entries += map_print.class_entries(row, unnamed, is_shaped=map_print.has_shapes(row))
            entries += [*map_print.mark_entries(row), *map_print.size_entries(row, self._scale)]
        return entries

    def draw(self, step: int, height: float) -> Figure:
        titles = self._titles(step)
        down = max(10, (height - self._around_rows(titles)) / len(titles))
        widths = self._widths(down)
        lefts = [sum(widths[:place]) + _GAP * place for place in range(len(widths))]
        cells, top = [], float(_HEAD)
        for place, (still, title) in enumerate(zip(self._stills, titles, strict=True)):
            if title:
                cells.append(Cell(resolve(_blank(), still.state), title, (0, top + 2, self._width, 30)))
            top += title_height(title)
            for column, left, across in zip(self._columns, lefts, widths, strict=True):
                figure = self._cell(place, column, min(step, still.last_step), across, down)
                cells.append(Cell(figure, "", (left, top, across, down)))
            top += down + _ROW_GAP
        whole = compose(cells, self._width, height)
        head = {"xref": "paper", "yref": "paper", "y": 1, "yanchor": "top", "showarrow": False, "borderpad": 0}
        head |= {"xanchor": "center", "font": {"size": SMALL_SIZE}}
        whole["layout"]["annotations"] += [
            head | {"text": f"<b>{column.head}</b>", "x": (left + across / 2) / self._width}
            for column, left, across in zip(self._columns, lefts, widths, strict=True)
        ]
        return whole

    def _widths(self, down: float) -> list[float]:
        """Pictures keep their shape in a low row, and the words and the map take what that leaves."""
        unit = self._inside / sum(column.breadth for column in self._columns)
        fixed = {x.name: x.breadth * min(unit, down) for x in self._columns if x.build and x.name != "map"}
        others = sum(column.breadth for column in self._columns if column.name not in fixed)
        spare = self._inside - sum(fixed.values())
        return [fixed.get(column.name) or spare * column.breadth / others for column in self._columns]

    def _cell(self, place: int, column: _Column, step: int, width: float, height: float) -> Figure:
        still, row = self._stills[place], self._rows[place]
        if build := column.build:
            figure = still.frame(f"teaser {column.name}", lambda _: build(row), step)
        else:
            scores = row.run.trace(REFERENCE).scores if column.name == REFERENCE else _scores(row, step)
            figure = named(column.name, resolve(_answer(row, scores, width - 4, height), still.state))
            figure["layout"]["margin"] = theme.margin(left=2, right=2)
        if column.name == "map":
            map_print.framed(map_print.miniature(figure, self._scale), resolve(theme.RULE, still.state))
        return figure


def _caption(focus: Focus) -> str:
    parts = ["the photo", "zero-shot CLIP's answer"]
    if _trust(focus) is not None:
        parts.append(f"the crops that {focus.label} weighs most")
    has_evidence = focus.trace.path and contrast_of(focus)
    if has_evidence:
        parts.append("the evidence for its answer against the rival class (any dashed square is the original view)")
    if focus.trace.path:
        projection = focus.options["projection"].upper()
        parts.append(f"the views on a {projection}, with area showing {focus.path.trust_name}, and its path")
    text = f"A row shows {'; '.join(parts)}; and the answer of {focus.label}"
    return f"{text}. {LIMITS.replace('It is', 'The evidence is')}" if has_evidence else text


def _rows(focus: Focus, step: int) -> Rows:
    run, before, after = focus.run, focus.run.trace(REFERENCE).scores, _scores(focus, step)
    for index in _classes(_of_a_row(focus)):
        yield {"class_index": index, "class": run.class_names[index], "zero_shot": before[index], "score": after[index]}


TEASER = Panel(
    name="teaser",
    title="Teaser",
    caption=_caption,
    needs=ANSWER,
    table=_rows,
    spread=Teaser,
    size="double",
    needs_photo=True,
    needs_layout=True,
)
