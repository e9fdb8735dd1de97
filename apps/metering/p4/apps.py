from django.apps import AppConfig


class P4Config(AppConfig):
    name = "apps.metering.p4"
    label = "p4"
    verbose_name = "P4"
