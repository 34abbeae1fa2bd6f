"""Ten visitors at once make 200 runs on a server on loopback.

Each answer is checked against the same photo run in this process. Memory is read from /proc, so this needs Linux.
"""

import json
import secrets
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import Request, urlopen

from PIL import Image

from benchmarks.harness import memory, serving
from benchmarks.inputs import PHOTOS
from tta_core import explore, load_image

VISITORS, RUNS_EACH, VIEWS = 10, 20, 8


def post(url: str, body: Any) -> Any:
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    with urlopen(Request(url, content, {"Content-Type": "application/json"}), timeout=120) as response:
        return json.load(response)


def visit(url: str, photo: bytes) -> float:
    """What the page does with an upload. Returns the top class's probability."""
    visitor, source, job = (secrets.token_hex(16) for _ in range(3))
    question = {"source": source, "settings": {"views": str(VIEWS)}}
    request = {"visitor": visitor, "question": question, "panels": ["map", "photo", "classes"]}
    post(f"{url}tta/files/photo/{source}", photo)
    report = post(f"{url}tta/jobs/{job}/start", request)
    while not report.get("done"):
        report = post(f"{url}tta/jobs/{job}/news?after={report['number']}", b"")
    bars = post(f"{url}tta/scene", request)["scene"]["figures"]["classes"]["data"]
    return max(next(each for each in bars if each.get("uid") == "now")["x"]["values"][-1])


def megabytes(pid: int, folder: Path) -> tuple[float, float]:
    return memory(pid), sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main() -> None:
    photos = []
    for number in range(VISITORS):
        packed = BytesIO()
        photo = load_image(PHOTOS[number % len(PHOTOS)]).resize((2000, 1500))
        (photo.transpose(Image.Transpose.ROTATE_90) if number >= len(PHOTOS) else photo).save(packed, "JPEG")
        photos.append(packed.getvalue())
    expected = [explore(Image.open(BytesIO(photo)), views=VIEWS).top("mta")[0]["score"] for photo in photos]

    print()
    with tempfile.TemporaryDirectory() as folder:
        places = dict.fromkeys(("TMPDIR", "GRADIO_TEMP_DIR", "TTA_EXPLORER_CACHE"), folder)
        with serving(env=places) as server, ThreadPoolExecutor(VISITORS) as crowd:
            wrong, waits = 0, []
            for turn in range(1, RUNS_EACH + 1):
                visits = [crowd.submit(visit, server.url, photo) for photo in photos]
                time.sleep(2)  # until the model is busy
                start = time.perf_counter()
                question = {"source": "example:cat", "settings": {"mta_lambda_affinity": str(turn / 4)}}
                post(
                    f"{server.url}tta/scene", {"visitor": "0" * 32, "question": question, "panels": ["map", "classes"]}
                )
                waits.append(time.perf_counter() - start)
                wrong += sum(abs(done.result() - right) > 1e-3 for done, right in zip(visits, expected, strict=True))
                if turn % 5 == 0:
                    print(
                        "{:4} runs: {:5.0f} MB of memory, {:4.1f} MB on disk".format(
                            turn * VISITORS, *megabytes(server.pid, Path(folder))
                        ),
                        flush=True,
                    )
    print(f"{wrong} wrong answers. A change of λ meanwhile took {1000 * median(waits):.0f} ms (median).")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
