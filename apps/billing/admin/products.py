"""What billing adds to a product's page: a typical year on it, and what a change costs."""

from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from apps.billing import queries
from apps.billing.admin.consequences import of_new_extras, of_new_terms
from apps.billing.admin.contracts import Act
from apps.billing.rating.lines import vat_on
from apps.contracts.models import Commodity, Contract, Product
from kestrel.core import notation
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import Extension, consequence_of, extends, panel

WITH_PANELS = queries.Home(yearly_use=2500, yearly_export=2000)


@extends(Product)
class ProductInMoney(Extension):
    @consequence_of("add")
    def adding(self, request: HttpRequest, before: None, act: Act) -> Consequence:
        product = act()
        return _in_a_sentence(product) + of_new_extras(product)

    @consequence_of("save")
    def repricing(self, request: HttpRequest, product: Product, act: Act) -> Consequence:
        known = set(product.extras.values_list("pk", flat=True))
        said = of_new_terms(Contract.objects.filter(product=product), act)
        return (said if said.text else _in_a_sentence(product)) + of_new_extras(product, known)

    @panel("admin/billing/typical_year.html")
    def typical_year(self, request: HttpRequest, product: Product) -> dict[str, Any] | None:
        if (year := _typical_year(product, queries.Home())) is None:
            return None
        gas = product.commodity == Commodity.GAS
        return {
            "bill": year,
            "unit": "m³" if gas else "kWh",
            "lines": [(line, line.label, line.unit(product.commodity)) for line in year.lines],
            "vat_lines": vat_on(year.lines),
            "with_panels": None if gas else _typical_year(product, WITH_PANELS),
        }


def _typical_year(product: Product, home: queries.Home) -> queries.Quote | None:
    today = timezone.localdate()
    first = product.prices.values_list("starts_on", flat=True).first()
    try:
        return queries.quote(product, home, starts_on=max(today, first or today), today=today)
    except queries.CannotRate:
        return None


def _in_a_sentence(product: Product) -> Consequence:
    if (year := _typical_year(product, queries.Home())) is None:
        return Consequence("")
    use = notation.quantity(year.yearly_use, "m³" if product.commodity == "gas" else "kWh", 0)
    return Consequence(f"A typical year of {use} costs {notation.euros(year.total, 0)}, with VAT.")
