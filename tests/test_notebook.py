"""A run as a notebook's output, and the shipped notebook in a real kernel."""

import base64
import gzip
import html
import re
import shutil
import subprocess
import sys

import httpx
import nbformat
import pytest
from pypdf import PdfReader

from tests.conftest import PHOTOS, ROOT
from tta_core import launch
from tta_core.export import notebook_frame
from tta_core.ui.examples import EXAMPLES

VISIT_THE_APP = """
from gradio_client import Client, handle_file

client = Client(app.url, verbose=False, analytics_enabled=False)
answer = client.predict(handle_file(PHOTOS / "jay.jpg"), "a, b", ["sharpen"], {"views": 8}, api_name="/classify")
app.close()
list(answer["results"])
"""


def shown(cell):
    """By media type."""
    return {kind: content for output in cell.outputs for kind, content in output.get("data", {}).items()}


def page_in(output):
    return gzip.decompress(base64.b64decode(re.search(r'atob\("(.*?)"\)', html.unescape(output))[1])).decode()


def test_a_run_with_ten_steps_of_noise_takes_under_three_megabytes():
    output = EXAMPLES["astronaut"].run._repr_html_()
    assert len(output.encode()) <= 3_000_000
    assert "some pictures are compressed" in page_in(output)


def test_a_small_run_keeps_its_pictures_and_one_past_the_limit_says_what_to_do(run, monkeypatch):
    assert "some pictures are compressed" not in page_in(run._repr_html_())
    monkeypatch.setattr(notebook_frame, "_ROOM", 1000)
    assert "save_figure" in run._repr_html_()


def test_an_app_replaces_the_last_and_is_framed_at_its_proxy(tiny_name):
    first = launch(model=tiny_name, precision="float32")
    second = launch(model=tiny_name, precision="float32", root_path="/user/me/proxy/")
    try:
        assert not first._blocks.is_running
        assert httpx.get(second.url).status_code == 200
        assert 'src="/user/me/proxy/"' in second._repr_html_()
    finally:
        second.close()


@pytest.mark.browser
def test_the_tour_runs_in_a_kernel(tiny_name, tmp_path):
    (tmp_path / "docs").mkdir()
    shutil.copytree(PHOTOS, tmp_path / "assets/photos")
    tour = nbformat.read(ROOT / "docs/tour.ipynb", 4)
    assert tour.cells[1].source.count('"ViT-B-16"') == 1
    tour.cells[1].source = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n" + tour.cells[1].source
    tour.cells[1].source = tour.cells[1].source.replace('"ViT-B-16"', repr(tiny_name))
    tour.cells.append(nbformat.v4.new_code_cell(VISIT_THE_APP))
    nbformat.write(tour, path := tmp_path / "docs/tour.ipynb")
    # nbclient imports ipykernel, after which this process would pass for a notebook.
    subprocess.run([sys.executable, "-m", "jupyter", "execute", "--inplace", path], check=True, timeout=600)

    tour = nbformat.read(path, 4)
    _, player, figure, report, _, app, visit = (shown(cell) for cell in tour.cells if cell.cell_type == "code")
    assert player["text/html"].startswith("<iframe")
    assert "Sharpen" in str(figure["application/vnd.plotly.v1+json"])
    assert "Sharpen" in report["text/html"]
    assert re.search(r'<iframe src="http://127\.0\.0\.1:\d+/"', app["text/html"])
    assert visit["text/plain"] == "['zero-shot', 'sharpen']"
    (teaser,) = PdfReader(tmp_path / "docs/tour/teaser.pdf").pages
    assert "MTA" in teaser.extract_text()
    assert "Sharpen" in (tmp_path / "docs/tour/table.tex").read_text("utf-8")
