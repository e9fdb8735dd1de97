from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.contracts.models import Product
from apps.portal.forms.fields import choice, day_field
from apps.portal.queries import choices
from apps.portal.queries.supplies import Supply
from kestrel.core.periods import DAY, add_months


class ProductForm(forms.Form):
    """The products are those of the day that was typed, or else of the first."""

    def __init__(self, data: Any, *, supply: Supply, first: date, last: date) -> None:
        super().__init__(data)
        self.fields["on"] = day = day_field(_("Start date"), first, last, initial=first)
        try:
            self.starts_on: date = day.clean(self["on"].value())
        except forms.ValidationError:
            self.starts_on = first
        self.products = choices.products_to_change_to(supply.contract, self.starts_on)
        offered = [(each.code, each.name) for each in self.products]
        self.fields["product"] = choice(_("Products"), offered)

    @property
    def product(self) -> Product:
        return next(each for each in self.products if each.code == self.cleaned_data["product"])


class NoticeForm(forms.Form):
    def __init__(self, data: Any, *, supply: Supply, ends_on: date | None) -> None:
        super().__init__(data)
        first = choices.first_day_of_notice(supply)
        last = min(add_months(supply.today, 12), ends_on - DAY if ends_on else date.max)
        usual = min(max(first, supply.today + 30 * DAY), last)
        label = _("The first day without our supply")
        self.fields["on"] = day_field(label, first, last, initial=usual)
