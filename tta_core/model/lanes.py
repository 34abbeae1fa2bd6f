"""Independent batches, side by side on a CPU's cores.

Torch's own way is to split every operation over all the cores. They then wait for each other thousands of times a
second, which costs a fifth of the speed once a second thread has used torch, as in any server.
"""

import ctypes
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import torch

# These limit only the thread that calls them; `torch.set_num_threads` would change every later thread's limit too.
# Torch has both on x86 Linux. Elsewhere there is one lane.
_LIMITS = [
    getattr(ctypes.CDLL(torch._C.__file__), name, None) for name in ("omp_set_num_threads", "MKL_Set_Num_Threads_Local")
]


def lane_count(device: torch.device) -> int:
    return torch.get_num_threads() if device.type == "cpu" and all(_LIMITS) else 1


def in_lanes[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], device: torch.device
) -> Iterator[Result]:
    """`map(work, items)`, with torch's threads shared out among the items."""
    threads = lane_count(device)
    lanes = min(threads, len(items))

    def take_share() -> None:
        torch.get_num_threads()  # torch sets a thread's limit on its first use, and would undo ours
        for limit in filter(None, _LIMITS):
            limit(threads // lanes)

    return ahead(work, items, lanes, take_share) if lanes > 1 else map(work, items)


def ahead[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], threads: int, start: Callable[[], None] | None = None
) -> Iterator[Result]:
    """`map(work, items)` in threads, which stay only a little ahead of the reader and stop when it does."""
    pool = ThreadPoolExecutor(threads, initializer=start)
    try:
        futures = (pool.submit(work, item) for item in items)
        pending = deque(islice(futures, 2 * threads))
        while pending:
            result = pending.popleft().result()
            pending.extend(islice(futures, 1))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
