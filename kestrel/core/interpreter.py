"""Setting Python up for what Kestrel does: large batches, in many threads."""

import ctypes
import gc
import os
import platform
import sys

M_ARENA_MAX = -8  # of glibc's `mallopt`


def tune() -> None:
    # A batch makes tens of thousands of objects that refer to nothing. At the default of 700,
    # the search for cycles among them pauses the process for tenths of a second. So a cycle
    # stays for long: let none hold on to a file or a request's body.
    gc.set_threshold(100_000)
    # Beside a thread that computes, another waits this long after each statement: an upload
    # dozens of times, and a bill run's batch while it holds the invoice counter.
    sys.setswitchinterval(0.001)
    # Otherwise each thread keeps the memory of its largest batch, which no other can use.
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 2)
