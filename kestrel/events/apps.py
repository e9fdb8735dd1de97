from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules


class EventsConfig(AppConfig):
    name = "kestrel.events"
    label = "events"
    verbose_name = "Events"

    def ready(self) -> None:
        autodiscover_modules("events", "subscribers", "tasks", "metrics")
        post_migrate.connect(_register_subscribers, sender=self)


def _register_subscribers(**_: Any) -> None:
    from kestrel.events.operations import register_subscribers

    if "events_subscription" in connection.introspection.table_names():
        register_subscribers(now=timezone.now(), drop_types=True)
