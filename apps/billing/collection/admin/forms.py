from decimal import Decimal
from typing import Any

from django import forms
from django.utils import timezone

from apps.billing.collection.models import Plan
from kestrel.core.modeladmin import DateInput, ReasonForm
from kestrel.core.periods import add_months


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


class DayForm(forms.Form):
    on = forms.DateField(
        widget=DateInput,
        initial=timezone.localdate,
        help_text="It moves on to a bank business day after today.",
    )


class CollectForm(DayForm):
    leave_unusual = forms.BooleanField(label="Leave out unusual debits", required=False)


class PlanForm(forms.Form):
    terms = forms.IntegerField(label="Monthly terms", min_value=1, max_value=Plan.MOST_TERMS)
    first_due_on = forms.DateField(
        widget=DateInput, initial=lambda: add_months(timezone.localdate(), 1)
    )
    invoice = _invoice("Without one, it is for all that is open.")


class HoldForm(ReasonForm):
    invoice = _invoice("Makes it a dispute of that invoice alone, which also stops its debit.")


class RetryForm(forms.Form):
    invoice = _invoice("Without one, it is for all that are stopped.")


class GoodwillForm(ReasonForm):
    field_order = ["amount", "no_vat"]
    amount = _amount(help_text="With VAT.")
    no_vat = forms.BooleanField(
        label="No VAT", required=False, help_text="For damages, which lower no price."
    )


class WriteOffForm(ReasonForm):
    field_order = ["amount", "invoice"]
    amount = _amount(required=False, help_text="Without one, all that is open.")
    invoice = _invoice("Without one, the oldest debts go first.")


class ReversalForm(ReasonForm):
    """`initial["choices"]` has what can be taken back."""

    field_order = ["entry"]
    entry = forms.TypedChoiceField(label="What", coerce=int)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["entry"].choices = self.initial.get("choices", [])  # type: ignore[attr-defined]


class FeesForm(forms.Form):
    fees = forms.DecimalField(
        min_value=0, max_digits=10, decimal_places=2, help_text="What it kept, with VAT."
    )


class PayoutForm(forms.Form):
    reference = forms.CharField(max_length=100, help_text="The provider's, of this payout.")
