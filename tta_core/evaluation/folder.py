"""An evaluation's folder: its settings, and one line of JSON for each image and seed, appended as they come."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from tta_core.errors import InputError
from tta_core.inputs.limits import FilePath
from tta_core.inputs.trees import RESULTS_MARK
from tta_core.methods.built_in import BUILT_IN
from tta_core.methods.roster import CONTROL_SUFFIX, Roster
from tta_core.methods.stored import Description
from tta_core.storage import write_errors, write_for_user

FORMAT, VERSION = "tta-explorer-evaluation", 2
MANIFEST, LINES, PROMPT = RESULTS_MARK, "results.jsonl", "prompt.safetensors"
Record = dict[str, Any]
_DESCRIPTIONS = TypeAdapter(dict[str, Description])


@dataclass(frozen=True)
class ResultsFolder:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: FilePath) -> "ResultsFolder":
        path = Path(folder) / MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
            newer = manifest["format"] == FORMAT and manifest["version"] > VERSION
            if not newer:
                described = _DESCRIPTIONS.validate_python(manifest.get("methods", {}))
                named = [
                    *manifest["settings"]["methods"],
                    *filter(None, (each.built_in for each in described.values())),
                ]
                unknown = [name for name in named if name not in BUILT_IN and name not in described]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{folder} is not an evaluation's folder: its {MANIFEST} is missing or damaged."
            ) from error
        if newer:
            raise InputError(f"{folder} is from a newer release. Upgrade TTA Explorer to open it.")
        if unknown:
            raise InputError(f"{folder} has the method {unknown[0]!r}, which is unknown to this release.")
        return cls(Path(folder), manifest)

    @classmethod
    def begin(cls, folder: Path, about: dict[str, Any], kept: Iterable[Record]) -> "ResultsFolder":
        """Writes the manifest, and the records to go on from. If one of those raises, nothing has changed."""
        manifest = json.dumps({"format": FORMAT, "version": VERSION, **about}, indent=1)
        if (folder / LINES).exists():
            write_for_user(folder / LINES, b"".join(map(_line, kept)))
        write_for_user(folder / MANIFEST, manifest.encode())
        return cls(folder, json.loads(manifest))

    @property
    def version(self) -> int:
        return self.manifest["version"]

    @cached_property
    def methods(self) -> Roster:
        """Their labels and settings, without the code of any that is not built in."""
        described = _DESCRIPTIONS.validate_python(self.manifest.get("methods", {}))
        return Roster.described(described).changed(self.manifest["settings"])

    @property
    def labels(self) -> dict[str, str]:
        """For each row that the table could have, in order."""
        labels = {}
        for method in self.methods:
            labels[method.name] = label = self.methods.label(method.name)
            labels[method.name + CONTROL_SUFFIX] = f"{label} {method.control_label}"
        return labels

    def records(self) -> Iterator[Record]:
        """A last line with no end was cut off by a kill, and does not count."""
        if (path := self.folder / LINES).exists():
            with path.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    try:
                        if line.endswith(b"\n"):
                            yield json.loads(line)
                    except ValueError as error:
                        raise InputError(
                            f"Line {number} of {path} is damaged. Delete it, and it will be redone."
                        ) from error

    def append(self, record: Record) -> None:
        with write_errors(self.folder / LINES), (self.folder / LINES).open("ab") as lines:
            lines.write(_line(record))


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
