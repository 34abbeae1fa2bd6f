"""ZeroGPU's contract on a CPU: a forked worker that is reused, with arguments and yields pickled."""

import multiprocessing
import os
import pickle
import sys
from functools import cache

assert "torch" not in sys.modules, "spaces must be imported before torch"


def GPU(task):
    def serve(pipe):
        while True:
            for value in task(*pickle.loads(pipe.recv_bytes())):
                pipe.send_bytes(pickle.dumps(value))
            pipe.send_bytes(b"")

    @cache
    def worker():
        ours, theirs = multiprocessing.Pipe()

        def start():
            os.closerange(3, theirs.fileno())  # the app's sockets, and its end of the pipe
            os.closerange(theirs.fileno() + 1, 1024)
            serve(theirs)

        multiprocessing.get_context("fork").Process(target=start, daemon=True).start()
        return ours

    def call(*arguments):
        message = pickle.dumps(arguments)
        print(f"GPU call of {len(message)} bytes", flush=True)
        worker().send_bytes(message)
        yield from map(pickle.loads, list(iter(worker().recv_bytes, b"")))

    return call
