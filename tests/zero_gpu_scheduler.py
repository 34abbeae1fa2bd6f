"""As much of ZeroGPU's scheduler as the `spaces` package talks to, on loopback."""

import http.server
import json
import threading
from contextlib import contextmanager
from queue import Queue
from urllib.parse import parse_qs, urlparse

GRANT = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "token"}
GRANTED, REFUSED = f"event: succeeded\ndata: {json.dumps(GRANT)}\n\n".encode(), b"event: failed\n\n"


class Scheduler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        url, server = urlparse(self.path), self.server
        if url.path != "/schedule":
            return self.answer(200, "")
        server.durations.append(int(parse_qs(url.query)["durationSeconds"][0]))
        server.tokens.append(parse_qs(url.query).get("token", [None])[0])
        if server.next_waits.is_set():  # it is queued, until it is told how that ends
            server.next_waits.clear()
            self.answer(200, "", "text/event-stream")
            return self.wfile.write(server.endings.get(timeout=120))
        return self.answer(200, json.dumps(GRANT))

    def answer(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def scheduler(folder):
    """Its `env` is a ZeroGPU Space's."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Scheduler) as server:
        server.durations, server.tokens = [], []
        server.next_waits, server.endings = threading.Event(), Queue()
        (folder / "cgroup").write_text("0::/space")
        server.env = {
            "SPACE_ID": "a/b",
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{server.server_port}",
            "ZEROGPU_PROC_SELF_CGROUP_PATH": str(folder / "cgroup"),
            "ZEROGPU_OFFLOAD_DIR": str(folder / "offload"),
            "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": str(folder / "nothing"),  # or it would delete the downloaded weights
            "OMP_NUM_THREADS": "1",  # OpenMP's threads do not survive a fork. A real worker computes on the GPU.
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.endings.put(REFUSED)
            server.shutdown()
