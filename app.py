"""The entry point of the app, and of a Hugging Face Space."""

import sys

from tta_core.cli import main

if __name__ == "__main__":
    sys.exit(main())
