"""`python -m benchmarks` times every feature, and prints the tables of docs/performance.md. It needs Linux."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from benchmarks.harness import AVX2_ONLY, ROOT
from benchmarks.random_weights import random_hub
from tta_core.model.device import best_device

# Each runs in a process of its own, so that none warms or swells another.
PARTS = (
    "encoder",
    "upload",
    "methods",
    "interfaces",
    "page",
    "hands",
    "export",
    "several",
    "evaluation",
    "stored",
    "load",
)
PARTS_WITH_PHOTOS = ("fidelity", "evidence")


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), "CPU")
    gpu = f", {torch.cuda.get_device_name()}" if best_device().type == "cuda" else ", no GPU"
    return f"{cpu}, {torch.get_num_threads()} threads{gpu}, torch {torch.__version__}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS + PARTS_WITH_PHOTOS, help="(default: all)")
    parser.add_argument("--avx2", action="store_true", help="limit the CPU to AVX2, as most laptops are")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--photos", type=Path, help="ImageNet photos in a folder for each class, for the last two")
    data.add_argument("--random-weights", action="store_true", help="download nothing")
    options = parser.parse_args()
    parts = options.only or (PARTS + PARTS_WITH_PHOTOS if options.photos else PARTS)
    if not options.photos and set(parts) & set(PARTS_WITH_PHOTOS):
        parser.error("fidelity and evidence need --photos")

    print(hardware() + ", limited to AVX2" * options.avx2 + ", random weights" * options.random_weights, flush=True)
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        common = os.environ | {"TTA_EXPLORER_CACHE": str(Path(scratch, "classes"))}
        if options.avx2:
            common |= AVX2_ONLY
        if options.random_weights:
            common |= random_hub(Path(scratch, "hub"))
        for part in parts:
            command = [sys.executable, "-m", f"benchmarks.{part}"]
            command += [str(options.photos.resolve())] if part in PARTS_WITH_PHOTOS else []
            if subprocess.call(command, cwd=ROOT, env=common):
                failed.append(part)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
