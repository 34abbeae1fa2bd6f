"""An evaluation's folder: its settings, and one line of JSON for each image and seed, appended as they come."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from tta_core.errors import InputError
from tta_core.inputs.limits import FilePath
from tta_core.storage import write_for_user

FORMAT, VERSION = "tta-explorer-evaluation", 1
MANIFEST, LINES, PROMPT = "evaluation.json", "results.jsonl", "prompt.safetensors"
CONTROL = "tnt-control"  # TNT's vote on the views without noise
Record = dict[str, Any]


@dataclass(frozen=True)
class Results:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: FilePath) -> "Results":
        path = Path(folder) / MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
            newer = manifest["format"] == FORMAT and manifest["version"] > VERSION
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{folder} is not an evaluation's folder: its {MANIFEST} is missing or damaged."
            ) from error
        if newer:
            raise InputError(f"{folder} is from a newer release. Upgrade TTA Explorer to open it.")
        return cls(Path(folder), manifest)

    @classmethod
    def start(cls, folder: FilePath, settings: dict[str, Any], about: dict[str, Any]) -> "Results":
        """A new folder, or one with the same settings to go on with. `about` may differ from last time."""
        folder, settings = Path(folder), json.loads(json.dumps(settings))
        if (folder / MANIFEST).exists():
            before = cls.open(folder).manifest["settings"]
            if differing := [key for key in before if before[key] != settings.get(key)]:
                raise InputError(
                    f"{folder} holds results with other settings ({', '.join(differing)}). Choose another --out."
                )
        elif folder.exists() and (
            not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())
        ):
            raise InputError(f"{folder} exists and is not an evaluation's folder. Choose another --out.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror}.") from error
        manifest = {"format": FORMAT, "version": VERSION, "settings": settings, **about}
        write_for_user(folder / MANIFEST, json.dumps(manifest, indent=1).encode())
        return cls(folder, manifest)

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

    @contextmanager
    def appending(self) -> Iterator[BinaryIO]:
        try:
            with FileLock(self.folder / ".lock", timeout=0), (self.folder / LINES).open("a+b") as lines:
                lines.seek(0)
                lines.truncate(sum(len(line) for line in lines if line.endswith(b"\n")))
                yield lines
        except Timeout as error:
            raise InputError(f"Another evaluation is writing to {self.folder}.") from error
