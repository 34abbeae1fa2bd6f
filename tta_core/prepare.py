"""`python -m tta_core.prepare` does a machine's slow first steps side by side, so that no visitor waits for them."""

import sys

from tqdm import tqdm

from tta_core.errors import TTAError
from tta_core.model.loading import DEFAULT_MODEL, download
from tta_core.progress import Progress
from tta_core.projection import warm_up_umap


def prepare() -> int:
    print("Downloading the model and compiling UMAP. This takes about a minute, once.", file=sys.stderr)
    compiling = warm_up_umap()
    with tqdm(unit="MB", disable=None, leave=False) as bar:

        def show(progress: Progress) -> None:
            bar.total = progress.total
            bar.update(progress.done - bar.n)

        try:
            download(DEFAULT_MODEL, show)
        except TTAError as error:
            print(error, file=sys.stderr)
            return 1
        finally:
            compiling.join()
    return 0


if __name__ == "__main__":
    sys.exit(prepare())
