"""Giving one turn the process to itself, so that a crash can be nobody else's doing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_together: set[int] = set()
_alone_in_turn: list[int] = []


@contextmanager
def among_others() -> Iterator[None]:
    """Every turn runs in this. It starts once no other turn wants to be alone."""
    thread = threading.get_ident()
    with _changed:
        _changed.wait_for(lambda: not _alone_in_turn)
        _together.add(thread)
    try:
        yield
    finally:
        with _changed:
            _together.discard(thread)
            if thread in _alone_in_turn:
                _alone_in_turn.remove(thread)
            _changed.notify_all()


def be_alone() -> None:
    """Waits for the other turns to end. None starts until this one has."""
    thread = threading.get_ident()
    with _changed:
        _together.discard(thread)
        _alone_in_turn.append(thread)
        _changed.notify_all()
        _changed.wait_for(lambda: not _together and _alone_in_turn[0] == thread)
