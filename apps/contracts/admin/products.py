from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from apps.contracts import operations
from apps.contracts.models import PRICINGS, Price, Product
from apps.contracts.schemas import PriceForm, PriceList, ProductChange, ProductForm

from .base import OperatedAdmin, TimelineInline, filled_in


class PriceInline(TimelineInline):
    model = Price
    verbose_name_plural = "prices, in euros without tax and VAT"

    def get_fields(self, request: HttpRequest, obj: Product | None = None) -> Any:
        every = {name for pricing in PRICINGS.values() for name in pricing.rates}
        foreign = every.difference(obj.rules.rates) if obj else ()
        return [name for name in PriceForm.model_fields if name not in foreign]


class ProductPage(forms.ModelForm[Product]):
    correction = forms.BooleanField(
        required=False,
        help_text="The prices below mend a mistake. Otherwise a change lies at least a month "
        "ahead, and households are mailed a notice.",
    )


@admin.register(Product)
class ProductAdmin(OperatedAdmin[Product]):
    form = ProductPage
    list_display = ("code", "name", "commodity", "pricing", "on_offer")
    list_filter = ("commodity", "pricing", "on_offer")
    search_fields = ("code", "name")
    ordering = ("code",)
    fixed_once_added = ("code", "commodity", "pricing")
    inlines = (PriceInline,)

    def get_fields(self, request: HttpRequest, obj: Product | None = None) -> Any:
        correction = ["correction"] if obj and self.has_change_permission(request) else []
        return [*self.list_display, "rolls_over_to", "comparable", *correction]

    def add(self, values: dict[str, Any]) -> Product:
        return operations.add_products([filled_in(ProductForm, values)])[0]

    def change(self, row: Product, values: dict[str, Any]) -> None:
        operations.change_product(row.code, filled_in(ProductChange, values))
        operations.set_prices(
            row.code,
            filled_in(PriceList, values).prices,
            correction=values["correction"],
            today=timezone.localdate(),
        )
