"""A web server on loopback that keeps what is posted to it."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Request(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(self)
        if status := self.server.answer(self):
            self.send_response_only(status)
            self.send_header("Location", "/elsewhere")
            for header in self.server.headers.items():
                self.send_header(*header)
            self.end_headers()


@contextmanager
def receiving(tls=None):
    """The server's `answer` gives the status for a request, or writes to the socket itself."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Request) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.answer, server.headers = [], lambda request: 200, {}
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
