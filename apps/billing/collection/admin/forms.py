from decimal import Decimal

from django import forms
from django.utils import timezone

from apps.billing.collection.models import Plan
from kestrel.core.modeladmin import DateInput
from kestrel.core.periods import add_months

SEEN_BY_THE_CUSTOMER = "The customer sees it on their statement."


def _amount(*, required: bool = True, help_text: str = "") -> forms.DecimalField:
    return forms.DecimalField(
        min_value=Decimal("0.01"),
        max_digits=10,
        decimal_places=2,
        required=required,
        help_text=help_text,
    )


def _invoice(help_text: str) -> forms.CharField:
    return forms.CharField(label="Invoice number", required=False, help_text=help_text)


def _reason(help_text: str = "") -> forms.CharField:
    return forms.CharField(
        max_length=500, widget=forms.TextInput({"size": 60}), help_text=help_text
    )


class DayForm(forms.Form):
    on = forms.DateField(
        widget=DateInput,
        initial=timezone.localdate,
        help_text="It moves on to a bank business day after today.",
    )


class PlanForm(forms.Form):
    terms = forms.IntegerField(label="Monthly terms", min_value=1, max_value=Plan.MOST_TERMS)
    first_due_on = forms.DateField(
        widget=DateInput, initial=lambda: add_months(timezone.localdate(), 1)
    )
    invoice = _invoice("Without one, it is for all that is open.")


class HoldForm(forms.Form):
    reason = _reason()
    invoice = _invoice("Makes it a dispute of that invoice alone, which also stops its debit.")


class GoodwillForm(forms.Form):
    amount = _amount()
    reason = _reason(SEEN_BY_THE_CUSTOMER)


class WriteOffForm(forms.Form):
    amount = _amount(required=False, help_text="Without one, all that is open.")
    invoice = _invoice("Without one, the oldest debts go first.")
    reason = _reason(SEEN_BY_THE_CUSTOMER)
