from django.apps import AppConfig
from django.core.exceptions import ImproperlyConfigured


class BillingConfig(AppConfig):
    name = "apps.billing"
    label = "billing"
    verbose_name = "Billing"

    def ready(self) -> None:
        from apps.billing.rating.pricings import Pricing
        from apps.contracts.models import PRICINGS, Price, Product

        fields = {field.name for field in Price._meta.fields}
        for name in {*Product.Pricing.values, *PRICINGS}:
            if not isinstance(pricing := PRICINGS.get(name), Pricing):
                raise ImproperlyConfigured(f"No class rates the pricing {name}.")
            if unknown := pricing.rates.keys() - fields:
                raise ImproperlyConfigured(f"A price has no {min(unknown)}, which {name} needs.")
