"""Which of torch's CPU kernels this machine has, and which is faster here."""

import json
import os
import platform
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch
from torch.nn import functional

from tta_core.model.lanes import in_lanes
from tta_core.storage import cache_folder, write_atomically

_LIMITS = ("ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS")
_ROUNDS = 5


def _has(namespace: object, *names: str) -> bool:
    """These operations are private, so another release of torch may lack them."""
    is_x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and all(hasattr(namespace, name) for name in names)


def onednn_takes(dtype: torch.dtype) -> bool:
    """Whether oneDNN has kernels for this type here. With only AVX2 it has none for bfloat16, and raises."""
    if dtype == torch.int8:
        return _has(torch.ops.onednn, "qlinear_prepack", "qlinear_pointwise")
    if not _has(torch.ops.mkldnn, "_reorder_linear_weight", "_linear_pointwise"):
        return False
    if dtype == torch.bfloat16:
        return _has(torch.ops.mkldnn, "_is_mkldnn_bf16_supported") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return dtype == torch.float32


def has_half_weights() -> bool:
    """Whether FBGEMM is here, to multiply float32 by weights that are stored in float16."""
    is_chosen = torch.backends.quantized.engine in ("x86", "fbgemm")
    return is_chosen and _has(torch.ops.quantized, "linear_prepack_fp16", "linear_dynamic_fp16")


def has_bfloat16_units() -> bool:
    """oneDNN's answer follows ONEDNN_MAX_CPU_ISA; alone, it would accept emulation on any AVX-512."""
    is_native = _has(torch.cpu, "_is_avx512_bf16_supported") and torch.cpu._is_avx512_bf16_supported()
    return is_native and onednn_takes(torch.bfloat16)


def packs(dtype: torch.dtype) -> bool:
    """Whether to multiply by oneDNN, on weights packed once. In float32, some processors are faster without."""
    return onednn_takes(dtype) and (dtype != torch.float32 or _packing_is_faster())


@cache
def _packing_is_faster() -> bool:
    """Measured once for each machine, since the two round differently and results should repeat."""
    path, machine, known = cache_folder() / "kernels.json", _machine(), {}
    with suppress(OSError, ValueError, TypeError):
        known = dict(json.loads(path.read_bytes()))
    if machine not in known:
        packed, default = next(in_lanes(lambda _: _race(), range(2), torch.device("cpu")))  # as the encoder runs
        known[machine] = packed < default
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps(known, indent=1).encode())
    return bool(known[machine])


def _machine() -> str:
    """A cache folder may be shared by a cluster, or outlast an upgrade."""
    processor = platform.processor()
    with suppress(OSError):
        lines = Path("/proc/cpuinfo").read_text().splitlines()[:6]
        processor = " ".join(line.partition(": ")[2] for line in lines[1:])
    return " ".join([processor, torch.__version__, *filter(None, map(os.environ.get, _LIMITS))])


def _race() -> list[float]:
    """The best times of oneDNN and of torch's default, on one product of ViT-B/16."""
    x, weight = torch.ones(394, 768), torch.ones(1536, 768)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, len(x))

    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    works = (
        lambda: torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], ""),
        lambda: functional.linear(x, weight),
    )
    return list(map(min, zip(*(map(seconds, works) for _ in range(_ROUNDS)), strict=True)))
