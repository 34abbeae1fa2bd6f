"""Every export is opened again and measured."""

import csv
import os
import re
import subprocess
import sys
from dataclasses import replace
from io import BytesIO, StringIO
from xml.etree import ElementTree

import av
import numpy as np
import pytest
import torch
from PIL import Image, ImageSequence
from pypdf import PdfReader

from tests.test_mta import CLASSES as CLASS_EMBEDDINGS
from tests.test_mta import VIEWS
from tta_core import TTAError, explore, explore_embeddings, load_run, plot, save_figure, save_run, solve_mta
from tta_core.cli import main
from tta_core.export import export
from tta_core.export.latex import latex_text
from tta_core.figures import theme
from tta_core.panels.choices import Choices
from tta_core.panels.registry import PANELS
from tta_core.ui.examples import EXAMPLES

AWKWARD = ["<b>x</b>", "${1+1}", "=1+1", "50% a_b", "猫"]
NAMES = [name for name in PANELS if name not in ("template-votes", "plane")]
RUN = EXAMPLES["astronaut"].run


@pytest.fixture(scope="module")
def awkward(tiny, photo):
    return explore(photo, methods=["mta", "tnt"], classes=AWKWARD, template="#{} & \\end{x}", model=tiny, views=8)


def pdf_page(run, panel, **choices):
    (page,) = PdfReader(BytesIO(export(run, PANELS[panel], Choices.of(**choices), "figure.pdf"))).pages
    return page


def fonts(page):
    return [font.get_object() for font in page["/Resources"]["/Font"].values()]


def text_runs(page):
    """Each piece of text, with its size in points and its place on the page."""
    found = []

    def visit(text, page_matrix, text_matrix, font, size):
        (a, b, c, d, x, y), (*_, across, down) = page_matrix, text_matrix
        if text.strip():
            scale = np.hypot(a, b) * np.hypot(*text_matrix[:2])
            found.append((text, size * scale, a * across + c * down + x, b * across + d * down + y))

    page.extract_text(visitor_text=visit)
    return found


def rows(run, panel, **choices):
    return list(
        csv.DictReader(StringIO(export(run, PANELS[panel], Choices.of(**choices), "table.csv").decode("utf-8-sig")))
    )


@pytest.mark.browser
@pytest.mark.parametrize(
    ("panel", "size", "points"),
    [
        *((panel, "column", 234) for panel in NAMES if "photo" not in panel and panel not in ("box", "plain")),
        *(
            (panel, size, points)
            for panel in ("mta-overview", "tnt-overview", "filmstrip", "teaser")
            for size, points in (("double", 495), ("slide", 960))
        ),
    ],
)
def test_a_pdf_is_vector_the_right_size_and_legible(panel, size, points):
    page = pdf_page(RUN, panel, size=size)
    width, height = float(page.mediabox.width), float(page.mediabox.height)
    assert width == pytest.approx(points, abs=0.5)
    assert size != "slide" or height == pytest.approx(540, abs=0.5)
    assert fonts(page)
    for font in fonts(page):
        assert font["/Subtype"] != "/Type3"
        assert "/FontFile2" in font["/DescendantFonts"][0].get_object()["/FontDescriptor"]
    assert min(points for _, points, _, _ in text_runs(page)) >= 7
    assert [text for text, _, x, y in text_runs(page) if not (-0.5 <= x < width and 0 < y < height)] == []
    if panel in ("map", "loss", "classes", "filmstrip"):
        assert len(page.images) == 0


@pytest.mark.browser
def test_the_noise_is_printed_pixel_for_pixel():
    (image,) = pdf_page(RUN, "noise", step=3).images
    expected = 127.5 + 127.5 * 255 * RUN.trace("tnt").noise[3].permute(1, 2, 0).numpy()
    np.testing.assert_allclose(np.asarray(image.image.convert("RGB")), expected, atol=0.51)


@pytest.mark.browser
def test_png_and_svg_have_their_printed_size_on_white(tmp_path):
    save_figure(RUN, tmp_path / "map.PNG", "map", callouts=[3, 30])
    picture = Image.open(tmp_path / "map.PNG")
    assert (picture.width, round(picture.info["dpi"][0]), picture.convert("RGB").getpixel((0, 0))) == (
        1950,
        600,
        (255, 255, 255),
    )
    svg = ElementTree.fromstring(export(RUN, PANELS["map"], Choices(size="double", callouts=[3, 30]), "map.svg"))
    assert svg.get("width") == "6.875in"
    assert len(svg.findall(".//{*}image")) == 2


def test_in_print_each_class_has_its_own_shape_of_the_same_area():
    dots, shapes = (
        next(each for each in plot(RUN, "map", **choices).data if each.uid == "views").marker
        for choices in ({}, {"size": "column"})
    )
    assert (
        len(set(zip(shapes.color, shapes.symbol, strict=True))) == len(set(shapes.symbol)) == len(set(dots.color)) > 2
    )
    squares = np.array(shapes.symbol) == "square"
    np.testing.assert_allclose(
        np.array(shapes.size)[squares] ** 2, np.pi / 4 * np.array(dots.size)[squares] ** 2, rtol=0.03
    )
    assert len(theme.SYMBOLS) == max(map(len, theme.PALETTES.values())) + 1


@pytest.mark.browser
def test_animations_move(run):
    gif = Image.open(BytesIO(export(RUN, PANELS["map"], Choices(), "mta.gif")))
    frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    assert (gif.size, frames[0][0, 0].min() > 250) == ((1280, 720), True)
    assert len({frame.tobytes() for frame in frames}) > 10
    with av.open(BytesIO(export(run, PANELS["tnt-overview"], Choices(), "tnt.mp4"))) as video:
        stream = video.streams.video[0]
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, codec.width) == ("h264", "yuv420p", 1280)
        frames = [frame.to_ndarray(format="gray").astype(int) for frame in video.decode(stream)]
    assert np.abs(frames[0] - frames[-1]).mean() > 1


@pytest.mark.browser
def test_a_saved_run_gives_the_same_figures(run, tmp_path):
    save_run(run, tmp_path / "run")
    for panel in ("mta-overview", "tnt-overview"):
        saved, fresh = (
            {kind: export(each, PANELS[panel], Choices(), f"a.{kind}") for kind in ("png", "tex", "csv")}
            for each in (load_run(tmp_path / "run"), run)
        )
        pictures = [np.asarray(Image.open(BytesIO(each.pop("png"))), dtype=np.int16) for each in (saved, fresh)]
        assert np.abs(pictures[0] - pictures[1]).max() <= 1  # a file holds the evidence in 16 bits
        assert saved == fresh


@pytest.mark.parametrize("panel", NAMES)
def test_every_figure_has_a_table_and_a_caption(run, panel):
    assert len(rows(run, panel)) > 1
    caption = export(run, PANELS[panel], Choices(), "a.txt").decode()
    assert all(fact in caption for fact in (run.provenance.model, "“a photo of a {}.”", "seed 0", "16 views"))
    assert panel == "box" or ("ε = 1/255" if PANELS[panel].needs.tab == "tnt" else "λ_y = 0.2") in caption


@pytest.mark.browser
@pytest.mark.parametrize("size", ["column", "double"])
def test_the_comparison_says_what_its_bars_are(size):
    assert "weight of each view" in pdf_page(RUN, "compare", size=size).extract_text()


def test_the_numbers_are_the_traces():
    views = [row for row in rows(RUN, "map", step=12) if row["mark"] == "view"]
    np.testing.assert_allclose([float(row["inlierness"]) for row in views], RUN.trace("mta").inlierness[12], rtol=1e-6)
    np.testing.assert_allclose([float(row["total"]) for row in rows(RUN, "loss")], RUN.trace("tnt").loss, rtol=1e-6)
    assert (
        np.load(BytesIO(export(RUN, PANELS["noise"], Choices(step=2), "noise.npy")))
        == RUN.trace("tnt").noise[2].numpy()
    ).all()


@pytest.mark.browser
def test_class_names_stay_text(awkward):
    drawn = "".join(ElementTree.fromstring(export(awkward, PANELS["classes"], Choices(), "a.svg")).itertext())
    printed = [name.replace("_", " ") for name in AWKWARD]
    assert all(name in drawn for name in printed)
    page = pdf_page(awkward, "classes")
    assert all(name in page.extract_text() for name in printed[:4])
    assert all(font["/Subtype"] != "/Type3" for font in fonts(page))
    assert {row["class"] for row in rows(awkward, "classes")} == {"<b>x</b>", "${1+1}", "'=1+1", "50% a_b", "猫"}


def test_class_names_and_prompts_stay_text_in_latex(awkward):
    assert [latex_text(name) for name in [*AWKWARD, "a--b~^"]] == [
        r"\textless{}b\textgreater{}x\textless{}/b\textgreater{}",
        r"\$\{1+1\}",
        "=1+1",
        r"50\% a\_b",
        r"\ifdefined\Umathchar 猫\else[U+732B]\fi{}",
        r"a-{}-b\textasciitilde{}\textasciicircum{}",
    ]
    snippet = export(
        replace(awkward, class_names=("50% a_b",) * 5), PANELS["mta-overview"], Choices(), "a}%b.tex"
    ).decode()
    assert r"50\% a\_b" in snippet
    assert r"\#\{\} \& \textbackslash{}end\{x\}" in snippet
    assert r"\includegraphics[width=\textwidth]{mta-overview}" in snippet
    assert not re.search(r"(?<!\\)[%#&]", snippet)


def test_without_a_browser_it_says_how_to_get_one(tmp_path):
    command = [
        sys.executable,
        "app.py",
        "figure",
        EXAMPLES["cat"].path,
        "-o",
        tmp_path / "a.html",
        "-o",
        tmp_path / "a.pdf",
    ]
    done = subprocess.run(
        command, env=os.environ | {"BROWSER_PATH": str(tmp_path / "none")}, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["a.html"])
    assert "kaleido_get_chrome" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_command_line_solves_a_saved_run_again(tmp_path):
    flags = ["--panel", "effective-views", "--mta-lambda-entropy", "100", "-o", str(tmp_path / "a.csv")]
    assert main(["figure", str(EXAMPLES["cat"].path), *flags]) == 0
    assert float((tmp_path / "a.csv").read_text().split(",")[-1]) > 63


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "a.doc"], "End it in .pdf"),
        (["-o", "a.csv", "--step", "99"], "from 0 to"),
        (["-o", "a.gif", "--panel", "filmstrip"], "no steps"),
    ],
)
def test_a_bad_export_is_named(flags, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["figure", str(EXAMPLES["cat"].path), *flags]) == 1
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_own_embeddings_are_solved_plotted_and_saved(tmp_path):
    np.savez(tmp_path / "own.npz", view_embeddings=VIEWS[0], class_embeddings=CLASS_EMBEDDINGS)
    assert main(["run", str(tmp_path / "own.npz"), "--save", str(tmp_path / "run")]) == 0
    for run in (load_run(tmp_path / "run"), explore_embeddings(VIEWS[0].numpy(), CLASS_EMBEDDINGS)):
        assert torch.equal(run.trace("mta").logits, solve_mta(VIEWS[0], CLASS_EMBEDDINGS).logits)
        assert plot(run, "mta-overview").layout.images == ()
        assert "<iframe" in run._repr_html_()
    with pytest.raises(TTAError, match="needs a photo"):
        plot(run, "photo")
    with pytest.raises(TTAError, match="2 class names for 100"):
        explore_embeddings(VIEWS[0], CLASS_EMBEDDINGS, class_names=["a", "b"])
