"""A customer's own changes to a contract. A later choice replaces a change that has not begun."""

from datetime import date, datetime

from django.conf import settings
from django.db import transaction
from django.db.models import CharField, Exists, F, OuterRef, Q, Value
from django.db.models.functions import Cast, Concat
from django.urls import reverse
from django.utils import timezone

from apps.billing.queries import Quote
from apps.contracts import operations as contracts
from apps.contracts.models import Contract
from apps.contracts.queries import contracts as all_contracts
from apps.contracts.schemas import NextProductIn
from apps.portal.offers import compared
from apps.portal.operations.agreements import confirm
from apps.portal.queries import choices
from apps.portal.queries.supplies import Supply, supplies_of
from apps.switching import operations as switching
from kestrel.core.periods import DAY
from kestrel.mail.models import Mail
from kestrel.mail.operations import send_template

OFFERS_AT_A_TIME = 200


@transaction.atomic
def change_product(supply: Supply, chosen: Quote, *, now: datetime) -> Contract:
    if choices.planned_change(supply):
        contracts.reopen_contract(supply.contract.pk, reason="Another product was chosen", now=now)
    form = NextProductIn(
        product=chosen.product.code, starts_on=chosen.period.start, fixed_until=chosen.fixed_until
    )
    successor = contracts.change_product_of(supply.contract.pk, form, now=now)
    if successor.invoicing == Contract.Invoicing.YEARLY:
        successor.instalment = chosen.instalment
        contracts.set_instalments({successor.pk: chosen.instalment})
    until = choices.withdraw_change_until(successor)
    confirm("product_changed", [(successor, chosen)], withdraw_until=until, now=now)
    return successor


@transaction.atomic
def give_notice(supply: Supply, *, on: date, now: datetime) -> None:
    leaving = choices.contract_left_on(supply, on)
    if leaving != choices.last_contract(supply):
        contracts.reopen_contract(leaving.pk, reason="Notice was given", now=now)
    switching.give_notice(leaving.pk, on=on, reason="Given in the portal", now=now)


@transaction.atomic
def withdraw(what: choices.Withdrawal, *, now: datetime) -> None:
    if what.signup:
        switching.withdraw(what.signup.pk, now=now)
        return
    contract = contracts.cancel_in_cooling_off(what.contract.pk, now=now)
    key, context = f"change-withdrawn:{contract.pk}", {"contract": contract}
    send_template("change_withdrawn", key=key, customer=contract.customer, context=context)


def send_renewal_offers(*, now: datetime) -> None:
    """Once for each fixed term, unless the customer has chosen, is moving or has given notice."""
    today = timezone.localdate(now)
    key = Concat(
        Value("renewal:"),
        "pk",
        Value(":"),
        Cast("fixed_until", CharField()),
        output_field=CharField(),
    )
    ending = (
        all_contracts()
        .filter(
            Q(ends_on=None) | Q(ends_on__gt=F("fixed_until")),
            starts_on__lte=today,
            fixed_until__gt=today,
            fixed_until__lte=today + min(settings.KESTREL_RENEWAL_DAYS * DAY, choices.CHOSEN_AHEAD),
        )
        .exclude(move_legs__under_way=True)
        .annotate(key=key)
        .filter(~Exists(Mail.objects.filter(key=OuterRef("key"))))
    )
    for contract in ending.order_by("fixed_until")[:OFFERS_AT_A_TIME]:
        assert contract.fixed_until
        supplies = supplies_of(contract.customer_id, today=today)
        [supply] = [each for each in supplies if each.ean == contract.connection_id]
        products = choices.products_to_change_to(contract, contract.fixed_until)
        quotes = choices.quotes_for(supply, products, starts_on=contract.fixed_until)
        link = settings.KESTREL_URL + reverse("portal:change_product", args=[supply.ean])
        context = {"contract": contract, "offers": compared(quotes), "link": link}
        send_template("renewal", key=contract.key, customer=contract.customer, context=context)
