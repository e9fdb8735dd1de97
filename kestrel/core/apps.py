import gc
import sys

from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "kestrel.core"
    label = "core"
    verbose_name = "Core"

    def ready(self) -> None:
        # A batch makes tens of thousands of objects that refer to nothing. At the default of 700,
        # the search for cycles among them pauses the process for tenths of a second.
        gc.set_threshold(100_000)
        # Beside a thread that computes, another waits this long after each statement: an upload
        # dozens of times, and a bill run's batch while it holds the invoice counter.
        sys.setswitchinterval(0.001)
