"""A run as a notebook's output."""

import base64
import gzip
import html
import re

from tta_core.export import notebook_frame
from tta_core.ui.examples import EXAMPLES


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
