"""An evaluation's figures, each with its caption and its numbers. They fit a paper's column."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from tta_core.errors import InputError
from tta_core.evaluation import tables
from tta_core.evaluation.outcomes import Outcome
from tta_core.evaluation.report import Analysis, Report, percent
from tta_core.evaluation.statistics import calibration_bins
from tta_core.figures import theme
from tta_core.figures.finish import in_style
from tta_core.figures.live import Figure, resolve
from tta_core.figures.sheet import Sheet
from tta_core.figures.style import Style
from tta_core.methods.built_in import DEFAULT_METHOD, REFERENCE

CURVE = "curve"
_TOP1 = "Top-1 accuracy (%)"
_LOSS, _GAIN = theme.CLASS_COLOURS[5], theme.CLASS_COLOURS[0]
_COLOURS = (*theme.CLASS_COLOURS[:4], _LOSS, theme.AGREES, theme.INK, theme.CLASS_COLOURS[4])  # the palest last
_CLASSES_SHOWN = 6  # at each end
_STREAM_POINTS = 200
_LABEL_GAP = 0.066  # of the plot's height
_LETTER = 6.1  # pixels across


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: Figure  # for either theme
    numbers: list[Report]


def names_of(analysis: Analysis) -> list[str]:
    """The charts that these results have."""
    curves = [f"{CURVE}-{name}" for name, lines in analysis.report["curves"].items() if lines]
    has_stream = any(outcome.row.streams for outcome in analysis.outcomes.values())
    return [*curves, *(["stream"] if has_stream else []), "reliability", "classes", "time"]


def usual_row(analysis: Analysis) -> str:
    """The one that a chart of a single row shows: the last call's stream, own method or MTA, at its last point."""

    def worth(outcome: Outcome) -> tuple[bool, ...]:
        row = outcome.row
        is_paired = outcome.key in analysis.pairings
        return is_paired, row.is_latest, not outcome.is_control, bool(row.description), row.method == DEFAULT_METHOD

    return max(reversed(analysis.outcomes.values()), key=worth).key


def chart_of(analysis: Analysis, name: str | None = None, row: str | None = None) -> Chart:
    names = names_of(analysis)
    if name is None or (name == CURVE and names[0].startswith(CURVE)):
        name = names[0]
    if name not in names:
        raise InputError(f"These results have no figure {name!r}. Choose from {', '.join(names)}.")
    if row is not None and row not in analysis.outcomes:
        raise InputError(f"{row!r} is not a row of the table. Choose from {', '.join(analysis.outcomes)}.")
    if name in OF_ONE_ROW:
        return OF_ONE_ROW[name](analysis, analysis.outcomes[row or usual_row(analysis)])
    if name.startswith(CURVE):
        return _curve(analysis, name.removeprefix(f"{CURVE}-"))
    return _stream(analysis) if name == "stream" else _time(analysis)


def _colour(analysis: Analysis, outcome: Outcome) -> Any:
    """A method has one colour in every chart."""
    methods = list(dict.fromkeys(each.row.method for each in analysis.outcomes.values()))
    methods = sorted((name for name in methods if name != REFERENCE), key=lambda name: name != DEFAULT_METHOD)
    if outcome.row.method == REFERENCE:
        return theme.MUTED
    return _COLOURS[methods.index(outcome.row.method) % len(_COLOURS)]


def _short(label: str, width: int = 24) -> str:
    return theme.printed_label(label, width)


def _bars(values: Sequence[float], intervals: Sequence[Sequence[float]], colour: Any) -> Figure:
    low, high = np.abs(np.array(intervals).T - values).tolist()
    return {"type": "data", "array": high, "arrayminus": low, "color": colour, "thickness": 1, "width": 0}


def _padded(values: Sequence[float], least: float = 1) -> tuple[float, float]:
    pad = max(0.04 * (max(values) - min(values)), least)
    return min(values) - pad, max(values) + pad


def _lines_figure(
    data: list[Figure], ends: list[tuple[float, str, Any]], span: tuple[float, float], x: Figure, y_title: str
) -> Figure:
    """Each line is named at its right end, as near to its height as the other names allow."""
    ends = sorted(ends, key=lambda end: end[0])
    wanted = (np.array([end[0] for end in ends]) - span[0]) / (span[1] - span[0])
    steps = min(_LABEL_GAP, 1 / len(ends)) * np.arange(len(ends))
    places = isotonic_regression(wanted - steps).x.clip(0, 1 - steps[-1]) + steps
    place = {"xref": "paper", "yref": "paper", "x": 1, "xanchor": "left", "yanchor": "middle", "showarrow": False}
    notes = [
        place | {"y": float(y), "text": _short(label), "font": theme.font(theme.SMALL_SIZE, colour), "xshift": 2}
        for y, (_, label, colour) in zip(places, ends, strict=True)
    ]
    right = round(10 + _LETTER * min(24, max(len(label) for _, label, _ in ends)))
    y_axis = theme.axis(y_title, range=list(span))
    return theme.figure(data, xaxis=x, yaxis=y_axis, annotations=notes, margin=theme.margin(40, right, 8, 36))


def _curve(analysis: Analysis, name: str) -> Chart:
    lines, results = analysis.report["curves"][name], analysis.report["results"]
    sloped = [line for line in lines if line["values"]]
    values = list(dict.fromkeys(value for line in sloped for value in line["values"]))
    if is_number := not any(isinstance(value, str | bool) for value in values):
        values.sort()
    places = dict(zip(values, _spaced(values) if is_number else range(len(values)), strict=True))
    first, last = min(places.values()), max(places.values())
    step = min(np.diff(list(places.values()))) * min(0.09, 0.5 / len(sloped))  # so that the intervals do not overlap

    data, ends, numbers, reach = [], [], [], []
    for line in lines:
        outcome, rows = analysis.outcomes[line["rows"][0]], [results[key] for key in line["rows"]]
        colour, label = _colour(analysis, outcome), _marked(line["label"], outcome)
        top1, intervals = [row["top1"] for row in rows], [row["top1_interval"] for row in rows]
        if line["values"]:
            shift = step * (sloped.index(line) - (len(sloped) - 1) / 2)
            x = [float(places[value] + shift) for value in line["values"]]
            data.append(theme.scatter(x, top1, "none", error_y=_bars(top1, intervals, colour), opacity=0.4))
            style = {"color": colour, "width": 1.6, "dash": "dot" if outcome.is_control else "solid"}
            data.append(theme.scatter(x, top1, "lines+markers", line=style, marker={"size": 5}))
            reach += [end for interval in intervals for end in interval]
        else:
            style = {"color": colour, "width": 1.2, "dash": "4px,3px"}
            data.insert(0, theme.scatter([2 * first - last, 2 * last - first], top1 * 2, "lines", line=style))
        reach += top1
        ends.append((top1[-1], label, colour))
        for value, row in zip(line["values"] or [None], rows, strict=True):
            low, high = row["top1_interval"]
            numbers.append({"method": label, f"at_{name}": value, "top1": row["top1"], "low": low, "high": high})

    ticks = [f"{value:g}" if is_number else theme.plain(str(value), max(6, 40 // len(values))) for value in values]
    pad = 0.04 * (last - first) + step * len(sloped) / 2
    title = analysis.titles[name]
    axis = {"tickvals": list(places.values()), "ticktext": ticks, "range": [first - pad, last + pad], "showgrid": False}
    figure = _lines_figure(data, ends, _padded(reach, 0.5), theme.axis(_short(title, 50), **axis), _TOP1)
    caption = "Bars are 95% intervals over the images. A dashed line is a method that this setting cannot change."
    return Chart(f"Accuracy against {title[:1].lower()}{title[1:]}", caption, figure, numbers)


def _spaced(values: Sequence[float]) -> list[float]:
    """On a linear or a logarithmic scale, whichever spreads them more evenly."""
    scales = [list(map(float, values))]
    if values[0] > 0:
        scales.append(list(map(math.log, values)))
    return max(scales, key=lambda scale: min(np.diff(scale)) / (scale[-1] - scale[0]))


def _marked(label: str, outcome: Outcome) -> str:
    return f"{label} {tables.STREAM_MARK}" if outcome.row.streams else label


def _stream(analysis: Analysis) -> Chart:
    streams = [outcome for outcome in analysis.outcomes.values() if outcome.row.streams]
    data, ends, numbers, reach = [], [], [], []
    baselines: set[str] = set()
    for outcome in streams:
        turns = outcome["turn"].argsort(1)  # each seed has its own order
        lines = [(outcome, outcome.right)]
        pairing = analysis.pairings.get(outcome.key)
        if pairing and len(pairing.places[0]) == len(outcome.images) and not pairing.theirs.row.streams:
            if pairing.theirs.key not in baselines:
                right = pairing.theirs.right[pairing.seed_rows(pairing.theirs)][:, pairing.places[1]].mean(0)
                lines.insert(0, (pairing.theirs, np.broadcast_to(right, turns.shape)))
            baselines.add(pairing.theirs.key)
        count = len(outcome.images)
        seen = np.unique(np.linspace(math.ceil(count / 20), count, _STREAM_POINTS).round().astype(int))
        for each, right in lines:
            so_far = (100 * np.take_along_axis(right, turns, 1).mean(0).cumsum()[seen - 1] / seen).round(2).tolist()
            colour, label = _colour(analysis, each), _marked(each.label(), each)
            data.append(theme.scatter(seen.tolist(), so_far, "lines", line={"color": colour, "width": 1.6}))
            ends.append((so_far[-1], label, colour))
            reach += so_far
            numbers += [{"method": label, "images": n, "top1": y} for n, y in zip(seen.tolist(), so_far, strict=True)]
    axis = theme.axis("Images seen", range=[0, max(len(each.images) for each in streams)], showgrid=False)
    figure = _lines_figure(data, ends, _padded(reach, 0.5), axis, "Top-1 accuracy so far (%)")
    caption = "On all the images so far, from the first twentieth on. A baseline takes them in the same order."
    return Chart("Accuracy along the stream", caption, figure, numbers)


def _reliability(analysis: Analysis, outcome: Outcome) -> Chart:
    pairing = analysis.pairings.get(outcome.key)
    data = [theme.scatter([0, 100], [0, 100], "lines", line={"color": theme.MUTED, "width": 1, "dash": "2px,3px"})]
    numbers = []
    for each in [pairing.theirs, outcome] if pairing else [outcome]:
        confidence, right = each["confidence"].ravel(), each.right.ravel()
        bins = calibration_bins(confidence)
        points = [
            {
                "method": each.label(),
                "confidence": percent(confidence[bins == number].mean()),
                "top1": percent(right[bins == number].mean()),
                "share": percent((bins == number).mean()),
            }
            for number in np.unique(bins)
        ]
        numbers += points
        x, y, share = ([point[key] for point in points] for key in ("confidence", "top1", "share"))
        marker = {"color": _colour(analysis, each), "size": [3 + 2.4 * math.sqrt(part) for part in share]}
        marker |= {"opacity": 0.9 if each is outcome else 0.45, "line": {"width": 0}}
        name = f"{_short(each.label(), 18)}, ECE {analysis.report['results'][each.key]['ece']:.1f}"
        data.append(theme.scatter(x, y, "markers", marker=marker, name=name, cliponaxis=False))
    axis = {"range": [-3, 103], "dtick": 20}
    figure = theme.figure(
        data,
        xaxis=theme.axis("Confidence (%)", **axis),
        yaxis=theme.axis(_TOP1, **axis),
        margin=theme.margin(42, 12, 30, 36),
        showlegend=True,
        legend=theme.legend(itemsizing="constant", y=1.03),
    )
    caption = "Answers in 15 bins of confidence; a larger point holds more. Below the diagonal, a method is too sure."
    return Chart(f"Reliability of {outcome.label()}", caption, figure, numbers)


def _classes(analysis: Analysis, outcome: Outcome) -> Chart:
    if not (pairing := analysis.pairings.get(outcome.key)):
        raise InputError(f"{outcome.label()} is paired with no row, so it has no gains. Choose another --method.")
    labels, names = outcome.labels[pairing.places[0]], outcome.listing.class_names
    counts, sums = np.bincount(labels), np.bincount(labels, pairing.gains)
    numbers = [
        {"class": names[k], "images": int(counts[k]), "gain": percent(sums[k] / counts[k])}
        for k in np.flatnonzero(counts)
    ]
    numbers.sort(key=lambda each: (-each["gain"], -each["images"]))
    up, down = [each for each in numbers if each["gain"] > 0], [each for each in numbers if each["gain"] < 0]
    shown = up[:_CLASSES_SHOWN] + down[-_CLASSES_SHOWN:]
    gains, rows = [each["gain"] for each in shown], [float(place) for place in range(len(shown))]
    ticks = [f"{theme.plain(each['class'].replace('_', ' '), 20)} ({each['images']:,})" for each in shown]
    over = f"Gain over {_short(pairing.theirs.label(), 20)} (points)"
    figure = theme.figure(
        [theme.bars(gains, rows, [_GAIN if gain > 0 else _LOSS for gain in gains], 0.66)],
        xaxis=theme.axis(over, range=list(_padded([0, *gains]))),
        yaxis=theme.axis(tickvals=rows, ticktext=ticks, range=[max(len(rows), 6) - 0.5, -0.5], showgrid=False),
        shapes=[theme.vertical_line(0)],
        margin=theme.margin(round(8 + _LETTER * min(25, max(map(len, ticks), default=4))), 12, 4, 36),
    )
    caption = (
        f"Of {len(numbers):,} classes, {len(up):,} gain and {len(down):,} lose. "
        f"Up to {_CLASSES_SHOWN} at each end are shown, with their number of images."
    )
    return Chart(f"Gains of {outcome.label()} by class", caption, figure, numbers)


def _time(analysis: Analysis) -> Chart:
    """Methods that share the encoding take nearly the same time, so they are named in the margin."""
    lines: dict[object, list[Outcome]] = {}
    for each in analysis.outcomes.values():
        lines.setdefault((each.row.method, each.is_control, *each.row.without("views").items()), []).append(each)
    data, ends, numbers = [], [], []
    for line in lines.values():
        line.sort(key=lambda each: each.row.settings.get("views", 1))
        rows = [analysis.report["results"][each.key] for each in line]
        seconds = [max(each.encoding_seconds + float(np.mean(each["seconds"])), 1e-4) for each in line]
        top1, colour = [row["top1"] for row in rows], _colour(analysis, line[0])
        style = {"line": {"color": colour, "width": 1.2}, "marker": {"size": 6}}
        data.append(theme.scatter(seconds, top1, "lines+markers", **style))
        leader = {"color": colour, "width": 0.6, "dash": "1px,3px"}
        data.insert(0, theme.scatter([seconds[-1], 1e6], top1[-1:] * 2, "lines", line=leader))
        ends.append((top1[-1], _marked(line[0].label("views") if len(line) > 1 else line[0].label(), line[0]), colour))
        numbers += [
            {"method": each.label(), "seconds": round(x, 4), "top1": y}
            for each, x, y in zip(line, seconds, top1, strict=True)
        ]
    span = _padded([math.log10(each["seconds"]) for each in numbers], 0.15)
    multiples = (1, 2, 5) if span[1] - span[0] < 2.5 else (1,)
    ticks = [multiple * 10.0**power for power in range(-4, 4) for multiple in multiples]
    axis = {"type": "log", "range": list(span), "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}
    top1_span = _padded([each["top1"] for each in numbers], 0.5)
    figure = _lines_figure(data, ends, top1_span, theme.axis("Seconds for an image", **axis), _TOP1)
    caption = "With the encoding of the views that a method uses. A line joins one method's numbers of views."
    return Chart("Accuracy against time", caption, figure, numbers)


OF_ONE_ROW: dict[str, Callable[[Analysis, Outcome], Chart]] = {"reliability": _reliability, "classes": _classes}


def sweep_figure(sweep: Report) -> Figure:
    def axis(side: str, **options: Any) -> Figure:
        name, values = sweep[f"{side}_name"], sweep[f"{side}s"]
        title = theme.LAMBDA_Y if name == "λ_y" else name
        return theme.axis(
            title,
            tickvals=list(range(len(values))),
            ticktext=[f"{value:g}" for value in values],
            showgrid=False,
            tickangle=0,
            **options,
        )

    table = {"type": "heatmap", "z": sweep["top1"], "colorscale": theme.AMOUNT_SCALE, "xgap": 1, "ygap": 1}
    table |= {"texttemplate": "%{z:.1f}", "textfont": {"size": theme.SMALL_SIZE}, "showscale": False}
    title = {"text": "Top-1 accuracy (%)", "font": theme.font(), "x": 0.5, "y": 0.98}
    axes = {"xaxis": axis("column"), "yaxis": axis("row", autorange="reversed")}
    state = {"theme": "light"}
    figure = resolve(theme.figure([table], **axes, title=title, margin=theme.margin(42, 2, 22, 40)), state)
    return Sheet.of("column").holding(in_style(figure, Style(), state), 240)
