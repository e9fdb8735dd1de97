"""The customer's own details, and the changes that they can make."""

from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import translation
from django.utils.translation import gettext as _

from apps.contracts import operations as contract_operations
from apps.contracts import queries as contracts
from apps.contracts.schemas import CustomerChange
from apps.portal import operations
from apps.portal.forms.account import (
    AccountForm,
    BankAccountForm,
    DebitDayForm,
    PasswordForm,
    PhonesForm,
    PreferencesForm,
    ReferencesForm,
)
from apps.portal.queries.choices import withdrawals
from apps.portal.queries.monthly import wants_monthly_mail
from apps.portal.visits import CHOSEN, Visit, portal_page
from kestrel.core import notation


@portal_page
def account(visit: Visit) -> HttpResponse:
    mandate = contracts.mandates([visit.customer.pk]).get(visit.customer.pk)
    found = withdrawals(visit.supplies)
    return visit.page("account", "account", mandate=mandate, withdrawals=found)


@portal_page
def choose(visit: Visit) -> HttpResponse:
    form = AccountForm(visit.posted, accounts=visit.accounts, current=visit.customer)
    if form.is_valid():
        visit.request.session[CHOSEN] = form.cleaned_data["account"]
        return redirect("portal:home")
    title = _("Choose an account")
    return visit.page("form", "account", form=form, title=title, submit=_("Open this account"))


@portal_page
def preferences(visit: Visit) -> HttpResponse:
    customer = visit.customer
    language = customer.language if customer.language_chosen else translation.get_language()
    initial = {
        "language": language,
        "monthly_mail": wants_monthly_mail(customer),
        "consent": bool(contracts.consents([customer.pk])),
    }
    form = PreferencesForm(visit.posted, initial=initial)
    if form.is_valid():
        try:
            operations.set_preferences(customer, **form.cleaned_data, now=visit.now)
        except contract_operations.ConsentNeeded:
            text = _("Prices by the time of day, and energy sharing, cannot do without this.")
            form.add_error("consent", text)
        else:
            translation.activate(form.cleaned_data["language"])
            response = visit.done(_("Your preferences are saved."), "account")
            response.delete_cookie(settings.LANGUAGE_COOKIE_NAME)
            return response
    return visit.page("form", "account", form=form, title=_("Preferences"))


@portal_page
def password(visit: Visit) -> HttpResponse:
    form = PasswordForm(visit.posted, request=visit.request)
    if not form.is_valid():
        return visit.page("form", "account", form=form, title=_("Change your password"))
    user = operations.create_login(visit.accounts[0], form.cleaned_data["new_password"])
    visit.request.user = user
    update_session_auth_hash(visit.request, user)
    return visit.done(_("Your password is saved."), "account")


@portal_page
def phones(visit: Visit) -> HttpResponse:
    initial = {x: notation.phone(getattr(visit.customer, x)) for x in PhonesForm.base_fields}
    form = PhonesForm(visit.posted or None, initial=initial)
    if form.is_valid():
        contract_operations.change_customer(visit.customer.pk, CustomerChange(**form.cleaned_data))
        return visit.done(_("Your phone numbers are saved."), "account")
    return visit.page("form", "account", form=form, title=_("Change your phone number"))


@portal_page
def bank_account(visit: Visit) -> HttpResponse:
    if visit.customer.administrator:
        return visit.done(_("Your administrator arranges your payments."), "account")
    form, customer_id = BankAccountForm(visit.posted, request=visit.request), visit.customer.pk
    if form.is_valid():
        iban, bic = form.cleaned_data["iban"], form.cleaned_data["bic"]
        try:
            contract_operations.check_bic_is_known(iban, bic)
            mandate = contract_operations.change_bank_account(
                customer_id=customer_id, iban=iban, bic=bic, now=visit.now
            )
        except contract_operations.InvalidIban:
            form.add_error(
                "iban", _("We cannot collect from that account. Check it for a typing mistake.")
            )
        except contract_operations.InvalidBic:
            form.add_error("bic", _("We need your bank's BIC. It has 8 or 11 characters."))
        else:
            under_way = contracts.payments_under_way(customer_id, other_than=mandate.iban)
            said = [_("Your bank account has changed."), *map(str, under_way)]
            return visit.done(" ".join(said), "account")
    intro = " ".join(
        [
            *map(str, contracts.payments_under_way(customer_id)),
            _("New collections use the new account. We confirm the change by mail."),
        ]
    )
    title = _("Change your bank account")
    return visit.page("form", "account", form=form, title=title, intro=intro)


@portal_page
def debit_day(visit: Visit) -> HttpResponse:
    if visit.customer.administrator:
        return visit.done(_("Your administrator arranges your payments."), "account")
    form = DebitDayForm(visit.posted or None, initial={"day": visit.customer.debit_day})
    if form.is_valid():
        change = CustomerChange(debit_day=form.cleaned_data["day"])
        contract_operations.change_customer(visit.customer.pk, change)
        return visit.done(_("Your debit day is saved."), "account")
    intro = _(
        "This holds for new invoices, each of which states its date. Invoices that you already"
        " have, and the terms of a payment plan, keep their dates."
    )
    return visit.page("form", "account", form=form, title=_("Choose your debit day"), intro=intro)


@portal_page
def references(visit: Visit) -> HttpResponse:
    form = ReferencesForm(visit.posted or None, initial=vars(visit.customer))
    if form.is_valid():
        contract_operations.change_customer(visit.customer.pk, CustomerChange(**form.cleaned_data))
        return visit.done(_("Your references are saved."), "account")
    title = _("Your references on invoices")
    intro = _("New invoices state these. Those that you already have stay as they are.")
    return visit.page("form", "account", form=form, title=title, intro=intro)
