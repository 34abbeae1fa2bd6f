"""CoOp's context vectors: in our own safetensors file, or in a published checkpoint, whose pickled code never runs."""

import threading
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_PROMPT_BYTES, FilePath, read_file, too_large

MAX_VECTORS, MAX_WIDTH = 32, 4096


class _Inert:
    """Takes the place of a checkpoint's scheduler and optimiser."""

    def __setstate__(self, state: object) -> None:
        pass


def _plain_dict(*arguments: object) -> dict[Any, Any]:
    return {}


_STAND_INS: list[Any] = [
    (_Inert, "torch.optim.lr_scheduler.CosineAnnealingLR"),
    (_Inert, "torch.optim.sgd.SGD"),
    (_plain_dict, "collections.defaultdict"),
    (_plain_dict, "builtins.dict"),
]
_one_at_a_time = threading.Lock()  # torch's list of safe names is global


def load_context(path: FilePath) -> Tensor:
    return decode_context(read_file(path, MAX_PROMPT_BYTES), Path(path).name)


def pack_context(context: Tensor) -> bytes:
    return safetensors.torch.save({"ctx": context.detach().float().cpu().contiguous()})


def decode_context(content: bytes, name: str) -> Tensor:
    """M × width, float32."""
    try:
        saved = _checkpoint(content, name) if content.startswith(b"PK") else safetensors.torch.load(content)
    except InputError:
        raise
    except Exception as error:  # an unpickler passes on whatever a damaged stream makes it raise
        raise InputError(f"{name} is damaged, or is not a prompt file or a CoOp checkpoint.") from error
    state = saved.get("state_dict", saved) if isinstance(saved, dict) else None
    context = state.get("ctx") if isinstance(state, dict) else None
    if (
        not isinstance(context, Tensor)
        or context.layout != torch.strided
        or context.is_meta
        or not context.is_floating_point()
    ):
        raise InputError(f"{name} holds no context vectors under “ctx”.")
    if context.ndim != 2 or not (0 < len(context) <= MAX_VECTORS and 0 < context.shape[1] <= MAX_WIDTH):
        shape = " × ".join(map(str, context.shape))
        raise InputError(
            f"{name} holds a context of {shape}. It must be up to {MAX_VECTORS} vectors, shared by all classes."
        )
    if not (context := context.detach().float()).isfinite().all():
        raise InputError(f"{name} is damaged: its vectors hold NaN or infinity.")
    return context


def _checkpoint(content: bytes, name: str) -> object:
    with zipfile.ZipFile(BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_PROMPT_BYTES:
            raise too_large(name, MAX_PROMPT_BYTES)
    with _one_at_a_time, torch.serialization.safe_globals(_STAND_INS):
        if others := torch.serialization.get_unsafe_globals_in_checkpoint(BytesIO(content)):
            raise InputError(
                f"{name} holds other objects than a CoOp checkpoint does ({min(others)}), so it was not opened."
            )
        return torch.load(BytesIO(content), map_location="cpu", weights_only=True)
