from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from pydantic.alias_generators import to_camel

from apps.contracts import operations
from apps.contracts.models import PRICINGS, Price, Product
from apps.contracts.operations.products import InvalidProduct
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
        "ahead and outside any fixed term, and customers are mailed a notice.",
    )
    notice_given = forms.BooleanField(
        required=False,
        help_text="Customers know of this change already, as from the system before Kestrel. "
        "Nobody is mailed, and it may start sooner.",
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
        may_change = obj and self.has_change_permission(request)
        notice = ["correction", "notice_given"] if may_change else []
        offer = ["term_months", "terms", "terms_en", "terms_url"]
        return [*self.list_display, *offer, "rolls_over_to", "comparable", *notice]

    def save_related(self, *args: Any, **kwargs: Any) -> None:
        """The refusal names rates as the API does, and this page has labels for them."""
        try:
            super().save_related(*args, **kwargs)
        except InvalidProduct as refusal:
            text = str(refusal)
            for field in (each for each in Price._meta.fields if "_" in each.name):
                text = text.replace(to_camel(field.name), str(field.verbose_name))
            raise InvalidProduct(text) from None

    def add(self, values: dict[str, Any]) -> Product:
        return operations.add_products([filled_in(ProductForm, values)])[0]

    def change(self, row: Product, values: dict[str, Any]) -> None:
        operations.change_product(row.code, filled_in(ProductChange, values))
        operations.set_prices(
            row.code,
            filled_in(PriceList, values).prices,
            correction=values["correction"],
            notice_given=values["notice_given"],
            today=timezone.localdate(),
        )
