from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from apps.contracts import operations, queries
from apps.contracts.models import Consent, Customer, Mandate
from apps.contracts.schemas import (
    AppointmentIn,
    BankAccountIn,
    CustomerChange,
    CustomerIn,
    MandateChange,
)
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import ReadOnlyInline, ReasonForm, button, consequence_of, day_field

from .base import ADDRESS, ContractInline, OperatedAdmin, filled_in


class BankAccountForm(forms.Form):
    iban = forms.CharField(label="IBAN")
    bic = forms.CharField(label="BIC", required=False, help_text="Of a bank outside the EEA.")
    mandate_signed_on = day_field(
        "New mandate signed on",
        required=False,
        help_text="Only if they signed a new one. Otherwise their mandate is amended.",
    )


class MandateForm(forms.Form):
    reference = forms.CharField()
    original_creditor_id = forms.CharField(
        required=False, help_text="Of the creditor that it was taken over from, if that differs."
    )
    original_creditor_name = forms.CharField(required=False)


class AppointmentForm(forms.Form):
    name = forms.CharField()
    email = forms.EmailField(required=False, help_text="Without one, the post goes on paper.")
    phone = forms.CharField(required=False)
    reference = forms.CharField(required=False, help_text="Of their file on this customer.")
    street = forms.CharField(help_text="Or Postbus.")
    number = forms.CharField()
    postcode = forms.CharField()
    city = forms.CharField()
    iban = forms.CharField(
        label="IBAN",
        required=False,
        help_text="The account that they pay from. A mandate on another account then ends.",
    )
    bic = forms.CharField(label="BIC", required=False, help_text="Of a bank outside the EEA.")
    mandate_signed_on = day_field(
        "Mandate signed on", required=False, help_text="If they allow debits from that account."
    )


class CustomerForm(forms.ModelForm[Customer]):
    id = forms.CharField(required=False, help_text="Leave empty to have one made up.")
    mandate_signed_on = day_field(
        "Mandate signed on", required=False, help_text="Without a mandate nothing is debited."
    )


class MandateInline(ReadOnlyInline):
    model = Mandate
    fields = ("iban", "signed_on", "last_used_on", "ended_on", "end_reason")
    ordering = ("-id",)


class ConsentInline(ReadOnlyInline):
    model = Consent
    fields = ("given_at", "withdrawn_at")
    ordering = ("-id",)


def _has_consent(customer: Customer) -> bool:
    return bool(queries.consents([customer.id]))


def _mandate_fields(customer: Customer) -> dict[str, Any]:
    mandate = queries.mandates([customer.id]).get(customer.id)
    return {name: getattr(mandate, name) for name in MandateForm.base_fields} if mandate else {}


@admin.register(Customer)
class CustomerAdmin(OperatedAdmin[Customer]):
    list_display = ("id", "name", "email", "kind")
    list_display_links = ("id", "name")
    list_filter = ("kind",)
    search_fields = ("id__exact",)
    ordering = ("id",)
    fixed_once_added = ("id", "iban", "bic")
    inlines = (ContractInline, MandateInline, ConsentInline)

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **options: Any) -> Any:
        options["form"] = self.form if obj else CustomerForm
        return super().get_form(request, obj, *args, **options)

    def get_fieldsets(self, request: HttpRequest, obj: Customer | None = None) -> Any:
        bank = ["iban", "bic"] if obj else ["iban", "bic", "mandate_signed_on"]
        who = ["id", "name", "email", "phone", "other_phone", "kind", "language"]
        who += ["vat_id", "chamber_of_commerce"]
        return [
            (None, {"fields": [*who, *bank, "debit_day"]}),
            ("Postal address", {"fields": ADDRESS, "classes": ["collapse"]}),
            ("Their references", {"fields": ["buyer_reference", "purchase_order"]}),
        ]

    def why_locked(self, row: Customer) -> str:
        return (
            "This customer is anonymised, so nothing can be changed." if row.anonymised_at else ""
        )

    @consequence_of("add", "save")
    def sharing_an_address(
        self, request: HttpRequest, before: Customer | None, act: Callable[[], Customer]
    ) -> Consequence:
        customer = act()
        is_new = not before or before.email.casefold() != customer.email.casefold()
        if not (is_new and (others := queries.customers_with_address_of(customer)[:5])):
            return Consequence("")
        return Consequence(
            f"Warning: {customer.email} is already the e-mail address of "
            f"{', '.join(map(str, others))}. Whoever reads that mail gets the invoices of each of "
            "these customers, and one login for all.",
            unusual=True,
        )

    def add(self, values: dict[str, Any]) -> Customer:
        return operations.add_customers([filled_in(CustomerIn, values)], now=timezone.now())[0]

    def change(self, row: Customer, values: dict[str, Any]) -> None:
        if values["language"] == queries.customer(row.id).language:
            del values["language"]  # Saving the page as it is chooses no language.
        operations.change_customer(row.id, filled_in(CustomerChange, values))

    @button("Change bank account", form=BankAccountForm)
    def change_bank_account(self, request: HttpRequest, customer: Customer, **values: Any) -> str:
        """The customer is mailed a notice."""
        account, now = filled_in(BankAccountIn, values), timezone.now()
        operations.check_bic_is_known(account.iban, account.bic or "")
        in_force = queries.mandate_in_force(customer.id, on=timezone.localdate(now))
        if not in_force and not account.mandate_signed_on:
            raise operations.NoMandate("There is no mandate to amend. Say when they signed one.")
        mandate = operations.change_bank_account(
            customer_id=customer.id,
            iban=account.iban,
            bic=account.bic or "",
            signed_on=account.mandate_signed_on,
            now=now,
        )
        under_way = queries.payments_under_way(customer.id, other_than=mandate.iban)
        said = f"New collections use {mandate.iban}, under mandate {mandate}."
        return " ".join([said, *map(str, under_way)])

    @button(
        "Amend mandate",
        form=MandateForm,
        when=lambda row: bool(_mandate_fields(row)),
        initial=_mandate_fields,
    )
    def amend_mandate(self, request: HttpRequest, customer: Customer, **values: Any) -> str:
        """It stays the mandate that was signed. Its next debit tells the bank what changed."""
        mandate = operations.amend_mandate(customer.id, filled_in(MandateChange, values))
        return f"Mandate {mandate} is amended."

    @button("End mandate", form=ReasonForm, when=lambda row: bool(queries.mandates([row.id])))
    def end_mandate(self, request: HttpRequest, customer: Customer, reason: str) -> str:
        """Nothing more is debited; the customer pays by transfer."""
        for mandate in queries.mandates([customer.id]).values():
            operations.end_mandate(mandate.id, on=timezone.localdate(), reason=reason)
        return "The mandate has ended."

    @button(
        "Administrator",
        form=AppointmentForm,
        initial=lambda row: vars(row.administrator) if row.administrator else {},
    )
    def appoint(self, request: HttpRequest, customer: Customer, **values: Any) -> str:
        """A bewindvoerder gets invoices, reminders and notices in the customer's place."""
        form = filled_in(AppointmentIn, values)
        operations.appoint_administrator(customer.id, form, now=timezone.now())
        return f"The post goes to {form.name}."

    @button("End administration", when=lambda row: bool(row.administrator))
    def end_administration(self, request: HttpRequest, customer: Customer) -> str:
        """The customer gets their own post again. The bank account and mandate stay."""
        operations.end_administration(customer.id)
        return f"The post goes to {customer.name} again. Ask them which account to use."

    @button("Note consent", when=lambda row: not _has_consent(row))
    def give_consent(self, request: HttpRequest, customer: Customer) -> str:
        """The customer allows their meters to be read per quarter of an hour."""
        operations.give_consent([customer.id], source=Consent.Source.STAFF, now=timezone.now())
        return "Consent to quarter-hour data is noted."

    @button("Withdraw consent", when=_has_consent)
    def withdraw_consent(self, request: HttpRequest, customer: Customer) -> str:
        """The customer no longer allows their meters to be read per quarter of an hour."""
        operations.withdraw_consent(customer.id, now=timezone.now())
        return "Consent to quarter-hour data is withdrawn."
