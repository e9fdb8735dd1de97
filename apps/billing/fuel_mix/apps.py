from django.apps import AppConfig


class FuelMixConfig(AppConfig):
    name = "apps.billing.fuel_mix"
    label = "fuel_mix"
    verbose_name = "Fuel mix"
