"""A run as a notebook's output: the standalone page, packed small, in a frame that scales it to the cell."""

import base64
import gzip
import html
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from io import BytesIO
from string import Template

from PIL import Image

from tta_core import player
from tta_core.export.standalone import contents, filled
from tta_core.panels.panel import ANSWER
from tta_core.panels.registry import FOR_A_FILE, usual_panel
from tta_core.run.record import Run
from tta_core.viewpoint import COMPARE_TAB, Viewpoint

MAX_BYTES = 3_000_000
WIDTH, HEIGHT = 1100, 690  # about the least at which the player has its three columns
_ROOM = (MAX_BYTES - 10_000) * 3 // 4  # before base64. Plotly takes two thirds of it.
_GRADES = ((1, 85), (1, 60), (1, 35), (0.75, 35), (0.5, 35), (0.33, 35), (0.2, 35))  # (scale, WebP quality)
_COMPRESSED = "To fit in a notebook, some pictures are compressed. The standalone page has them exactly."
_TOO_LARGE = "<p>This run is too large for a notebook. <code>save_figure(run, 'run.html')</code> writes its page.</p>"


def notebook_frame(run: Run) -> str:
    """In a frame of its own, the player's styles and keys cannot touch the notebook's."""
    panel = usual_panel(run, FOR_A_FILE)
    view = run.viewpoint or Viewpoint(COMPARE_TAB if panel.needs is ANSWER else panel.needs.tab)
    if not (packed := _packed(run, view)):
        return _TOO_LARGE
    loader = Template(player.read("notebook.html")).substitute(
        page=base64.b64encode(packed).decode(), width=WIDTH, height=HEIGHT
    )
    style = f"width:100%;aspect-ratio:{WIDTH}/{HEIGHT};min-height:420px;max-height:{HEIGHT}px;border:0"
    source = html.escape(loader)
    return f'<iframe title="TTA Explorer" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'


def _packed(run: Run, view: Viewpoint) -> bytes | None:
    scene, start, about = contents(run, view)
    payload = json.loads(scene)
    assets = payload["assets"]
    pictures = {key: each for key, each in assets.items() if isinstance(each, str) and each.startswith("data:image")}

    def pack(shown: Mapping[str, str], note: str) -> bytes:
        text = json.dumps(payload | {"assets": assets | shown}, separators=(",", ":"))
        return gzip.compress(filled(text, start, f"{about} {note}").encode(), mtime=0)

    room = _ROOM - len(pack(dict.fromkeys(pictures, ""), _COMPRESSED))
    fitted = _fitted(pictures, room)
    packed = pack(fitted, "" if fitted == pictures else _COMPRESSED)
    return packed if len(packed) <= _ROOM else None


def _fitted(pictures: Mapping[str, str], room: int) -> dict[str, str]:
    """Whichever series weighs most goes down a grade, until they all fit. A series is of one kind and size."""
    series = defaultdict(list)
    for key in pictures:
        series[re.sub(r"[0-9a-f]{16}|\d+", "", key)].append(key)
    fitted, grades = dict(pictures), {name: list(_GRADES) for name in series}

    def weight(keys: list[str]) -> float:
        return sum(0.77 * len(fitted[key]) for key in keys)  # gzip takes back nearly all that base64 adds

    while grades and weight(list(fitted)) > room:
        name = max(grades, key=lambda name: weight(series[name]))
        grade = grades[name].pop(0)
        fitted |= {key: min(fitted[key], _webp(pictures[key], *grade), key=len) for key in series[name]}
        if not grades[name]:
            del grades[name]
    return fitted


def _webp(picture: str, scale: float, quality: int) -> str:
    image, packed = Image.open(BytesIO(base64.b64decode(picture.partition(",")[2]))), BytesIO()
    # Averaging would turn a noise grey.
    resampling = Image.Resampling.LANCZOS if image.format == "JPEG" else Image.Resampling.NEAREST
    size = max(1, round(scale * image.width)), max(1, round(scale * image.height))
    image.resize(size, resampling).save(packed, "webp", quality=quality, method=2)
    return f"data:image/webp;base64,{base64.b64encode(packed.getvalue()).decode()}"
