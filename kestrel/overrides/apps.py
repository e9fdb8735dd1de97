from django.apps import AppConfig
from django.core import checks

from kestrel.core.starting import AT_START


class OverridesConfig(AppConfig):
    name = "kestrel.overrides"
    label = "overrides"

    def ready(self) -> None:
        from kestrel.overrides.checks import check_overrides
        from kestrel.overrides.translations import install

        install()
        checks.register(check_overrides, AT_START)
