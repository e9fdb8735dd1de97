from django.apps import AppConfig


class BackofficeConfig(AppConfig):
    name = "kestrel.backoffice"
    label = "backoffice"
    verbose_name = "Back office"
