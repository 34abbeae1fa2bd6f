"""Joins script modules into one script, so that a page needs no build step and no second request.

The modules keep to a subset: `import { … } from "./file.js"`, `export` before a declaration, and no top-level name
twice.
"""

import re
from pathlib import Path

_IMPORT = re.compile(r'^import \{[\w\s,]*\} from "([^"]+)";$', re.MULTILINE)


def bundle(entry: Path) -> str:
    """Each module comes after those that it imports."""
    texts: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in texts:
            text = path.read_text(encoding="utf-8")
            for imported in _IMPORT.findall(text):
                add((path.parent / imported).resolve())
            texts[path] = re.sub(r"(?m)^export ", "", _IMPORT.sub("", text))

    add(entry.resolve())
    return "\n".join(['"use strict";', *texts.values()])
