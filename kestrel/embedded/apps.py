from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate

from kestrel.embedded.schema import store_session_defaults


class EmbeddedConfig(AppConfig):
    name = "kestrel.embedded"
    label = "embedded"
    verbose_name = "Embedded"

    def ready(self) -> None:
        # The signal comes once for each app that has models; any one of them will do.
        post_migrate.connect(store_session_defaults, sender=apps.get_app_config("contenttypes"))
