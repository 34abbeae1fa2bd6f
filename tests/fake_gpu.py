"""A strict stand-in for a GPU. Its tensors compute on the CPU, but say that they are elsewhere and refuse to mix.

Torch's own fake tensors hold no values, so they could not pass a method's first `argmax`.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

_CROSSING = (Tensor.copy_, Tensor.__setitem__, torch._has_compatible_shallow_copy_type)  # these take either device


def is_there(tensor):
    return getattr(tensor, "on_fake_gpu", False)


def _placed(tensor):
    tensor.on_fake_gpu = True
    return tensor


def make_subclass(kind, tensor, *arguments, original=Tensor._make_subclass):
    """To be patched in for torch's, by which a Parameter is made without any mode seeing it."""
    made = original(kind, tensor, *arguments)
    return _placed(made) if is_there(tensor) else made


class FakeGPU(TorchFunctionMode):
    """Holds for the thread that enters it. `on_call` sees every operation that is given a tensor on the device."""

    def __init__(self, kind="cuda", on_call=lambda func, args: None):
        super().__init__()
        self.device, self.on_call = torch.device(kind), on_call

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        there = any(map(is_there, tensors))
        if there:
            self.on_call(func, args)
            answers = {"device": self.device, "is_cpu": False, f"is_{self.device.type}": True}
            if (name := getattr(getattr(func, "__self__", None), "__name__", "")) in answers:
                return answers[name]
            if func in (Tensor.numpy, Tensor.__array__):
                raise TypeError(f"can't convert {self.device} device type tensor to numpy")
        if func in (Tensor.to, Tensor.cpu):
            return self._move(func, *args, **kwargs)
        if func == Tensor.data.__set__:
            args[0].on_fake_gpu = is_there(args[1])
            return func(*args)
        if func in _CROSSING or func is torch._C._nn._parse_to:
            if func is Tensor.__setitem__ and not is_there(args[0]) and any(map(is_there, tree_leaves(args[1]))):
                raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
            return func(*args, **kwargs)
        operands = args[:1] if func is Tensor.__getitem__ else tensors  # an index may come from the CPU
        if there and any(not is_there(each) and each.ndim for each in operands):
            raise RuntimeError(f"Expected all tensors to be on the same device, in {func}")
        if kwargs.get("device") is not None:
            there, kwargs["device"] = torch.device(kwargs["device"]).type == self.device.type, "cpu"
        result = func(*args, **kwargs)
        if there:
            tree_map_only(Tensor, _placed, result)
        return result

    def _move(self, func, tensor, *args, **kwargs):
        device, dtype, *_ = (
            (torch.device("cpu"), None) if func is Tensor.cpu else torch._C._nn._parse_to(*args, **kwargs)
        )
        there = is_there(tensor) if device is None else device.type == self.device.type
        moved = tensor.to(dtype or tensor.dtype, copy=there != is_there(tensor))
        return _placed(moved) if there else moved
