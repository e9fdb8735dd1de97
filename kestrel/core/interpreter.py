"""Setting Python up for what Kestrel does: large batches, in many threads."""

import ctypes
import gc
import sys
import time

TRIM_EVERY_SECONDS = 2

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it, and needs it
_next_trim = 0.0


def tune() -> None:
    # A batch makes tens of thousands of objects that refer to nothing. At the default of 700,
    # the search for cycles among them pauses the process for tenths of a second. So a cycle
    # stays for long: let none hold on to a file or a request's body.
    gc.set_threshold(100_000)
    # Beside a thread that computes, another waits this long after each statement: an upload
    # dozens of times, and a bill run's batch while it holds the invoice counter.
    sys.setswitchinterval(0.001)


def give_back_memory() -> None:
    """Each thread's heap would keep the room of its largest batch, which no other thread can use.

    One heap for all would do that too, but slows Typst down.
    """
    global _next_trim
    if _trim and time.monotonic() > _next_trim:
        _next_trim = time.monotonic() + TRIM_EVERY_SECONDS
        _trim(0)
