from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.contracts.models import Contract, Customer
from apps.contracts.schemas import clean_phone
from apps.portal.queries.instalments import Outlook
from kestrel.core import notation


class ConfirmedForm(forms.Form):
    """Asks for the password again, as a login does, so the brake on guessing counts here too."""

    password = forms.CharField(
        label=_("Your current password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, data: Any, *, request: HttpRequest) -> None:
        super().__init__(data)
        self.request = request

    def clean_password(self) -> None:
        name, password = self.request.user.get_username(), self.cleaned_data["password"]
        if not authenticate(self.request, username=name, password=password):
            raise forms.ValidationError(_("That is not your password."))


class BankAccountForm(ConfirmedForm):
    field_order = ["iban", "bic", "password", "mandate"]

    iban = forms.CharField(
        label=_("New account number (IBAN)"),
        max_length=50,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )
    bic = forms.CharField(
        label=_("BIC"),
        help_text=_(
            "Only for a bank outside the EU, such as in Switzerland or the United Kingdom."
        ),
        required=False,
        max_length=20,
    )
    mandate = forms.BooleanField(label=_("You may collect my invoices from this account"))


class PasswordForm(ConfirmedForm):
    new_password = forms.CharField(
        label=_("New password"),
        help_text=_("At least 8 characters, and not a common one."),
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class AccountForm(forms.Form):
    def __init__(self, data: Any, *, accounts: Sequence[Customer], current: Customer) -> None:
        super().__init__(data)
        supplied = Contract.objects.filter(customer__in=accounts).select_related("connection")
        latest = {each.customer_id: each.connection for each in supplied.order_by("starts_on")}
        choices = [
            (each.pk, f"{each}, {latest[each.pk].address_line}" if each.pk in latest else str(each))
            for each in accounts
        ]
        self.fields["account"] = forms.ChoiceField(
            label=_("Account"), choices=choices, initial=current.pk
        )


class PreferencesForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Language"),
        help_text=_("For this site, our mail and your invoices."),
        choices=settings.LANGUAGES,
    )
    monthly_mail = forms.BooleanField(
        label=_("Mail me my usage and cost every month"), required=False
    )

    consent = forms.BooleanField(
        label=_("You may read my meter every quarter of an hour"), required=False
    )


class PhoneField(forms.CharField):
    widget = forms.TextInput({"type": "tel", "autocomplete": "tel"})

    def clean(self, value: Any) -> str:
        try:
            return clean_phone(super().clean(value))
        except ValueError:
            raise forms.ValidationError(
                _("That is not a phone number. Write it like 06-12345678.")
            ) from None


class PhonesForm(forms.Form):
    phone = PhoneField(label=_("Telephone"), required=False, max_length=40)
    other_phone = PhoneField(label=_("Second number"), required=False, max_length=40)


class DebitDayForm(forms.Form):
    day = forms.TypedChoiceField(
        label=_("Day of the month"),
        help_text=_("On a weekend or a bank holiday, we debit on the next working day."),
        choices=[
            ("", _("No preference")),
            *((n, n) for n in range(1, Customer.LAST_DEBIT_DAY + 1)),
        ],
        coerce=int,
        empty_value=None,
        required=False,
    )


def _reference(label: StrOrPromise, help_text: StrOrPromise = "") -> forms.Field:
    return forms.RegexField(
        r"\A[^\x00-\x1f]*\Z",
        label=label,
        help_text=help_text,
        max_length=Customer.REFERENCE_LENGTH,
        required=False,
        strip=True,
    )


class ReferencesForm(forms.Form):
    buyer_reference = _reference(_("Your reference"), _("Such as a cost centre."))
    purchase_order = _reference(_("Purchase order"))


class InstalmentForm(forms.Form):
    def __init__(self, data: Any, *, outlook: Outlook) -> None:
        super().__init__(data)
        limits = {
            "least": notation.euros(outlook.least, 0),
            "most": notation.euros(outlook.most, 0),
        }
        self.fields["amount"] = forms.DecimalField(
            label=_("Monthly amount in euros"),
            help_text=_("From %(least)s to %(most)s.") % limits,
            initial=outlook.advice.advised,
            min_value=Decimal(outlook.least),
            max_value=Decimal(outlook.most),
            decimal_places=2,
        )
