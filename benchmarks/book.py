"""Households on a dynamic product, invoiced monthly. One in three has solar panels."""

from datetime import date
from decimal import Decimal

import numpy as np
from django.db import connection
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.market.operations import store_prices
from apps.billing.schemas import SupplierForm
from apps.contracts import operations as contracts
from apps.contracts import schemas
from apps.metering.operations import store_readings
from apps.metering.queries import QUARTER, slots_of
from apps.metering.schemas import Direction, Run
from benchmarks.fleet import ADDRESS, Group
from kestrel.core.periods import Period
from kestrel.events.models import Subscription
from kestrel.events.operations import drain, pause

METERS_PER_UPLOAD = 250
MARKUP = Decimal("0.02")
IBAN = "NL02ABNA0123456789"
SUPPLIER = {
    "name": "Sample",
    "email": "s@example.com",
    "address": ADDRESS,
    "iban": IBAN,
    "vatId": "NL1",
    "chamberOfCommerce": "1",
}
WITH_PANELS = slice(None, None, 3)


def keep_only(*names: str) -> None:
    """Other subscribers are paused: they get their deliveries, and take no time."""
    for each in Subscription.objects.exclude(name__in=names):
        pause(each, now=timezone.now())


def sign_up(count: int, *, since: date) -> list[str]:
    set_up_supplier(since=since)
    return add_households(range(count), since=since)


def set_up_supplier(*, since: date) -> None:
    billing.set_supplier(SupplierForm(**SUPPLIER))
    contracts.add_products([schemas.ProductForm(**product(since=since))])


def product(*, since: date) -> dict[str, object]:
    price = {"from": since, "markup": MARKUP, "perDay": "0.2"}
    names = {"code": "dynamic", "name": "Sample"}
    return names | {"commodity": "electricity", "pricing": "dynamic", "prices": [price]}


def households(eans: list[str], *, since: date) -> dict[str, list[dict[str, object]]]:
    """The API's forms, by route. An EAN is also the id of its customer and contract."""
    start = {"from": since}
    customer = {"name": "A. Sample", "iban": IBAN, "mandateSignedOn": since}
    site = {"commodity": "electricity", "address": ADDRESS, "gridFees": [start | {"perDay": "1"}]}
    terms = start | {"product": "dynamic", "invoicing": "monthly"}
    return {
        "customers": [customer | {"id": ean, "email": f"{ean}@example.com"} for ean in eans],
        "connections": [site | {"ean": ean} for ean in eans],
        "contracts": [terms | {"id": ean, "customer": ean, "ean": ean} for ean in eans],
    }


def add_households(numbers: range, *, since: date) -> list[str]:
    """Their EANs."""
    now, everyone = timezone.now(), Group(numbers).eans
    for first in range(0, len(everyone), 1000):
        forms = households(everyone[first : first + 1000], since=since)
        contracts.add_customers([schemas.CustomerIn(**x) for x in forms["customers"]], now=now)
        contracts.add_connections([schemas.ConnectionForm(**x) for x in forms["connections"]])
        contracts.add_contracts([schemas.ContractIn(**x) for x in forms["contracts"]], now=now)
    return everyone


def cents_per_mwh(month: Period) -> np.ndarray:
    return np.random.default_rng(month.start.toordinal()).integers(-2000, 20_000, _size(month))


def watt_hours(ean: str, month: Period, direction: Direction) -> np.ndarray:
    exports = direction == Direction.EXPORT
    chance = np.random.default_rng([int(ean), month.start.toordinal(), exports])
    return chance.integers(0, 100 if exports else 200, _size(month))


def channels(eans: list[str]) -> list[tuple[str, Direction]]:
    exports = [(ean, Direction.EXPORT) for ean in eans[WITH_PANELS]]
    return [(ean, Direction.IMPORT) for ean in eans] + exports


def upload(eans: list[str], month: Period) -> None:
    """The month's prices and readings, handled by the subscribers."""
    start, now = month.starts_at, timezone.now()
    prices = enumerate(cents_per_mwh(month).tolist())
    by_start = {start + QUARTER * slot: Decimal(price) / 100 for slot, price in prices}
    store_prices(by_start, source="Benchmark", now=now)
    for first in range(0, len(eans), METERS_PER_UPLOAD):
        some = eans[first : first + METERS_PER_UPLOAD]
        runs = [
            Run(ean=ean, starts_at=start, direction=side, values=watt_hours(ean, month, side))
            for ean, side in channels(some)
        ]
        store_readings(runs, now=now)
        drain()


def tidy() -> None:
    """What autovacuum would have done by the time that a real month is billed."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def _size(month: Period) -> int:
    return len(slots_of(month))
