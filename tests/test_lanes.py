import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from tta_core.model import lanes

CPU = torch.device("cpu")


def limits(_=None):
    torch.get_num_threads()
    return set(re.findall(r"_get_max_threads\(\) : (\d+)", torch.__config__.parallel_info()))


@pytest.mark.skipif(not all(lanes._LIMITS), reason="this build of torch has one lane")
def test_lanes_share_the_threads_that_the_user_set_and_leave_the_setting_alone():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        assert list(lanes.in_lanes(limits, range(5), CPU)) == [{"1"}] * 5
        assert list(lanes.in_lanes(limits, range(2), CPU)) == [{"2"}] * 2
        with ThreadPoolExecutor(1) as later:
            assert limits() == later.submit(limits).result() == {"4"}
    finally:
        torch.set_num_threads(before)


def test_results_keep_their_order_when_a_later_one_ends_first():
    second_done = threading.Event()

    def work(item):
        assert second_done.wait(10) if item == 0 else second_done.set() is None
        return item

    assert list(lanes.ahead(work, range(9), 2)) == list(range(9))


def test_work_stops_when_the_reader_does_or_when_it_fails():
    begun, threads = [], set(threading.enumerate())
    results = lanes.ahead(begun.append, range(1000), 2)
    next(results)
    results.close()
    assert len(begun) <= 5
    with pytest.raises(ZeroDivisionError):
        list(lanes.ahead(lambda item: 1 / item, range(1000), 2))
    assert set(threading.enumerate()) <= threads
