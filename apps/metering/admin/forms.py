from datetime import date
from decimal import Decimal

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest
from django.utils import timezone

from apps.metering.models.store import DIRECTIONS
from apps.metering.operations import Decision
from kestrel.core import modeladmin

FIRST_DAY, LAST_DAY = date(2000, 1, 2), date(2099, 12, 31)


def decision(request: HttpRequest, reason: str) -> Decision:
    return Decision(by=request.user.get_username(), reason=reason, at=timezone.now())


def day_field(label: str, help_text: str = "") -> forms.DateField:
    bounds = [MinValueValidator(FIRST_DAY), MaxValueValidator(LAST_DAY)]
    return modeladmin.day_field(label, validators=bounds, help_text=help_text)


def instant_field(label: str) -> forms.DateTimeField:
    hint = "Such as 2026-10-06 02:15. In the repeated hour of October, add +02:00 or +01:00."
    return forms.DateTimeField(label=label, help_text=hint)


class EditForm(modeladmin.ReasonForm):
    direction = forms.ChoiceField(choices=DIRECTIONS)
    starts_at = instant_field("From")
    amounts = forms.CharField(
        max_length=2000,
        widget=forms.TextInput({"size": 60}),
        help_text="In kWh or m³: one for each quarter of an hour, with spaces in between.",
    )
    field_order = ["direction", "starts_at", "amounts"]

    def clean_amounts(self) -> list[Decimal]:
        amount = forms.DecimalField(min_value=0, decimal_places=3, max_digits=12)
        return [
            amount.clean(each.replace(",", ".")) for each in self.cleaned_data["amounts"].split()
        ]


class PeriodForm(forms.Form):
    start = day_field("From")
    end = day_field("To", "The first day that is left alone.")


class DayForm(forms.Form):
    day = day_field("Day")
