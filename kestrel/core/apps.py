from django.apps import AppConfig

from kestrel.core import active, interpreter


class CoreConfig(AppConfig):
    name = "kestrel.core"
    label = "core"
    verbose_name = "Core"

    def ready(self) -> None:
        interpreter.tune()
        active.install()
