"""Which device to use, and in what precision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from tta_core.errors import InputError, ModelError
from tta_core.model.lanes import lane_count

PRECISIONS = ("auto", "float32")


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def onednn_takes(dtype: torch.dtype) -> bool:
    """Whether oneDNN has kernels for this type here. With only AVX2 it has none for bfloat16, and raises."""
    if dtype == torch.bfloat16:
        return has_onednn() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return has_onednn() and dtype == torch.float32


def working_dtype(device: torch.device, precision: str) -> torch.dtype:
    """Sixteen bits where the device has units for them. Emulated, they are slower than float32."""
    if precision not in PRECISIONS:
        raise InputError(f"Precision must be one of {', '.join(PRECISIONS)}; got {precision!r}.")
    if precision == "float32":
        return torch.float32
    if device.type == "cpu":
        # The first check follows ONEDNN_MAX_CPU_ISA; alone, it would accept emulation on any AVX-512.
        fast = onednn_takes(torch.bfloat16) and torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if fast else torch.float32
    has_tensor_cores = device.type != "cuda" or torch.cuda.get_device_capability(device) >= (7, 0)
    return torch.float16 if has_tensor_cores else torch.float32


def views_per_chunk(device: torch.device) -> int:
    """On a CPU, few enough that a layer's activations stay in cache. On a GPU, enough to fill it."""
    if device.type != "cpu":
        return 64
    return 2 if lane_count(device) > 1 else max(4, min(32, 2 * torch.get_num_threads()))


@contextmanager
def memory_errors() -> Iterator[None]:
    """Only CUDA has an error of its own for this. MPS and the CPU say it in words."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or re.search("out of memory|can't allocate memory", str(error)):
            raise ModelError("The device ran out of memory. Try fewer views or a smaller model.") from error
        raise
