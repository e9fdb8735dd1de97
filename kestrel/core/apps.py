import gc

from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "kestrel.core"
    label = "core"
    verbose_name = "Core"

    def ready(self) -> None:
        # A batch makes tens of thousands of objects that refer to nothing. At the default of 700,
        # the search for cycles among them pauses the process for tenths of a second.
        gc.set_threshold(100_000)
