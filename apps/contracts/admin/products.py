from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from pydantic.alias_generators import to_camel

from apps.contracts import operations
from apps.contracts.models import CHARGE_AMOUNTS, NAMED, PRICINGS, Price, Product, Window
from apps.contracts.operations.products import InvalidProduct
from apps.contracts.schemas import (
    ExtraList,
    PriceForm,
    PriceList,
    ProductChange,
    ProductForm,
    WindowForm,
)

from .base import OperatedAdmin, TimelineInline, filled_in
from .extras import ExtraInline


class WindowRow(forms.ModelForm[Window]):
    def clean(self) -> dict[str, Any]:
        """An empty list of weekdays or months stands for all."""
        return {name: None if x == [] else x for name, x in self.cleaned_data.items()}


class WindowInline(TimelineInline):
    model = Window
    form = WindowRow
    fields = tuple(WindowForm.model_fields)
    extra = 0
    verbose_name_plural = "windows, for windows pricing: the first that fits counts"


class NamedRates(forms.CharField):
    """A line for each, such as `night = 0.08`."""

    widget = forms.Textarea({"rows": 3, "cols": 18, "placeholder": "night = 0.08\nother = 0.21"})

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return "\n".join(f"{name} = {rate}" for name, rate in value.items())
        return value

    def to_python(self, value: Any) -> Any:
        rates = {}
        for line in filter(str.strip, str(self.prepare_value(value) or "").splitlines()):
            name, _, rate = map(str.strip, line.rpartition("="))
            if not name or name in rates:
                raise forms.ValidationError("Give each name once, on a line such as night = 0.08.")
            rates[name] = rate.replace(",", ".")
        return rates or None


class PriceRow(forms.ModelForm[Price]):
    rates = NamedRates(required=False, help_text="Each window's and other's, or a plugin's amount.")


class PriceInline(TimelineInline):
    model = Price
    verbose_name_plural = "prices, in euros without tax and VAT"

    def get_fields(self, request: HttpRequest, obj: Product | None = None) -> Any:
        every = {name for pricing in PRICINGS.values() for name in pricing.rates}
        foreign = every.difference(obj.rules.rates) if obj else set()
        amounts = [*obj.rules.amounts_needed([]), *CHARGE_AMOUNTS] if obj else [NAMED]
        if not any(name.startswith(NAMED) for name in amounts):
            foreign.add("rates")
        return [name for name in PriceForm.model_fields if name not in foreign]

    def get_formset(self, request: HttpRequest, obj: Any = None, **options: Any) -> Any:
        has_rates = "rates" in self.get_fields(request, obj)
        return super().get_formset(
            request, obj, form=PriceRow if has_rates else self.form, **options
        )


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
    inlines = (WindowInline, PriceInline, ExtraInline)

    def get_inlines(self, request: HttpRequest, obj: Product | None = None) -> list[Any]:
        inlines = super().get_inlines(request, obj)
        return [x for x in inlines if x is not WindowInline or not obj or obj.rules.has_windows]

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
        notice = operations.Notice(
            today=timezone.localdate(),
            correction=values["correction"],
            notice_given=values["notice_given"],
        )
        listed = filled_in(PriceList, values)
        operations.set_prices(row.code, listed.prices, windows=listed.windows, **vars(notice))
        if "extras" in values:
            operations.set_extras(row, filled_in(ExtraList, values).extras, notice)
