"""Choosing another product, giving notice and withdrawing."""

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from apps.billing.queries import estimate_exit_fee
from apps.portal import operations
from apps.portal.forms.choices import NoticeForm, ProductForm
from apps.portal.forms.signing import SigningForm
from apps.portal.models import Agreement
from apps.portal.offers import Offer, compared
from apps.portal.queries import choices
from apps.portal.queries.supplies import Supply
from apps.portal.visits import Visit, portal_page
from kestrel.core import notation
from kestrel.core.downloads import download
from kestrel.core.refusals import Refusal

# By a refusal's code. Its own words are for staff.
REFUSALS = {
    "move_under_way": _("This cannot be changed while your move is under way."),
    "already_ended": _("Your contract ends by that day already."),
    "no_interval_data": _(
        "We do not get readings per hour from your meter yet. Allow those under Preferences, and"
        " choose this product once they come in."
    ),
}
ANY_REFUSAL = _("This can no longer be done here. Please contact us.")


@portal_page
def change_product(visit: Visit, ean: str) -> HttpResponse:
    """The choice is in the address, so the page that signs it can be reloaded and left."""
    supply = visit.supply(ean)
    first, ends_on = choices.first_day_of_change(supply), choices.last_contract(supply).ends_on
    last, about = visit.today + choices.CHOSEN_AHEAD, {"supply": supply}
    if ends_on:
        return visit.page("change_product", "account", ends_on=ends_on, **about)
    if first > last:
        opens_on = first - choices.CHOSEN_AHEAD
        return visit.page("change_product", "account", opens_on=opens_on, **about)
    form = ProductForm(visit.request.GET or None, supply=supply, first=first, last=last)
    if form.is_valid() and "again" not in visit.request.GET:
        [chosen] = choices.quotes_for(supply, [form.product], starts_on=form.starts_on)
        return _sign(visit, supply, Offer(chosen))
    own = supply.contract.product
    staying = [] if own in form.products else [own]
    quotes = choices.quotes_for(supply, [*form.products, *staying], starts_on=form.starts_on)
    return visit.page(
        "change_product",
        "account",
        choice=form,
        offers=compared(each for each in quotes if each.product in form.products),
        present=next(Offer(each) for each in quotes if each.product == own),
        planned=choices.planned_change(supply),
        **about,
    )


def _sign(visit: Visit, supply: Supply, offer: Offer) -> HttpResponse:
    needs_consent = offer.product.rules.needs_intervals
    form = SigningForm(visit.posted, needs_consent=needs_consent)
    if not needs_consent:
        del form.fields["consent"]
    if form.is_valid():
        try:
            operations.change_product(supply, offer.quote, now=visit.now)
            text = _("Your new product is arranged. We have mailed you the contract.")
            return visit.done(text, "contract", supply.ean)
        except Refusal as refusal:
            form.add_error(None, REFUSALS.get(refusal.code, ANY_REFUSAL))
    facts = {str(_("Products")): offer.summary}
    return visit.page("sign_product", "account", form=form, supply=supply, offer=offer, facts=facts)


@portal_page
def notice(visit: Visit, ean: str) -> HttpResponse:
    """The button that gives notice comes only with the fee of its day."""
    supply = visit.supply(ean)
    ends_on = choices.last_contract(supply).ends_on
    if ends_on and ends_on <= choices.first_day_of_notice(supply):
        return visit.page("notice", "account", supply=supply, ends_on=ends_on)
    asking = NoticeForm(visit.request.GET or None, supply=supply, ends_on=ends_on)
    if not asking.is_valid():
        return visit.page("notice", "account", supply=supply, ends_on=ends_on, asking=asking)
    on, form = asking.cleaned_data["on"], Form(visit.posted)
    if form.is_valid():
        try:
            operations.give_notice(supply, on=on, now=visit.now)
            text = _("We have your notice, and confirm it by mail.")
            return visit.done(text, "contract", supply.ean)
        except Refusal as refusal:
            form.add_error(None, REFUSALS.get(refusal.code, ANY_REFUSAL))
    contract = choices.contract_left_on(supply, on)
    fee = estimate_exit_fee(contract, on=on, noticed_on=visit.today)
    address = supply.connection.address_line
    return visit.page(
        "notice",
        "account",
        supply=supply,
        contract=contract,
        form=form,
        on=on,
        fee=fee,
        facts={str(_("Exit fee")): notation.euros(fee.total if fee else 0)},
        others=[
            each
            for each in visit.supplies
            if each is not supply
            and each.connection.address_line == address
            and not choices.last_contract(each).ends_on
        ],
    )


@portal_page
def withdraw(visit: Visit) -> HttpResponse:
    found = choices.withdrawals(visit.supplies)
    if visit.posted is None or "contract" not in visit.posted:
        return visit.page("withdraw", "account", withdrawals=found)
    try:
        [what] = [each for each in found if each.contract.pk == visit.posted["contract"]]
        operations.withdraw(what, now=visit.now)
    except (ValueError, Refusal):
        messages.error(visit.request, str(ANY_REFUSAL))
        return redirect("portal:account")
    return visit.done(_("It is withdrawn. We confirm this by mail."), "account")


@portal_page
def agreement(visit: Visit, agreement: int) -> HttpResponse:
    return download(*get_object_or_404(Agreement, customer=visit.customer, pk=agreement).file)
