"""An SMTP server that takes every mail and only notes its invoice, to cost next to nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

PDF = re.compile(rb'filename="([^"]+)\.pdf"\r\n\r\nJVBERi')  # "%PDF", in base64


class MailServer(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Conversation)
        self.url = f"smtp://127.0.0.1:{self.server_address[1]}"
        self.invoices: set[bytes] = set()


class _Conversation(StreamRequestHandler):
    server: MailServer

    def handle(self) -> None:
        self.wfile.write(b"220 Ready\r\n")
        for command in self.rfile:
            if command.upper() == b"QUIT\r\n":
                return self.wfile.write(b"221 Bye\r\n")
            if command.upper() == b"DATA\r\n":
                self.wfile.write(b"354 Go on\r\n")
                self.server.invoices.update(PDF.findall(self._mail()))
            self.wfile.write(b"250 OK\r\n")
        return None

    def _mail(self) -> bytes:
        mail = b""
        while not mail.endswith(b"\r\n.\r\n") and (more := self.rfile.read1(2**20)):
            mail += more
        return mail


@contextmanager
def mail_server() -> Iterator[MailServer]:
    with MailServer() as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
