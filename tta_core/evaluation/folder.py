"""An evaluation's folder: its rows, and lines of JSON with their answers, appended as they come."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from tta_core.errors import InputError
from tta_core.evaluation.listing import Listing
from tta_core.evaluation.plan import coop_fact
from tta_core.evaluation.rows import Named, Row, named, row_of
from tta_core.inputs.classes import IMAGENET
from tta_core.inputs.limits import FilePath
from tta_core.inputs.trees import RESULTS_MARK
from tta_core.methods.built_in import BUILT_IN
from tta_core.run.recipe import Recipe
from tta_core.storage import write_errors, write_for_user

FORMAT, VERSION = "tta-explorer-evaluation", 2
MANIFEST, LINES = RESULTS_MARK, "results.jsonl"
Record = dict[str, Any]
_ROWS, _LISTING = TypeAdapter(list[Row]), TypeAdapter(Listing)


@dataclass(frozen=True)
class ResultsFolder:
    folder: Path
    manifest: dict[str, Any]  # its "settings", "root" and "layout" are the last call's
    _listings: dict[str, Listing] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, folder: FilePath) -> "ResultsFolder":
        try:
            results = cls(Path(folder), json.loads((Path(folder) / MANIFEST).read_bytes()))
            newer = results.manifest["format"] == FORMAT and results.version > VERSION
            if not newer:
                rows = results.rows if results.version > 1 else []
                built_in = [row.description.built_in if row.description else row.method for row in rows]
                unknown = [x for x in built_in or results.settings["methods"] if x and x not in BUILT_IN]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{folder} is not an evaluation's folder: its {MANIFEST} is missing or damaged."
            ) from error
        if newer:
            raise InputError(f"{folder} is from a newer release. Upgrade TTA Explorer to open it.")
        if unknown:
            raise InputError(f"{folder} has the method {unknown[0]!r}, which is unknown to this release.")
        return results

    @classmethod
    def begin(cls, folder: Path, about: dict[str, Any], rows: list[Row], listings: list[Listing]) -> "ResultsFolder":
        """In an empty folder the manifest comes first, since it is what marks the folder as ours."""
        manifest = {"format": FORMAT, "version": VERSION, **about, "rows": _ROWS.dump_python(rows)}
        files = [(_listing_path(folder, each.key), json.dumps(_LISTING.dump_python(each))) for each in listings]
        files.insert(
            len(files) if (folder / MANIFEST).exists() else 0, (folder / MANIFEST, json.dumps(manifest, indent=1))
        )
        for path, text in files:
            _write(path, [text.encode()])
        return cls.open(folder)

    @property
    def version(self) -> int:
        return self.manifest["version"]

    @property
    def settings(self) -> dict[str, Any]:
        return self.manifest["settings"]

    @cached_property
    def rows(self) -> list[Row]:
        if self.version > 1:
            return _ROWS.validate_python(self.manifest["rows"])
        return self.format_1_rows(self.listing(""))

    @cached_property
    def named(self) -> list[Named]:
        return named(self.rows, self.settings, self.manifest.get("varied", {}))

    def format_1_rows(self, listing: Listing) -> list[Row]:
        recipe = Recipe().changed({name: self.settings[name] for name in Recipe().specs.keys() & self.settings})
        facts = listing.facts | {"coop": coop_fact(self.settings["coop"])}
        return [row_of(recipe, name, listing.key, facts) for name in self.settings["methods"]]

    def listing(self, key: str) -> Listing:
        if key not in self._listings:
            self._listings[key] = self._read_listing(key)
        return self._listings[key]

    def _read_listing(self, key: str) -> Listing:
        if self.version == 1:  # it kept no list, so only the images that it has reached are known
            images = {record["image"]: record["label"] for record in self.records()}
            return Listing(images, tuple(self.manifest["class_names"]), self.settings["classes"] == IMAGENET)
        path = _listing_path(self.folder, key)
        try:
            return _LISTING.validate_python(json.loads(path.read_bytes()))
        except (OSError, ValueError) as error:
            raise InputError(f"{path} is missing or damaged. The command that made it will write it again.") from error

    def prompt_path(self, digest: str) -> Path:
        return self.folder / ("prompt.safetensors" if self.version == 1 else f"prompt-{digest[:16]}.safetensors")

    def stream_path(self, row: Row, seed: int) -> Path:
        return self.folder / "streams" / f"{row.id}-{row.listing[:8]}-{seed}.jsonl"

    def records(self) -> Iterator[Record]:
        for path in (self.folder / LINES, *self._parts()):
            yield from records_in(path)

    def unreadable(self) -> dict[str, str]:
        return {record["image"]: record["error"] for record in self.records() if "error" in record}

    def append(self, record: Record, rank: int = 0) -> None:
        """Each process has a file of its own, since appends to a shared disk can overwrite each other."""
        path = self.folder / (f"results-part-{rank}.jsonl" if rank else LINES)
        with write_errors(path), path.open("ab") as lines:
            lines.write(_line(record))

    def rewrite(self, records: Iterable[Record]) -> None:
        """Into one file. A kill before the parts are gone leaves some lines twice, and they count once."""
        write_records(self.folder / LINES, records)
        for path in self._parts():
            with write_errors(path):
                path.unlink()

    def join_parts(self) -> None:
        if self._parts():
            self.rewrite(self.records())

    def _parts(self) -> list[Path]:
        return sorted(self.folder.glob("results-part-*.jsonl"))


def records_in(path: Path) -> Iterator[Record]:
    """A last line with no end was cut off by a kill, and does not count."""
    if path.exists():
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.endswith(b"\n"):
                        yield json.loads(line)
                except ValueError as error:
                    raise InputError(
                        f"Line {number} of {path} is damaged. Delete it, and it will be redone."
                    ) from error


def write_records(path: Path, records: Iterable[Record]) -> None:
    """If one of them raises, nothing has changed."""
    _write(path, map(_line, records))


def _write(path: Path, parts: Iterable[bytes]) -> None:
    with write_errors(path):
        path.parent.mkdir(exist_ok=True)
    write_for_user(path, parts)


def _listing_path(folder: Path, key: str) -> Path:
    return folder / "listings" / f"{key}.json"


def _line(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"


@contextmanager
def holding(folder: Path) -> Iterator[ResultsFolder | None]:
    """Keeps other evaluations out of the folder. Gives the results that are in it already."""
    lock = FileLock(folder / ".lock", timeout=0)
    with write_errors(folder):
        is_empty = not folder.exists() or (folder.is_dir() and all(x.name.startswith(".") for x in folder.iterdir()))
        if not (is_empty or (folder / MANIFEST).exists()):
            raise InputError(f"{folder} exists and is not an evaluation's folder. Choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise InputError(f"Another evaluation is writing to {folder}.") from error
    try:
        yield ResultsFolder.open(folder) if (folder / MANIFEST).exists() else None
    finally:
        lock.release()
