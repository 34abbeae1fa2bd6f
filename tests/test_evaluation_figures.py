"""Curves, paired tests, and the tables and figures of a paper."""

import csv
import json
from functools import partial
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader
from scipy.stats import binomtest

from tests.own_methods import Loudest, Sharpen
from tests.test_stored_embeddings import numbers, small_folder
from tests.test_streams import embeddings_folder
from tta_core import TTAError, evaluate, save_results_figure, save_table
from tta_core.cli import main
from tta_core.evaluation import charts, statistics, tables
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.report import Analysis


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    embeddings_folder(root := tmp_path_factory.mktemp("data"))
    (root / "class_names.txt").write_text("".join(f"=<b>$x_{k}$</b>\n" for k in range(6)))
    return root


@pytest.fixture(scope="module")
def curve(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("curve")
    return out, evaluate(data, out, methods=["mean", Loudest(), "tda"], vary={"views": [10, 1, 4]})


def test_each_point_of_a_curve_is_an_evaluation_at_that_setting(curve, data, tmp_path):
    out, report = curve
    assert report["curves"]["views"][:2] == [
        {"label": "Zero-shot", "values": None, "rows": ["zero-shot"]},
        {"label": "Mean", "values": [1, 4, 10], "rows": ["mean-views-1", "mean-views-4", "mean-views-10"]},
    ]
    fresh = evaluate(data, tmp_path / "fresh", methods=["mean", "tda"], views=4)
    assert [each.expected for each in numbers(report, ["zero-shot", "mean-views-4", "tda-views-4"])] == numbers(fresh)
    assert main(["figure", str(out), "-o", str(tmp_path / "curve.csv")]) == 0
    point, row = rows_of(tmp_path / "curve.csv")[2], fresh["results"]["mean"]
    assert [float(point[key]) for key in ("at_views", "top1", "low", "high")] == [4, row["top1"], *row["top1_interval"]]


def test_severity_and_a_methods_own_setting_vary_and_too_few_views_are_passed_over(tiny, tmp_path):
    go = partial(evaluate, small_folder(tmp_path / "photos", count=1), methods=["mean"], model=tiny, views=2)
    report = go(tmp_path / "a", corruption="contrast", vary={"severity": [1, 5]})
    assert [row["baseline"] for row in report["results"].values()][2:] == [
        "zero-shot-severity-1",
        "zero-shot-severity-5",
    ]
    report = go(tmp_path / "a", vary={"corruption": ["none", "contrast"]})
    assert [line["values"] for line in report["curves"]["corruption"]] == [["none", "contrast"]] * 2
    go(tmp_path / "a", corruption="contrast", severity=5, seeds=2)  # a wider row takes no curve's point
    analysis = Analysis(ResultsFolder.open(tmp_path / "a"))
    assert len(charts.chart_of(analysis, "curve-severity").numbers) == 2 * 3
    assert len(charts.chart_of(analysis, "curve-corruption").numbers) == 2 * 2
    report = go(tmp_path / "b", methods=[Sharpen(), "mean"], vary={"sharpen_rounds": [1, 2]})
    assert [line["values"] for line in report["curves"]["sharpen_rounds"]] == [None, None, [1, 2]]
    report = go(tmp_path / "c", methods=["mta", "tnt"], vary={"views": [1, 6, 8]})
    assert [line["values"] for line in report["curves"]["views"]][2:] == [[1, 6, 8], [6, 8], [6, 8]]
    assert "left out" in report["notes"][0]
    for change, message in [
        ({"vary": {"severity": [1, 5]}}, "Choose a --corruption"),
        ({"vary": {"mta_lambda_affinity": [1, 5]}}, "None of these methods"),
        ({"vary": {"views": [4, 4]}}, "two or more"),
        ({"vary": {"speed": [1, 2]}}, "Unknown setting"),
        ({"vary": {"views": [1, 2]}, "methods": ["tnt"]}, "more views than"),
        ({"baseline": "mta"}, "Choose from zero-shot, mean"),
    ]:
        with pytest.raises(TTAError, match=message):
            go(tmp_path / "refused", **change)


def test_the_flags_give_a_curve_too(curve, data, tmp_path, capsys):
    command = ["evaluate", str(data), f"--out={tmp_path}", "--method=tda", "--json"]
    assert main([*command, "--tda-shots=3", "--views=4", "--vary", "tda-alpha=0, 2"]) == 0
    rows = json.loads(capsys.readouterr().out)["results"]
    assert rows["tda-alpha-2"]["ece"] == curve[1]["results"]["tda-views-4"]["ece"] != rows["tda-alpha-0"]["ece"]
    assert main([*command, "--vary", "views"]) == 1
    assert "as in views=8,16,32" in capsys.readouterr().err


@given(st.integers(0, 300), st.integers(1, 300))
def test_mcnemar_is_the_exact_binomial_test(fixed, broke):
    assert statistics.mcnemar(fixed, broke) == pytest.approx(binomtest(fixed, fixed + broke).pvalue)


def test_holms_correction():
    assert statistics.holm([0.04, 0.01, 0.03, 0.6, 0.005]) == pytest.approx([0.09, 0.04, 0.09, 0.6, 0.025])
    assert (statistics.mcnemar(0, 0), statistics.holm([]), statistics.holm([0.7, 0.8])) == (1, [], [1, 1])


def test_any_row_can_be_the_baseline(data, curve, tmp_path, capsys):
    assert main(["evaluate", str(data), f"--out={tmp_path}", "--method=mean", "--method=zero", "--baseline=mean"]) == 0
    assert "Gain is over Mean" in capsys.readouterr().out
    rows = json.loads((tmp_path / "report.json").read_text())["results"]
    right = {
        name: np.array(
            [each["methods"][name]["top"][0] == each["label"] for each in ResultsFolder.open(tmp_path).records()]
        )
        for name in rows
    }
    for name in "zero-shot", "zero":
        fixed, broke = (right[name] > right["mean"]).sum(), (right[name] < right["mean"]).sum()
        assert (rows[name]["fixed"], rows[name]["broke"]) == (fixed, broke)
        assert rows[name]["p"] == pytest.approx(binomtest(fixed, fixed + broke).pvalue)
    least = min(rows["zero"], rows["zero-shot"], key=lambda row: row["p"])
    assert (least["p_corrected"], rows["mean"]["p"]) == (min(1, 2 * least["p"]), None)
    for baseline, expected in ("mean", "mean-views-4"), ("mean-views-1", "mean-views-1"):
        assert Analysis(ResultsFolder.open(curve[0]), baseline).report["results"]["tda-views-4"]["baseline"] == expected


def test_the_latex_bolds_the_best_and_has_true_minus_signs(curve, tmp_path):
    save_table(curve[0], tmp_path / "table.tex", baseline="mean-views-10")
    text, rows = (tmp_path / "table.tex").read_text(), curve[1]["results"]
    best = max(row["top1"] for row in rows.values())
    lines = [line.split(" & ") for line in text.splitlines() if line.count(" & ") == 5][1:]
    assert [r"\textbf" in line[1] for line in lines] == [row["top1"] == best for row in rows.values()]
    assert lines[0][4] == f"$-${rows['mean-views-10']['gain']:.1f}"
    assert text.isascii()
    assert tables.signed(-0.04) == "+0.0"


def test_several_folders_make_one_table(data, curve, tmp_path, capsys):
    embeddings_folder(tmp_path / "other", views=6, seed=1)
    first = evaluate(data, tmp_path / "a_b", methods=["tda", "mean", "zero"])["results"]
    second = evaluate(tmp_path / "other", tmp_path / "b", methods=["tda", "mean"], tda_alpha=1)["results"]
    outputs = ["-o", str(tmp_path / "all.csv"), "-o", str(tmp_path / "all.tex")]
    assert main(["table", str(tmp_path / "a_b"), f"Pets={tmp_path / 'b'}", *outputs]) == 0
    printed, rows = capsys.readouterr().out, rows_of(tmp_path / "all.csv")
    assert [row["Method"] for row in rows] == ["Zero-shot", "Mean", "ZERO", "TDA †"]
    top1 = [first["mean"]["top1"], second["mean"]["top1"]]
    assert [float(rows[1][key]) for key in ("a_b", "Pets", "Average")] == pytest.approx(
        [*top1, np.mean(top1)], abs=0.01
    )
    assert (rows[2]["Pets"], rows[2]["Average"]) == ("", "")
    assert "a_b: N = 10; Pets: N = 6." in printed
    assert "Pets: TDA with α = 1." in printed
    assert r"Method & a\_b & Pets & Average \\" in (tmp_path / "all.tex").read_text()
    save_table({"Plain": tmp_path / "a_b", "Curve": curve[0]}, tmp_path / "all.csv")  # the same rows, by other keys
    assert [row["Method"] for row in rows_of(tmp_path / "all.csv") if row["Average"]] == ["Zero-shot", "Mean", "TDA †"]


def test_the_figures_hold_the_tables_numbers_and_a_users_text_stays_text(curve):
    analysis, row = Analysis(ResultsFolder.open(curve[0])), curve[1]["results"]["mean-views-10"]
    bins = [
        each for each in charts.chart_of(analysis, "reliability", "mean-views-10").numbers if "Mean" in each["method"]
    ]
    assert sum(each["share"] * abs(each["top1"] - each["confidence"]) for each in bins) / 100 == pytest.approx(
        row["ece"], abs=0.03
    )
    classes = charts.chart_of(analysis, "classes", "mean-views-10")
    assert np.mean([each["gain"] for each in classes.numbers]) == pytest.approx(row["gain"], abs=0.02)
    assert len(charts.chart_of(analysis, "time").numbers) == len(curve[1]["results"])
    for name in charts.names_of(analysis):
        drawn = repr(charts.chart_of(analysis, name, "loudest-views-10").figure)
        assert "<b>" not in drawn
        assert "$" not in drawn


@pytest.mark.browser
def test_a_figure_comes_in_the_usual_formats_at_its_printed_size(curve, tmp_path):
    for suffix in "pdf", "png", "svg", "tex", "txt", "html":
        save_results_figure(curve[0], tmp_path / f"views.{suffix}")
    (page,) = PdfReader(tmp_path / "views.pdf").pages
    assert float(page.mediabox.width) == pytest.approx(3.25 * 72, abs=1)
    assert all(word in page.extract_text() for word in ("Zero-shot", "<b>Loud</b>", "TDA"))
    assert Image.open(BytesIO((tmp_path / "views.png").read_bytes())).width == 1950
    assert r"\caption{Accuracy against views, N." in (tmp_path / "views.tex").read_text()
    with pytest.raises(TTAError, match="Choose from curve-views, stream, reliability, classes, time"):
        save_results_figure(curve[0], tmp_path / "map.pdf", "map")
