from django.apps import AppConfig


class EmbeddedConfig(AppConfig):
    name = "kestrel.embedded"
    label = "embedded"
    verbose_name = "Embedded"
