"""A report as a table, for a terminal, a notebook or a paper."""

import html
from collections.abc import Collection, Sequence

from tta_core.corruptions import CORRUPTIONS
from tta_core.evaluation.report import Report
from tta_core.export.latex import latex_text
from tta_core.run.recipe import PromptSettings
from tta_core.words import counted

Table = Sequence[Sequence[str]]  # with its header
STREAM_MARK = "†"
STREAM_NOTE = f"{STREAM_MARK} Sees other images of a shuffled stream."


def signed(number: float) -> str:
    return f"{round(number, 1) + 0.0:+.1f}".replace("-", "−")  # adding zero turns −0.0 into 0.0


def spread(row: Report, key: str) -> str:
    return f"{row[key]:.1f}" + ("" if row[f"{key}_std"] is None else f" ± {row[f'{key}_std']:.1f}")


def marked_label(summary: Report, key: str) -> str:
    return summary["labels"][key] + (f" {STREAM_MARK}" if summary["results"][key]["stream"] else "")


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def cells(summary: Report) -> list[list[str]]:
    """The main table as text, with its header. It counts each row's finished images, unless all have the same."""
    rows = summary["results"]
    header = ["Method", "Top-1", "95% interval", "Top-5", "ECE", "Gain", "95% interval", "Fixed", "Broke", "p"]
    table = [[*header, "Seconds", "Images"]]
    for key, row in rows.items():
        interval = "{:.1f} to {:.1f}".format(*map(abs, row["top1_interval"]))
        accuracy = [spread(row, "top1"), interval, spread(row, "top5"), spread(row, "ece")]
        gain = [""] * 5
        if row["baseline"]:
            gain = [signed(row["gain"]), " to ".join(map(signed, row["gain_interval"]))]
            gain += [str(row["fixed"]), str(row["broke"]), _p_value(row["p_corrected"])]
        table.append([marked_label(summary, key), *accuracy, *gain, f"{row['seconds']:.3f}", f"{row['images']:,}"])
    is_mixed = any(
        row["images"] != summary["images"] or "images" in summary["differences"][x] for x, row in rows.items()
    )
    return table if is_mixed else [line[:-1] for line in table]


def conditions(summary: Report) -> str:
    """The last call's. A row that differs says so in its label."""
    settings, left, varied = summary["settings"], summary["images_left"], summary["varied"]
    facts = [f"{summary['class_count']:,} classes"]
    if "views" not in varied:
        facts.append(counted(settings["views"], "view"))
    if settings["augmix"] == "on" and "augmix" not in varied:
        facts.append("AugMix")
    if (corruption := CORRUPTIONS.get(settings["corruption"])) and "corruption" not in varied:
        facts.append(corruption.label + ("" if "severity" in varied else f" at severity {settings['severity']}"))
    if settings["coop"]:
        facts.append("a trained prompt")
    elif settings["ensemble"] == "on" and "ensemble" not in varied:
        facts.append("the 80 templates")
    elif settings["template"] != PromptSettings.template and "template" not in varied:
        facts.append(f"the prompt “{settings['template']}”")
    if "seeds" not in varied:
        facts.append(counted(settings["seeds"], "seed"))
    to_do = f" ({left:,} still to do)" if left else ""
    images = f"{counted(summary['images'], 'image')}{to_do}, labelled by {summary['layout']}"
    return "; ".join([images, *facts, f"{settings['model']} in {settings['precision']}."])


def comparison(summary: Report) -> str:
    baselines = [row["baseline"] for row in summary["results"].values() if row["baseline"]]
    if not baselines:
        return ""
    over = summary["labels"][baselines[0]]
    if len(set(baselines)) > 1:
        over = f"{over.partition(' (')[0]} at the same settings"
    corrected = f", with Holm's correction for {len(baselines)} comparisons" if len(baselines) > 1 else ""
    return f"Gain is over {over}, on the same images; p is from McNemar's exact test{corrected}."


def stream_note(summary: Report) -> str:
    return STREAM_NOTE if any(row["stream"] for row in summary["results"].values()) else ""


def heading(summary: Report) -> str:
    seconds = f"Seconds are the median for an image, after {summary['encoding_seconds']:.2f} s of shared encoding."
    return " ".join(filter(None, [conditions(summary), comparison(summary), seconds, stream_note(summary)]))


def aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table]


def terminal(summary: Report) -> str:
    lines = aligned(cells(summary))
    if unreadable := summary["unreadable"]:
        lines += ["", f"{len(unreadable)} unreadable, and not counted above. The same command tries them again."]
        lines += [f"  {image!r}: {reason!r}" for image, reason in unreadable.items()]
    notes = ["", *summary["notes"]] if "notes" in summary else []
    return "\n".join([heading(summary), "", *lines, *notes])


def as_html(summary: Report) -> str:
    header, *body = ([html.escape(cell).replace("$", "<span>$</span>") for cell in row] for row in cells(summary))
    rows = [f'<th style="text-align: left">{row[0]}</th><td>{"</td><td>".join(row[1:])}</td>' for row in body]
    unreadable = [f"{len(summary['unreadable'])} unreadable images are not counted."] if summary["unreadable"] else []
    note = html.escape(" ".join([heading(summary), *unreadable, *summary.get("notes", [])]))
    return (
        f"<table><thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"
        f"<tbody><tr>{'</tr><tr>'.join(rows)}</tr></tbody></table><p>{note}</p>"
    )


def best_in(values: Sequence[float | None], *, lowest: bool = False) -> list[int]:
    """The rows, counting a header, whose value is the best as it is printed."""
    printed = {place: round(value, 1) for place, value in enumerate(values, 1) if value is not None}
    best = (min if lowest else max)(printed.values(), default=None)
    return [place for place, value in printed.items() if value == best]


def report_latex(summary: Report) -> bytes:
    """The columns that fit a paper's. The CSV has the rest."""
    table, rows = cells(summary), list(summary["results"].values())
    kept = [place for place, name in enumerate(table[0]) if name not in ("95% interval", "Fixed", "Broke", "Seconds")]
    bold = {
        (line, column)
        for column, key in enumerate(("top1", "top5", "ece"), 1)
        for line in best_in([row[key] for row in rows], lowest=key == "ece")
    }
    rules = [place for place, row in enumerate(rows, 1) if row["stream"]][:1]
    return latex([[line[place] for place in kept] for line in table], bold, rules, [stream_note(summary)])


def latex(
    table: Table, bold: Collection[tuple[int, int]] = (), rules: Collection[int] = (), notes: Sequence[str] = ()
) -> bytes:
    """A tabular, shrunk to the line if it is wider. `bold` has rows and columns; a rule goes above each of `rules`."""
    lines = [r"\hline"]
    for place, row in enumerate(table):
        texts = list(map(latex_text, row))
        if place == 1 or place in rules:
            lines.append(r"\hline")
        lines.append(" & ".join(rf"\textbf{{{x}}}" if (place, k) in bold else x for k, x in enumerate(texts)) + r" \\")
    lines.append(r"\hline")
    footnotes = [rf"\par\smallskip{{\footnotesize {latex_text(note)}\par}}" for note in notes if note]
    opening = [
        r"{\providecommand{\resizebox}[3]{#3}% without graphicx, it keeps its own width",
        r"\small\setlength{\tabcolsep}{4pt}%",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}",
    ]
    return "\n".join([*opening, *lines, r"\end{tabular}}}", *footnotes, ""]).encode()
