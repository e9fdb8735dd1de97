"""One deadline for the whole of a call to another system.

A socket's own timeout starts again with every byte, and finding a host has none. So the call runs
in a thread, and its caller waits for no longer than it chose to.
"""

import socket
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread, current_thread
from typing import Generic, TypeVar

T = TypeVar("T")


class DeadlinePassed(TimeoutError):
    pass


def call_within(seconds: float, work: Callable[[], T]) -> T:
    """Returns or raises as `work` does, which must leave the database alone."""
    call = _Call(work)
    call.start()
    if wait([call.outcome], seconds).done:
        return call.outcome.result()
    call.is_late = True
    for each in call.sockets.copy():
        with suppress(OSError):
            socket.socket.shutdown(each, socket.SHUT_RDWR)  # beneath any TLS, which is in use
    raise DeadlinePassed(f"It took more than {seconds:g} s.")


def hang_up_at_deadline(connection: socket.socket) -> None:
    """For `work` to call once it is connected, so that it ends too, and sends nothing late."""
    if isinstance(call := current_thread(), _Call):
        call.sockets.add(connection)
        if call.is_late:
            connection.close()
            raise DeadlinePassed


class _Call(Thread, Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__(name="outside call", daemon=True)
        self.work = work
        self.outcome: Future[T] = Future()
        self.sockets: set[socket.socket] = set()
        self.is_late = False

    def run(self) -> None:
        try:
            self.outcome.set_result(self.work())
        except Exception as error:
            self.outcome.set_exception(error)
