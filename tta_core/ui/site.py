"""The story and some runs as static files, for any host that serves files, or for a browser on its own."""

import json
import shutil
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from string import Template
from typing import Any

from tta_core import player
from tta_core.errors import InputError
from tta_core.export.standalone import in_script, scenes_of
from tta_core.figures import pictures
from tta_core.figures.live import to_json
from tta_core.inputs.limits import FilePath
from tta_core.methods.built_in import DEFAULT_METHOD
from tta_core.methods.roster import flat_names
from tta_core.plane import SCENES
from tta_core.player.bundle import bundle
from tta_core.player.scene import focus_of, scene
from tta_core.progress import OnProgress, Progress
from tta_core.run.file import load_run
from tta_core.run.from_embeddings import playground
from tta_core.run.pipeline import solved
from tta_core.run.record import Run
from tta_core.storage import write_errors, write_for_user
from tta_core.ui import controls
from tta_core.ui.examples import EXAMPLES, how_chosen, story_json
from tta_core.viewpoint import MAP_TAB, PLANE_TAB, Viewpoint

STORED_STOPS = {"lambda_affinity": (0.5, 4, 16), "lambda_entropy": (0.05, 0.2, 1.6)}  # beside each run's own
_MARK = '<meta name="generator" content="TTA Explorer site">'
_NEEDS_SERVER = '<p class="note">{} the full app, which runs CLIP on a server. This site has only stored results.</p>'


@dataclass(frozen=True)
class Entry:
    name: str
    run: Run
    title: str
    caption: str = ""
    credit: str = ""


def write_site(
    folder: FilePath, runs: Sequence[FilePath] = (), on_progress: OnProgress = lambda progress: None
) -> None:
    """Of the saved runs, or else of the examples. It replaces an earlier site, and touches no other folder's files."""
    folder = Path(folder)
    entries = [Entry(Path(path).stem, load_run(path), Path(path).stem) for path in runs]
    entries = entries or [Entry(name, x.run, x.title, x.caption, x.credit) for name, x in EXAMPLES.items()]
    if planes := [entry.name for entry in entries if entry.run.is_plane]:
        raise InputError(f"{planes[0]} is a playground run, and a site has its own playground.")
    _clear(folder)
    listed = [_listed(entry) for entry in entries]
    # First, so that a folder that is cut short is still known for a site.
    write_for_user(folder / "index.html", _index([], is_examples=False).encode())
    for place, (entry, about) in enumerate(zip(entries, listed, strict=True)):
        on_progress(Progress("Writing the site", place, len(entries)))
        about["tabs"] = [*_write_entry(folder, place, entry, about["stops"]), PLANE_TAB]
    for name in SCENES:
        drawn = scene(focus_of(playground(name), PLANE_TAB), PLANE_TAB, player.PANEL_NAMES)
        _write(folder, f"plane-{name}", to_json(drawn))
    write_for_user(folder / "plotly.min.js", player.PLOTLY_SCRIPT.read_bytes())
    write_for_user(folder / "index.html", _index(listed, is_examples=not runs).encode())


def _clear(folder: Path) -> None:
    """An earlier site's data goes, or its photos would stay published."""
    index = folder / "index.html"
    with write_errors(folder):
        is_site = index.is_file() and _MARK.encode() in index.read_bytes()
        if not is_site and any((folder / name).exists() for name in ("index.html", "data", "plotly.min.js")):
            raise InputError(f"{folder} holds another site's files. Choose another folder.")
        if (folder / "data").exists():
            shutil.rmtree(folder / "data")
        (folder / "data").mkdir(parents=True)


def _listed(entry: Entry) -> dict[str, Any]:
    method = entry.run.recipe.methods[DEFAULT_METHOD]
    stops = {name: sorted({*map(float, usual), getattr(method, name)}) for name, usual in STORED_STOPS.items()}
    return {
        **{key: getattr(entry, key) for key in ("name", "title", "caption", "credit")},
        "icon": pictures.icon(entry.run.image),
        "stops": [list(map(method.specs()[name].show, values)) for name, values in stops.items()],
        "own": [values.index(getattr(method, name)) for name, values in stops.items()],
    }


def _write_entry(folder: Path, place: int, entry: Entry, stops: list[list[str]]) -> list[str]:
    """Returns the tabs that it has."""
    run, focuses = entry.run, scenes_of(entry.run, Viewpoint())
    payloads = {tab: to_json(scene(focus, tab, player.PANEL_NAMES)) for tab, focus in focuses.items()}
    for tab, payload in payloads.items():
        _write(folder, f"{place}-{tab}", payload)
    held: Container[str] = json.loads(payloads[MAP_TAB])["assets"]
    names = [flat_names(run.recipe.methods[DEFAULT_METHOD])[name] for name in STORED_STOPS]
    for choice in product(*map(enumerate, stops)):
        places, values = zip(*choice, strict=True)
        other = solved(run, [], run.recipe.changed(dict(zip(names, values, strict=True))))
        drawn = scene(scenes_of(other, Viewpoint(), [MAP_TAB])[MAP_TAB], MAP_TAB, player.PANEL_NAMES)
        _write(folder, "-".join(map(str, (place, *places))), to_json(drawn, held))
    _write(folder, f"{place}-story", story_json(run, entry.credit))
    return list(focuses)


def _write(folder: Path, name: str, payload: str) -> None:
    write_for_user(folder / "data" / f"{name}.js", f"TTA.files[{name!r}] = {payload};".encode())


def _index(entries: list[dict[str, Any]], *, is_examples: bool) -> str:
    specs = EXAMPLES[next(iter(EXAMPLES))].recipe.methods[DEFAULT_METHOD].specs()
    sliders = "".join(
        f'<label class="control"><span>{controls.label_of(specs[name])}</span><output></output>'
        f'<input type="range" data-stored-stops aria-label="{specs[name].label}"></label>'
        for name in STORED_STOPS
    )
    chosen = controls.escape(how_chosen()) if is_examples else ""
    markup = player.markup(
        source=f'<div class="examples" role="group" aria-label="Photos"></div><p class="note">{chosen}</p>',
        controls=f'<div data-when="tab={MAP_TAB}">{sliders}</div>'
        + _NEEDS_SERVER.format("Your own photos, and any other setting, need"),
        hands=_NEEDS_SERVER.format("Changing a run by hand needs"),
        scenes=controls.scene_buttons() + _NEEDS_SERVER.format("Moving the points needs"),
        has_story=True,
    )
    return Template(controls.read("site.html")).substitute(
        styles=player.styles() + controls.read("page.css"),
        markup=markup,
        start=in_script(json.dumps({"entries": entries, "choices": player.CHOICES})),
        player=bundle(player.FOLDER / "script/site.js"),
    )
