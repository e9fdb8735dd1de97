from django.apps import AppConfig


class EventsConfig(AppConfig):
    name = "kestrel.events"
    label = "events"
    verbose_name = "Events"
