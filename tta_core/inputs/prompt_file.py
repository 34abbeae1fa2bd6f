"""CoOp's context vectors: in our own safetensors file, or in a published checkpoint, whose pickled code never runs."""

import json
import threading
import zipfile
from dataclasses import dataclass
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


@dataclass(frozen=True, eq=False)
class Prompt:
    context: Tensor  # M × width, float32
    start_token: Tensor | None = None  # its model's, by which that model is known again
    model: str | None = None  # that model's name


def load_prompt(path: FilePath) -> Prompt:
    return decode_prompt(read_file(path, MAX_PROMPT_BYTES), Path(path).name)


def pack_prompt(prompt: Prompt) -> bytes:
    tensors = {"ctx": prompt.context}
    if prompt.start_token is not None:
        tensors["token_prefix"] = prompt.start_token[None, None]
    own = {
        name: tensor.detach().float().cpu().clone(memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }
    return safetensors.torch.save(own, {"model": prompt.model} if prompt.model else None)


def decode_prompt(content: bytes, name: str) -> Prompt:
    try:
        saved, model = (_checkpoint(content, name), None) if content.startswith(b"PK") else _safetensors(content)
    except InputError:
        raise
    except Exception as error:  # an unpickler passes on whatever a damaged stream makes it raise
        raise InputError(f"{name} is damaged, or is not a prompt file or a CoOp checkpoint.") from error
    state = saved.get("state_dict", saved) if isinstance(saved, dict) else None
    tensors = {str(key): each for key, each in state.items() if _is_plain(each)} if isinstance(state, dict) else {}
    if any("meta_net" in key for key in tensors):
        raise InputError(
            f"{name} is a CoCoOp checkpoint. Its prompt depends on the image through a meta_net, which would be "
            "dropped here. Use a CoOp checkpoint."
        )
    if "ctx" not in tensors:
        raise InputError(f"{name} holds no context vectors under “ctx”.")
    if others := tensors.keys() - {"ctx", "token_prefix", "token_suffix"}:
        raise InputError(f"{name} has learnt more than CoOp's vectors ({min(others)[:60]}), which would be dropped.")
    context = _checked_context(tensors["ctx"], name)
    prefix = tensors.get("token_prefix")
    if prefix is None or prefix.ndim != 3 or prefix.shape[1:] != (1, context.shape[1]) or not prefix[:1].any():
        return Prompt(context)
    return Prompt(context, prefix[0, 0].detach().float().clone(), model)


def _is_plain(value: object) -> bool:
    return (
        isinstance(value, Tensor) and value.layout == torch.strided and not value.is_meta and value.is_floating_point()
    )


def _safetensors(content: bytes) -> tuple[object, str | None]:
    """The library reads metadata only from a path. It is in the header: JSON, after eight bytes for its length."""
    tensors = safetensors.torch.load(content)
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return tensors, (header.get("__metadata__") or {}).get("model", "")[:200] or None


def _checked_context(context: Tensor, name: str) -> Tensor:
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
