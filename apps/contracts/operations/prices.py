"""Changing a product's prices, with the month's notice that households are owed."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from apps.contracts import notices, queries
from apps.contracts.events import PricesChanged, SendPriceNotices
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


@transaction.atomic
def set_prices(
    code: str, prices: Sequence[PriceForm], *, correction: bool = False, today: date
) -> None:
    """Replaces them all. A correction needs no notice; billed days follow in the next bill run."""
    product = lock_product(code)
    before, after = _by_day(_stored(product)), _by_day(prices)
    changed = [day for day in before | after if before.get(day) != after.get(day)]
    if not changed:
        return
    starts_on, earliest = min(changed), add_months(today, 1)
    if not correction and starts_on < earliest and _households(code, starts_on).exists():
        raise NoticeTooShort(
            f"Households on {code} are owed a month's notice, so its prices can change from "
            f"{earliest}, not {starts_on}. To mend a mistake, mark this as a correction."
        )
    product.prices.all().delete()
    add_prices(product, prices)
    rows.update(product, {"version": product.version + 1})
    version = product.version
    publish(
        PricesChanged(product=code, version=version, starts_on=starts_on, correction=correction)
    )
    if not correction:
        publish(SendPriceNotices(product=code, version=version, starts_on=starts_on))


@transaction.atomic
def add_price(code: str, price: PriceForm, *, correction: bool = False, today: date) -> None:
    """It replaces a price that starts on the same day."""
    prices = _by_day([*_stored(lock_product(code)), price])
    set_prices(code, list(prices.values()), correction=correction, today=today)


def send_price_notices(command: SendPriceNotices) -> None:
    """In portions, so that a product with a million households needs no long transaction."""
    households = _households(command.product, command.starts_on).values("customer")
    customers = list(
        Customer.objects.filter(pk__in=households, pk__gt=command.after_customer_id).order_by("pk")[
            :NOTICES_AT_A_TIME
        ]
    )
    product = queries.product(command.product)
    notices.price_change(customers, product, starts_on=command.starts_on, version=command.version)
    if len(customers) == NOTICES_AT_A_TIME:
        publish(replace(command, after_customer_id=customers[-1].id))


def _households(code: str, day: date) -> QuerySet[Contract]:
    return Contract.objects.filter(
        queries.running_after(day), product=code, customer__kind=Customer.Kind.HOUSEHOLD
    )


def _stored(product: Product) -> list[PriceForm]:
    return [PriceForm.model_validate(price) for price in product.prices.all()]


def _by_day(prices: Sequence[PriceForm]) -> dict[date, PriceForm]:
    return {price.starts_on: price for price in prices}
