"""The entry point of the app, and of a Hugging Face Space."""

import os
import sys

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  (it must come before torch)

from tta_core.cli import main

if __name__ == "__main__":
    sys.exit(main())
