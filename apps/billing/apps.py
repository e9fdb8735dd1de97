from django.apps import AppConfig
from django.core.exceptions import ImproperlyConfigured


class BillingConfig(AppConfig):
    name = "apps.billing"
    label = "billing"
    verbose_name = "Billing"

    def ready(self) -> None:
        from apps.billing.queries.intervals import refuse_without_intervals
        from apps.billing.rating.pricings import Pricing
        from apps.contracts.models import NAMED, PRICINGS, Price, Product
        from apps.contracts.operations.contracts import contracts_proposed

        contracts_proposed.connect(refuse_without_intervals)
        fields = {field.name for field in Price._meta.fields}
        for name in {*Product.Pricing.values, *PRICINGS}:
            if not isinstance(pricing := PRICINGS.get(name), Pricing):
                raise ImproperlyConfigured(f"No class rates the pricing {name}.")
            if unknown := {x for x in pricing.rates if not x.startswith(NAMED)} - fields:
                raise ImproperlyConfigured(f"A price has no {min(unknown)}, which {name} needs.")
