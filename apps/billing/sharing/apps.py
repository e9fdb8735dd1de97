from django.apps import AppConfig


class SharingConfig(AppConfig):
    name = "apps.billing.sharing"
    label = "sharing"
    verbose_name = "Energy sharing"
