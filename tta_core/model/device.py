"""Which device to use, in what precision, and what it needs to work rightly."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

from tta_core.errors import InputError, ModelError, first_line
from tta_core.model.kernels import has_bfloat16_units, onednn_takes
from tta_core.model.lanes import lane_count

PRECISIONS = ("auto", "float32", "bfloat16", "float16", "int8")
FAITHFUL_IN_INT8 = ("ViT-B-16", "ViT-B-32")  # measured to keep the limits in docs/performance.md
Device = str | torch.device | None

_one_thread_on_mps = threading.RLock()


def choose_device(asked: Device = None) -> torch.device:
    if asked is None or asked == "auto":
        return best_device()
    try:
        device = torch.device(asked)
    except (RuntimeError, TypeError) as error:
        raise InputError(f"The device must be auto, cpu, mps, cuda or cuda:N; got {asked!r}.") from error
    if failure := _failure(device):
        raise ModelError(f"The device {device} cannot be used: {failure}")
    return device


@cache
def best_device() -> torch.device:
    for name, is_there in ("cuda", torch.cuda.is_available), ("mps", torch.backends.mps.is_available):
        if is_there():
            if not (failure := _failure(torch.device(name))):
                return torch.device(name)
            logging.getLogger(__name__).warning("Using the CPU, because %s cannot be used: %s", name, failure)
    return torch.device("cpu")


@cache  # ZeroGPU stands in for CUDA only in the thread that starts the app
def _failure(device: torch.device) -> str | None:
    """Torch calls a card available even when it has no kernels for it. Only an operation tells."""
    try:
        with using(device):
            (torch.ones(2, device=device) + 1).tolist()
    except Exception as error:  # each backend fails in its own way
        return first_line(error)
    return None


@contextmanager
def using(device: torch.device) -> Iterator[None]:
    """Goes around any work on a device. Two threads on MPS at once abort the process."""
    if device.type != "mps":
        yield
        return
    with _one_thread_on_mps, _ContiguousAttention():
        yield


class _ContiguousAttention(torch.overrides.TorchFunctionMode):
    """In torch 2.8 to 2.11, MPS's attention is wrong for a few queries that are not contiguous.

    Our last blocks have one query, and so have the attention pools in open_clip's and timm's own towers.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is scaled_dot_product_attention:
            args = [each.contiguous() if torch.is_tensor(each) else each for each in args]
        return func(*args, **(kwargs or {}))


def working_dtype(device: torch.device, precision: str, model: str = "") -> torch.dtype:
    """`auto` is sixteen bits where the device has units for them. Emulated, they are slower than float32."""
    if precision not in PRECISIONS:
        raise InputError(f"Precision must be one of {', '.join(PRECISIONS)}; got {precision!r}.")
    has_int8 = device.type == "cpu" and onednn_takes(torch.int8)
    if precision == "int8" and not has_int8:
        raise InputError(f"int8 runs only on an x86 CPU with AVX2, and not on this {device.type}.")
    if precision != "auto":
        return getattr(torch, precision)
    if device.type != "cpu":
        has_tensor_cores = device.type != "cuda" or torch.cuda.get_device_capability(device) >= (7, 0)
        return torch.float16 if has_tensor_cores else torch.float32
    if has_bfloat16_units():
        return torch.bfloat16
    return torch.int8 if has_int8 and model in FAITHFUL_IN_INT8 else torch.float32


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
    except (RuntimeError, MemoryError) as error:
        words = "out of memory|can't allocate memory|not enough memory"  # MPS, Unix, Windows
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or re.search(words, str(error)):
            raise ModelError("The device ran out of memory. Try fewer views or a smaller model.") from error
        raise
