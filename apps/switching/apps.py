from importlib import import_module

from django.apps import AppConfig


class SwitchingConfig(AppConfig):
    name = "apps.switching"
    label = "switching"
    verbose_name = "Market"

    def ready(self) -> None:
        import_module("apps.switching.gateways.practice")
