"""A worker that shares its process with the web server gives way while uploads keep coming.

The two take turns on one interpreter anyway, and the events that pile up meanwhile cost less
each. So a burst is answered sooner, and also handled sooner.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

# About the time between one answer and the same caller's next upload.
QUIET_SECONDS = 0.02
LONGEST_WAIT_SECONDS = 1


@dataclass
class Traffic:
    under_way: set[object] = field(default_factory=set)
    last_ended: float = 0

    @contextmanager
    def upload(self) -> Iterator[None]:
        self.under_way.add(this := object())
        try:
            yield
        finally:
            self.last_ended = time.perf_counter()
            self.under_way.remove(this)

    def wait_for_a_lull(self) -> None:
        deadline = time.perf_counter() + LONGEST_WAIT_SECONDS
        while (now := time.perf_counter()) < deadline:
            quiet_for = 0 if self.under_way else now - self.last_ended
            if quiet_for >= QUIET_SECONDS:
                return
            time.sleep(QUIET_SECONDS - quiet_for)


traffic = Traffic()
