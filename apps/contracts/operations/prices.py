"""Changing a product's prices, with the month's notice that households are owed."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from apps.contracts import notices, queries
from apps.contracts.events import PricesChanged, SendPriceNotices, SendPriceWithdrawals
from apps.contracts.models import Contract, Customer, Product
from apps.contracts.schemas import PriceForm
from kestrel.core.periods import add_months
from kestrel.core.refusals import Conflict
from kestrel.events.bus import publish

from . import rows
from .products import add_prices, lock_product

NOTICES_AT_A_TIME = 200


class NoticeTooShort(Conflict):
    pass


class FixedTerm(Conflict):
    pass


@transaction.atomic
def set_prices(
    code: str,
    prices: Sequence[PriceForm],
    *,
    correction: bool = False,
    notice_given: bool = False,
    today: date,
) -> None:
    """Replaces them all. Leaving out one that has not started withdraws it.

    A correction mends a mistake: it takes any day, also within fixed terms, and mails nobody.
    With `notice_given` the customers know already, so no mail and no month are needed.
    """
    product = lock_product(code)
    before, after = _by_day(_stored(product)), _by_day(prices)
    changed = {day for day in before | after if before.get(day) != after.get(day)}
    if not changed:
        return
    withdrawn = {day for day in changed if day > today and day not in after}
    new_from = min(changed - withdrawn, default=None)
    if new_from and not correction:
        _check_no_fixed_term(code, new_from)
        if not notice_given:
            _check_notice(code, new_from, today)
    product.prices.all().delete()
    add_prices(product, prices)
    rows.update(product, {"version": product.version + 1})
    version = product.version
    publish(
        PricesChanged(product=code, version=version, starts_on=min(changed), correction=correction)
    )
    if correction or notice_given:
        return
    for day in sorted(withdrawn):
        publish(SendPriceWithdrawals(product=code, version=version, starts_on=day))
    if new_from:
        publish(SendPriceNotices(product=code, version=version, starts_on=new_from))


@transaction.atomic
def add_price(
    code: str,
    price: PriceForm,
    *,
    correction: bool = False,
    notice_given: bool = False,
    today: date,
) -> None:
    """It replaces a price that starts on the same day."""
    prices = list(_by_day([*_stored(lock_product(code)), price]).values())
    set_prices(code, prices, correction=correction, notice_given=notice_given, today=today)


def send_price_notices(command: SendPriceNotices) -> None:
    customers, product = _next_to_tell(command), queries.product(command.product)
    notices.price_change(customers, product, starts_on=command.starts_on, version=command.version)


def send_price_withdrawals(command: SendPriceWithdrawals) -> None:
    notices.price_withdrawal(_next_to_tell(command), command)


def _next_to_tell(command: SendPriceNotices | SendPriceWithdrawals) -> list[Customer]:
    """Asks again for the rest, so that a million customers need no long transaction."""
    everyone = queries.customers_told_of_prices(command.product, command.starts_on)
    customers = list(everyone.filter(pk__gt=command.after_customer_id)[:NOTICES_AT_A_TIME])
    if len(customers) == NOTICES_AT_A_TIME:
        publish(replace(command, after_customer_id=customers[-1].id))
    return customers


def _check_no_fixed_term(code: str, day: date) -> None:
    fixed = _supplied(code, day).filter(fixed_until__gt=day)
    if count := fixed.count():
        last = fixed.latest("fixed_until").fixed_until
        raise FixedTerm(
            f"{count} {'contract on' if count == 1 else 'contracts on'} {code} "
            f"{'is' if count == 1 else 'are'} inside a fixed term on {day}, so its prices can "
            f"change from {last}. Make a new product for a new offer. To mend a mistake, mark this "
            "as a correction."
        )


def _check_notice(code: str, day: date, today: date) -> None:
    earliest = add_months(today, 1)
    if (
        day < earliest
        and _supplied(code, day).filter(customer__kind=Customer.Kind.HOUSEHOLD).exists()
    ):
        raise NoticeTooShort(
            f"Households on {code} are owed a month's notice, so its prices can change from "
            f"{earliest}, not {day}. If they have had it from elsewhere, mark the notice as given. "
            "To mend a mistake, mark this as a correction."
        )


def _supplied(code: str, day: date) -> QuerySet[Contract]:
    return Contract.objects.filter(queries.running_after(day), product=code)


def _stored(product: Product) -> list[PriceForm]:
    return [PriceForm.model_validate(price) for price in product.prices.all()]


def _by_day(prices: Sequence[PriceForm]) -> dict[date, PriceForm]:
    return {price.starts_on: price for price in prices}
