"""The command line's entry point."""

import gc
import io
import sys
from collections.abc import Sequence

from tta_core.errors import TTAError


def main(arguments: Sequence[str] | None = None) -> int:
    # Torch and the other libraries make a million objects as they load. Searching those for garbage, again and again,
    # would take most of a second.
    gc.set_threshold(100_000)
    from tta_core.cli.grammar import parse

    if isinstance(sys.stdout, io.TextIOWrapper):  # a console need not have every script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = parse(arguments)
        options.command(options)
    except TTAError as error:
        print(f"tta-explorer: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        return 141
    return 0
