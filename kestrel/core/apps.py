from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "kestrel.core"
    label = "core"
    verbose_name = "Core"
