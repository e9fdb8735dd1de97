from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate
from django.utils.module_loading import autodiscover_modules

from kestrel.core.starting import AT_START


class PluginsConfig(AppConfig):
    name = "kestrel.plugins"
    label = "plugins"

    def ready(self) -> None:
        from kestrel.plugins.checks import check_choices, check_data, note_after_migrating

        autodiscover_modules("plugin")
        checks.register(check_choices, AT_START)
        checks.register(check_data, AT_START)
        post_migrate.connect(note_after_migrating, sender=self)
