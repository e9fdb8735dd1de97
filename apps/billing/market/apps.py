from django.apps import AppConfig


class MarketConfig(AppConfig):
    name = "apps.billing.market"
    label = "market"
    verbose_name = "Market prices"
