"""A method that is shown only some of the views, in another order, still gives a trace in the views' own numbers."""

from collections.abc import Sequence
from dataclasses import fields, replace

import torch

from tta_core.methods.traces import Trace


def renumbered(trace: Trace, order: Sequence[int], count: int) -> Trace:
    """`order` has the number of each view that the method saw. The others get zeros."""
    places, arrays = torch.tensor(order), {}
    for each in fields(trace):
        values = getattr(trace, each.name)
        if not each.metadata or values is None or not values.numel():
            continue
        for axis, name in enumerate(each.metadata["axes"]):
            if name == "view":
                shape = (*values.shape[:axis], count, *values.shape[axis + 1 :])
                values = values.new_zeros(shape).index_copy(axis, places, values)
        arrays[each.name] = places[values] if each.metadata["indexes"] == "view" else values
    return replace(trace, **arrays)
