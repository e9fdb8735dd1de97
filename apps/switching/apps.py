from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.core import checks
from django.core.exceptions import ImproperlyConfigured


class SwitchingConfig(AppConfig):
    name = "apps.switching"
    label = "switching"
    verbose_name = "Market"

    def ready(self) -> None:
        import_module("apps.switching.gateways.practice")
        checks.register(_gateway_is_known)


def _gateway_is_known(**_: Any) -> list[checks.CheckMessage]:
    from apps.switching.gateways import gateway

    try:
        gateway()
    except ImproperlyConfigured as error:
        return [checks.Error(str(error), id="switching.E001")]
    return []
