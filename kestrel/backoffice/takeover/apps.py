from django.apps import AppConfig


class TakeoverConfig(AppConfig):
    name = "kestrel.backoffice.takeover"
    label = "takeover"
    verbose_name = "Takeover"
