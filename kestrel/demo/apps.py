from importlib import import_module

from django.apps import AppConfig


class DemoConfig(AppConfig):
    name = "kestrel.demo"
    label = "demo"
    verbose_name = "Demo"

    def ready(self) -> None:
        import_module("kestrel.demo.market")
