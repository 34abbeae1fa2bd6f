"""The pictures that only the story has."""

from typing import Any

from tta_core.figures import pictures, theme
from tta_core.figures.live import By, Figure, by, rounded
from tta_core.figures.theme import INK, MUTED, SMALL_SIZE, bars, font, hidden_axis, labels, percent, scatter
from tta_core.methods.built_in import REFERENCE
from tta_core.methods.common import top_classes
from tta_core.panels.focus import Focus
from tta_core.panels.galleries import gallery

CROPS_SHOWN = 6
Report = dict[str, Any]


def sentences_figure(focus: Focus) -> By:
    """The best few classes and the worst, by their cosine with the original or by the probability made from it."""
    run = focus.run
    cosines, probabilities = run.embeddings.classes @ run.embeddings.views[0], run.trace(REFERENCE).scores
    classes = list(dict.fromkeys([*top_classes(cosines, 4).tolist(), int(cosines.argmin())]))
    is_written = not (run.recipe.coop or run.recipe.is_ensemble)
    opening = theme.plain(run.recipe.prompt.template.partition("{}")[0], 14) if is_written else "… "
    names = [f"“{opening}{theme.class_label(run.class_names[index], 22)}”" for index in classes]
    rows, count = [row + 0.58 for row in range(len(classes))], len(classes)

    def figure(values: list[float], texts: list[str], full: float) -> Figure:
        data = [
            bars([full] * count, rows, theme.RULE, 0.22),
            bars(rounded(values), rows, list(map(focus.palette, classes)), 0.22),
            labels([0] * count, [row - 0.36 for row in rows], names, "middle right", font(13)),
            labels([full] * count, [row - 0.36 for row in rows], texts, "middle left", font(13)),
        ]
        return theme.figure(
            data, barmode="overlay", xaxis=hidden_axis(range=[0, full]), yaxis=hidden_axis(range=[5, 0])
        )

    near, likely = cosines[classes].tolist(), probabilities[classes].tolist()
    return by(
        "choice",
        [figure(near, [f"{x:.3f}" for x in near], 1.25 * abs(near[0])), figure(likely, list(map(percent, likely)), 1)],
    )


def crop_sheets(focus: Focus) -> list[Figure]:
    """The views a few at a time, each with CLIP's answer for it."""
    run, thumbnails = focus.run, pictures.thumbnails(focus.run)

    def entry(view: int) -> tuple[object, str]:
        top = focus.palette.predicted[view]
        return thumbnails[
            view
        ], f'<span style="color:{focus.palette(top)}">●</span> {theme.class_label(run.class_names[top], 14)}'

    def sheet(first: int) -> Figure:
        entries = list(map(entry, range(first, first + CROPS_SHOWN)))
        figure = gallery({"": entries[:3], " ": entries[3:]}, 1.25)
        figure["layout"]["xaxis"]["constraintoward"] = "center"
        return figure

    return [sheet(first) for first in range(0, len(run.views) - CROPS_SHOWN + 1, CROPS_SHOWN)]


def gains_figure(report: Report) -> By:
    """Each method's gain over zero-shot with its interval, or the photos that it fixed and broke."""
    results = {report["labels"][name]: row for name, row in report["results"].items() if name != REFERENCE}
    rows, places = list(results.values()), [float(place) for place in range(len(results))]
    names = [theme.printed_label(label, 18) for label in results]

    def figure(data: list[Figure], title: str, **axis: Any) -> Figure:
        return theme.figure(
            data,
            barmode="overlay",
            xaxis=theme.axis(title, **axis),
            yaxis=theme.axis(
                tickvals=places, ticktext=names, range=[len(rows) - 0.4, -0.6], showgrid=False, tickfont=font(13)
            ),
            shapes=[theme.vertical_line(0, color=INK)],
            margin=theme.margin(left=92, right=12, top=6, bottom=40),
        )

    spans = [end for row in rows for end in (*row["gain_interval"], None)]
    gains = [
        scatter(spans, [place for place in places for _ in range(3)], "lines", line={"color": MUTED, "width": 2}),
        scatter(
            [row["gain"] for row in rows],
            places,
            "markers+text",
            marker={"size": 11, "color": INK},
            text=[f"{row['gain']:+.1f}".replace("-", "−") for row in rows],
            textposition="top center",
            textfont=font(SMALL_SIZE),
        ),
    ]
    counts = [
        bars(
            [sign * row[key] for row in rows],
            places,
            colour,
            0.5,
            text=[f"{key} {row[key]}" for row in rows],
            textposition="outside",
            textfont=font(SMALL_SIZE),
            cliponaxis=False,
        )
        for key, sign, colour in (("fixed", 1, theme.NEAR), ("broke", -1, theme.ALARM))
    ]
    reach = 1.6 * max(row[key] for row in rows for key in ("fixed", "broke"))
    return by(
        "choice",
        [
            figure(gains, "points gained, with a 95% interval"),
            figure(
                counts, f"of {report['images']:,} photos", range=[-reach, reach], showticklabels=False, showgrid=False
            ),
        ],
    )
