from django.apps import AppConfig

from kestrel.core import interpreter


class CoreConfig(AppConfig):
    name = "kestrel.core"
    label = "core"
    verbose_name = "Core"

    def ready(self) -> None:
        interpreter.tune()
