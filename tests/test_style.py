"""What an author can change about a figure, measured on what is written."""

from io import BytesIO

import plotly.graph_objects
import pytest
from PIL import Image
from pypdf import PdfReader

from tests.test_export import fonts, pdf_page, text_runs
from tests.test_several_runs import key_of, texts
from tta_core import TTAError, explore_embeddings, plot, save_figure
from tta_core.export import export
from tta_core.export.plate import Plate
from tta_core.figures.text import FONTS
from tta_core.panels.choices import Choices
from tta_core.panels.registry import PANELS
from tta_core.ui.examples import EXAMPLES

RUN = EXAMPLES["llama"].run


def views_of(figure):
    return next(figure.select_traces(selector={"name": "views"}))


def inches(page):
    return pytest.approx((float(page.mediabox.width) / 72, float(page.mediabox.height) / 72), abs=0.01)


@pytest.mark.browser
def test_a_pdf_has_the_size_font_and_words_that_were_asked_for():
    title = "<b>From</b> $ram$ & co"
    style = {"width": "8.4cm", "height": 2.5, "font": "serif", "text_size": 9, "class_names": {"ram": "sheep"}}
    page = pdf_page(RUN, "map", title=title, **style)
    assert inches(page) == (8.4 / 2.54, 2.5)
    assert min(points for _, points, _, _ in text_runs(page)) == pytest.approx(9, abs=0.05)
    assert all("Serif" in font["/BaseFont"] or "Times" in font["/BaseFont"] for font in fonts(page))
    assert all(words in page.extract_text() for words in (title, "sheep"))


@pytest.mark.browser
def test_the_dark_theme_is_dark():
    picture = Image.open(BytesIO(export(RUN, PANELS["classes"], Choices.of(theme="dark"), "a.png"))).convert("L")
    assert picture.getpixel((0, 0)) < 40 < 200 < picture.getextrema()[1]


def test_a_palette_is_a_name_a_list_or_a_colour_for_some_classes():
    def colours(palette):
        return set(views_of(plot(RUN, "map", palette=palette)).marker.color)

    assert "#4477aa" in colours("tol")
    assert colours(["teal", "#f00"]) == colours("teal, red") == {"#008080", "#ff0000", "#a9b1bc"}
    figure = plot(RUN, "map", palette={"ram": "teal"}, class_names={"ram": "sheep"})
    assert next(figure.select_traces(selector={"name": "original"})).marker.color == "#008080"


def test_a_renamed_true_class_keeps_its_tick():
    assert "alpaca ✓" in texts(plot(RUN, "classes", class_names={"llama": "alpaca"}))
    assert any("alpaca" in text for text in texts(plot(RUN, "evidence", class_names="llama=alpaca", rival="llama")))


def test_only_the_chosen_keys_are_shown():
    assert key_of(plot(RUN, "map", keys=["marks"])) == ["original", "MTA", "MeanShift"]
    assert not list(plot(RUN, "map", keys="none").select_traces(selector={"name": "key labels"}))
    assert [sum(x.showlegend for x in plot(RUN, "loss", keys=keys).data) for keys in ("legend", [])] == [3, 0]


def test_the_key_states_the_scale_that_the_points_have():
    figure = plot(RUN, "map", size="column")
    views, trust = views_of(figure), RUN.trace("mta").inlierness[-1]
    place = next(place for place, view in enumerate(views.customdata) if 0.02 < trust[view] < 0.2)
    ten_percent = [trace for trace in figure.data if trace.name == "key"][-1].marker.size
    drawn = views.marker.size[place] / views.marker.sizeref
    assert 0.1 * (drawn / ten_percent) ** 2 == pytest.approx(float(trust[views.customdata[place]]), rel=0.01)


@pytest.mark.parametrize("name", ["llama", "astronaut"])
def test_at_column_size_the_points_have_most_of_the_map(name):
    layout = plot(EXAMPLES[name].run, "map", size="column").layout
    height = (layout.yaxis.domain[1] - layout.yaxis.domain[0]) * layout.height
    shape = (layout.yaxis.range[1] - layout.yaxis.range[0]) / (layout.xaxis.range[1] - layout.xaxis.range[0])
    assert height > 0.75 * layout.height
    assert height == pytest.approx(shape * layout.width, rel=0.05)


@pytest.mark.parametrize("panel", ["tnt-overview", "mta-overview", "teaser", "filmstrip", "grid", "view-classes"])
def test_no_printed_name_is_cut_short(panel):
    names = {"crash helmet": "Greater Swiss Mountain Dog", "space shuttle": "American Staffordshire Terrier"}
    printed = {old: new + " puppy" for old, new in names.items()}
    figure = plot(EXAMPLES["astronaut"].run, panel, size="column", class_names=printed).to_json()
    assert "puppy" in figure
    assert "…" not in figure.replace("\\u2026", "…")


@pytest.mark.parametrize("size", ["column", "double", "slide"])
def test_an_overview_of_embeddings_leaves_no_blank(size):
    run = explore_embeddings(RUN.embeddings.views, RUN.embeddings.classes)
    figure = plot(run, "mta-overview", size=size, projection="pca")
    assert figure.layout.xaxis.domain[0] == 0
    assert min(axis.domain[0] for axis in figure.select_yaxes()) < 0.01


def test_a_slide_has_a_headline_and_a_film_says_what_happens():
    assert "MTA says llama ✓" in plot(RUN, "map", size="slide").layout.title.text
    assert plot(RUN, "map", size="slide", title="").layout.title.text is None
    film = Plate([RUN], PANELS["map"], Choices(), is_animated=True)
    notes = [film.draw(step)["layout"]["annotations"][-1]["text"] for step in (0, 3, 10)]
    assert [note.partition(":")[0] for note in notes] == ["Start", "Trusting, round 1", "Moving, round 1"]
    assert "“llama”" in notes[2]


@pytest.mark.browser
def test_plotly_edits_reach_the_printed_page(tmp_path):
    figure = plot(RUN, "map", size="column")
    figure.update_layout(title="My title", font={"size": 14, "family": "Liberation Mono"}, height=720)
    figure.update_traces(showlegend=True, name="every crop", selector={"name": "views"})
    figure.add_annotation(x=0, y=0, text="look here")
    save_figure(figure, tmp_path / "a.pdf")
    (page,) = PdfReader(tmp_path / "a.pdf").pages
    assert inches(page) == (3.25, 6.5)
    assert all(words in page.extract_text() for words in ("My title", "every crop", "look here", "MeanShift"))
    assert min(points for _, points, _, _ in text_runs(page)) == pytest.approx(14 * 0.65, abs=0.1)
    assert all("Mono" in font["/BaseFont"] for font in fonts(page))
    assert max(y for _, _, _, y in text_runs(page)) < 6.5 * 72 - 8


@pytest.mark.browser
def test_any_plotly_figure_is_printed_at_a_given_size(tmp_path):
    save_figure(plotly.graph_objects.Figure({"type": "bar", "y": [1, 2]}), tmp_path / "a.pdf", width=3, height=2)
    assert inches(PdfReader(tmp_path / "a.pdf").pages[0]) == (3, 2)


def test_wrapping_loses_nothing_and_escapes_everything():
    assert FONTS["mono"].wrap("a <b> 猫猫猫猫猫 $", 36, 10) == ["a &lt;b&gt;", "猫猫猫", "猫猫 &#36;"]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"panel": 3}, "Unknown panel"),
        ({"method": ["mta"]}, "a method's name"),
        ({"step": 1.5}, "a whole number"),
        ({"steps": 3}, "a list of steps"),
        ({"callouts": [None]}, "A callout must be a whole number"),
        ({"for_class": 1.5}, "name or index"),
        ({"size": "big"}, "column, double, slide"),
        ({"theme": ["dark"]}, "light, dark"),
        ({"title": 3}, "must be text"),
        ({"font": "Comic Sans"}, "sans, serif, mono"),
        ({"text_size": 0}, "from 4 to 40"),
        ({"text_size": 30}, "With text of 30 points, the width must be from 6.06"),
        ({"width": "wide"}, "such as 8.3cm"),
        ({"height": float("nan")}, "inches"),
        ({"height": 0.8}, "no room for the figure"),
        ({"palette": "rainbow"}, "okabe-ito, tol, tableau"),
        ({"palette": ["red"]}, "at least two"),
        ({"palette": {"lama": "red"}}, "Did you mean “llama”"),
        ({"class_names": ["a"]}, "pair each class"),
        ({"class_names": {"ram": "llama"}}, "would both be printed as"),
        ({"keys": "all"}, "classes, marks, sizes, legend"),
    ],
)
def test_a_wrong_argument_says_what_was_expected(choices, message):
    with pytest.raises(TTAError, match=message):
        plot(RUN, **choices)


def test_a_wrong_thing_to_save_says_what_was_expected(tmp_path):
    for given, path, choices, message in [
        (RUN, None, {}, "the path of a file"),
        (tmp_path / "a.pdf", RUN, {}, "the path of a file"),
        ({}, tmp_path / "a.pdf", {}, "Expected a run"),
        (plot(RUN), tmp_path / "a.gif", {}, "as .pdf, .svg, .png"),
        (plot(RUN), tmp_path / "a.pdf", {"palette": "tol"}, "Give palette to plot"),
    ]:
        with pytest.raises(TTAError, match=message):
            save_figure(given, path, **choices)
    assert list(tmp_path.iterdir()) == []
