"""Changing a product's prices, with the month's notice that households are owed."""

from collections.abc import Collection, Sequence
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from apps.contracts import notices, queries
from apps.contracts.events import PricesChanged, SendPriceNotices, SendPriceWithdrawals
from apps.contracts.models import Contract, Customer, Product
from apps.contracts.schemas import PriceForm, WindowForm
from kestrel.core.periods import add_months
from kestrel.core.refusals import Conflict
from kestrel.events.bus import publish

from . import rows
from .products import add_prices, add_windows, lock_product

NOTICES_AT_A_TIME = 200


class NoticeTooShort(Conflict):
    pass


class FixedTerm(Conflict):
    pass


class WindowsInUse(Conflict):
    pass


@transaction.atomic
def set_prices(
    code: str,
    prices: Sequence[PriceForm],
    *,
    windows: Sequence[WindowForm] | None = None,
    correction: bool = False,
    notice_given: bool = False,
    today: date,
) -> None:
    """Replaces them all. Leaving out one that has not started withdraws it.

    A correction mends a mistake: it takes any day, also within fixed terms, and mails nobody.
    With `notice_given` the customers know already, so no mail and no month are needed.
    Windows hold for all of a product's days, so once it has contracts only a correction moves them.
    """
    product = lock_product(code)
    before, after = _by_day(_stored(product)), _by_day(prices)
    changed = {day for day in before | after if before.get(day) != after.get(day)}
    if windows is not None and _set_windows(product, windows, correction=correction):
        changed |= before.keys()
    if not changed:
        return
    withdrawn = {day for day in changed if day > today and day not in after}
    if (new_from := min(changed - withdrawn, default=None)) and not correction:
        check_may_change(code, new_from, notice_given=notice_given, today=today)
    product.prices.all().delete()
    add_prices(product, prices)
    announce(product, changed, withdrawn, correction=correction, is_silent=notice_given)


def check_may_change(code: str, day: date, *, notice_given: bool, today: date) -> None:
    _check_no_fixed_term(code, day)
    if not notice_given:
        _check_notice(code, day, today)


def announce(
    product: Product,
    changed: set[date],
    withdrawn: Collection[date],
    *,
    correction: bool,
    is_silent: bool,
) -> None:
    """Its prices differ from these days on, and on some a change that was to come is off."""
    rows.update(product, {"version": product.version + 1})
    code, version = product.code, product.version
    publish(
        PricesChanged(product=code, version=version, starts_on=min(changed), correction=correction)
    )
    if correction or is_silent:
        return
    for day in sorted(withdrawn):
        publish(SendPriceWithdrawals(product=code, version=version, starts_on=day))
    if new_from := min(changed.difference(withdrawn), default=None):
        publish(SendPriceNotices(product=code, version=version, starts_on=new_from))


def _set_windows(product: Product, windows: Sequence[WindowForm], *, correction: bool) -> bool:
    """Whether they differ."""
    if list(windows) == [WindowForm.model_validate(each) for each in product.windows.all()]:
        return False
    product.windows.all().delete()
    add_windows(product, windows)
    if not correction and product.contracts.exists():
        raise WindowsInUse(
            f"{product.code} has contracts, and other windows would change all their bills. Make a "
            "new product for a new offer. To mend a mistake, mark this as a correction."
        )
    return True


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
