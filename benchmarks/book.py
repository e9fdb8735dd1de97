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
WITH_PANELS = slice(None, None, 3)


def keep_only(*names: str) -> None:
    """Other subscribers are paused: they get their deliveries, and take no time."""
    for each in Subscription.objects.exclude(name__in=names):
        pause(each, now=timezone.now())


def sign_up(count: int, *, since: date) -> list[str]:
    set_up_supplier(since=since)
    return add_households(range(count), since=since)


def set_up_supplier(*, since: date) -> None:
    supplier = {"name": "Sample", "email": "s@example.com", "address": ADDRESS, "iban": IBAN}
    billing.set_supplier(SupplierForm(**supplier, vatId="NL1", chamberOfCommerce="1"))
    price = {"from": since, "markup": MARKUP, "perDay": "0.2"}
    product = {"name": "Sample", "commodity": "electricity", "pricing": "dynamic"}
    contracts.add_products([schemas.ProductForm(code="dynamic", prices=[price], **product)])


def add_households(numbers: range, *, since: date) -> list[str]:
    """Their EANs, which are also the ids of their customers and contracts."""
    now, start = timezone.now(), {"from": since}
    customer = {"name": "A. Sample", "iban": IBAN, "mandateSignedOn": since}
    site = {"commodity": "electricity", "address": ADDRESS, "gridFees": [start | {"perDay": "1"}]}
    terms = start | {"product": "dynamic", "invoicing": "monthly"}
    everyone = Group(numbers).eans
    for first in range(0, len(everyone), 1000):
        eans = everyone[first : first + 1000]
        contracts.add_customers(
            [schemas.CustomerIn(id=ean, email=f"{ean}@example.com", **customer) for ean in eans],
            now=now,
        )
        contracts.add_connections([schemas.ConnectionForm(ean=ean, **site) for ean in eans])
        contracts.add_contracts(
            [schemas.ContractIn(id=ean, customer=ean, ean=ean, **terms) for ean in eans], now=now
        )
    return everyone


def cents_per_mwh(month: Period) -> np.ndarray:
    return np.random.default_rng(month.start.toordinal()).integers(-2000, 20_000, _size(month))


def watt_hours(ean: str, month: Period, direction: Direction) -> np.ndarray:
    exports = direction == Direction.EXPORT
    chance = np.random.default_rng([int(ean), month.start.toordinal(), exports])
    return chance.integers(0, 100 if exports else 200, _size(month))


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
            for side, meters in [(Direction.IMPORT, some), (Direction.EXPORT, some[WITH_PANELS])]
            for ean in meters
        ]
        store_readings(runs, now=now)
        drain()


def tidy() -> None:
    """What autovacuum would have done by the time that a real month is billed."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def _size(month: Period) -> int:
    return len(slots_of(month))
