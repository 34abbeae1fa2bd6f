"""A proxy on loopback that can be cut, pointed at another server, or put under a sub-path as JupyterHub's is."""

import http.client
import http.server
import threading
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlparse


class Forward(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        if not self.path.startswith(proxy.prefix):
            return self.send_error(404)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection(urlparse(proxy.target).netloc)) as server,
        ):
            if not proxy.is_cut:
                server.request(self.command, "/" + self.path.removeprefix(proxy.prefix), body, dict(self.headers))
                response = server.getresponse()
                content = response.read()
            if not proxy.is_cut:  # a reply that was on its way is lost too
                self.send_response_only(response.status)
                for name, value in response.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)
        return None

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    request_queue_size = 128  # the page opens with dozens of requests


@contextmanager
def proxying(target, prefix="/"):
    with Proxy(("127.0.0.1", 0), Forward) as proxy:
        proxy.target, proxy.prefix, proxy.is_cut = target, prefix, False
        proxy.url = f"http://127.0.0.1:{proxy.server_port}{prefix}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
