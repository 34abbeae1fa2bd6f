"""A report as a terminal table, and as the JSON, CSV, LaTeX and figures in its folder."""

import json
from collections.abc import Sequence
from typing import Any

from tta_core.corruptions import CORRUPTIONS
from tta_core.errors import ExportError
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.report import report
from tta_core.export.csv_file import to_csv
from tta_core.export.latex import latex_text
from tta_core.export.pictures import pdf_of
from tta_core.figures import theme
from tta_core.figures.live import Figure, resolve
from tta_core.run.recipe import PromptSettings
from tta_core.storage import write_for_user
from tta_core.words import counted

Report = dict[str, Any]


def cells(summary: Report) -> list[list[str]]:
    """The main table as text, with its header."""

    def spread(row: Report, key: str) -> str:
        return f"{row[key]:.1f}" + ("" if row[f"{key}_std"] is None else f" ± {row[f'{key}_std']:.1f}")

    table = [["Method", "Top-1", "95% interval", "Top-5", "ECE", "Gain", "95% interval", "Fixed", "Broke", "Seconds"]]
    for name, row in summary["results"].items():
        gain = (
            [
                f"{row['gain']:+.1f}",
                "{:+.1f} to {:+.1f}".format(*row["gain_interval"]),
                str(row["fixed"]),
                str(row["broke"]),
            ]
            if row["gain_interval"]
            else [""] * 4
        )
        accuracy = [
            spread(row, "top1"),
            "{:.1f} to {:.1f}".format(*row["top1_interval"]),
            spread(row, "top5"),
            spread(row, "ece"),
        ]
        table.append([summary["labels"][name], *accuracy, *gain, f"{row['seconds']:.3f}"])
    return table


def heading(summary: Report) -> str:
    settings, left = summary["settings"], summary["images_left"]
    facts = [f"{settings['views']} views"]
    if settings["augmix"] == "on":
        facts.append("AugMix")
    if corruption := CORRUPTIONS.get(settings["corruption"]):
        facts.append(f"{corruption.label} at severity {settings['severity']}")
    if settings["coop"] or settings["ensemble"] == "on":
        facts.append("a trained prompt" if settings["coop"] else "the 80 templates")
    elif settings["template"] != PromptSettings.template:
        facts.append(f"the prompt “{settings['template']}”")
    to_do = f" ({left:,} still to do)" if left else ""
    return (
        f"{summary['images']:,} images{to_do}, labelled by {summary['layout']}; "
        f"{summary['class_count']:,} classes; {'; '.join(facts)}; "
        f"{counted(settings['seeds'], 'seed')}; "
        f"{settings['model']} in {settings['precision']}. Gain is over zero-shot, on the same images. "
        f"Seconds are the median for an image, "
        f"after {summary['encoding_seconds']:.2f} s of encoding that all methods share."
    )


def terminal(summary: Report) -> str:
    table = cells(summary)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table]
    if unreadable := summary["unreadable"]:
        lines += ["", f"{len(unreadable)} unreadable, and not counted above. The same command tries them again."]
        lines += [f"  {image!r}: {reason!r}" for image, reason in unreadable.items()]
    return "\n".join([heading(summary), "", *lines, *summary.get("notes", [])])


def latex(table: Sequence[Sequence[str]]) -> bytes:
    rows = [" & ".join(map(latex_text, row)) + r" \\" for row in table]
    lines = [
        rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}",
        r"\hline",
        rows[0],
        r"\hline",
        *rows[1:],
        r"\hline",
        r"\end{tabular}",
    ]
    return ("\n".join(lines) + "\n").encode()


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
    figure = theme.figure(
        [table], xaxis=axis("column"), yaxis=axis("row", autorange="reversed"), title=title, width=360, height=240
    )
    figure["layout"] |= {"margin": theme.margin(42, 2, 22, 40), "paper_bgcolor": "white"}
    return resolve(figure, {"theme": "light"})


def write_report(results: ResultsFolder) -> Report:
    summary = report(results)

    def columns(row: Report) -> Report:
        flat = {key: value for key, value in row.items() if not key.endswith("_interval")}
        for key in ("top1", "gain"):
            flat[f"{key}_low"], flat[f"{key}_high"] = row[f"{key}_interval"] or (None, None)
        return flat

    files = {
        "report.json": json.dumps(summary, indent=1).encode(),
        "report.csv": to_csv(
            {"method": name} | columns(row) | {"label": summary["labels"][name]}
            for name, row in summary["results"].items()
        ),
        "report.tex": latex(cells(summary)),
    }
    for name, sweep in summary["sweeps"].items():
        header = [f"{sweep['row_name']} / {sweep['column_name']}", *(f"{value:g}" for value in sweep["columns"])]
        rows = list(zip(sweep["rows"], sweep["top1"], strict=True))
        files[f"sweep-{name}.csv"] = to_csv(dict(zip(header, [value, *row], strict=True)) for value, row in rows)
        files[f"sweep-{name}.tex"] = latex(
            [header, *([f"{value:g}", *(f"{each:.1f}" for each in row)] for value, row in rows)]
        )
    for name, content in files.items():
        write_for_user(results.folder / name, content)
    try:
        for name, sweep in summary["sweeps"].items():
            write_for_user(results.folder / f"sweep-{name}.pdf", pdf_of(sweep_figure(sweep), "column"))
    except ExportError as error:
        summary["notes"] = ["", f"The sweeps' figures were not drawn. {error}"]
    return summary
