"""The demo's meters and its power exchange, which send whatever they have not sent yet."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from threading import Event, Thread

import numpy as np
from django.db import Error, close_old_connections
from django.utils import timezone

from apps.billing.market import operations as market
from apps.billing.market.queries import complete_days
from apps.contracts.models import Contract
from apps.metering import operations as metering
from apps.metering import queries as store
from apps.metering.schemas import Run
from kestrel.core.periods import DAY, Period, midnight
from kestrel.demo import simulation
from kestrel.demo.households import HOUSEHOLDS, Meter

logger = logging.getLogger(__name__)

METERS = {each.ean: each for home in HOUSEHOLDS for each in [*home.meters, home.next_meter]}
SECONDS_BETWEEN_LOOKS = 10


def supplied() -> list[Contract]:
    """The contracts that have one of these meters; a visitor may have added others."""
    contracts = Contract.objects.filter(connection__in=METERS, status=Contract.Status.SIGNED)
    return list(contracts.order_by("starts_on", "pk"))


def send_readings(contract: Contract, *, now: datetime) -> None:
    meter = METERS[contract.connection_id]
    extent = store.extents([meter.ean]).get((meter.ean, store.Direction.IMPORT))
    sent_until = extent.measured_until if extent else None
    if sent_until and meter.silent_days:
        return
    until = now - DAY * meter.silent_days
    if contract.ends_on:
        until = min(until, midnight(contract.ends_on))
    since = sent_until or midnight(contract.starts_on)
    if slots := range(store.slot_of(since), store.slot_of(until)):
        period = Period(timezone.localdate(since), timezone.localdate(until) + DAY)
        metering.store_readings(_runs(meter, period, slots), now=now)


def _runs(meter: Meter, period: Period, slots: range) -> list[Run]:
    days = [simulation.usage(meter, day) for day in period]
    skipped = slots.start - store.slots_of(period).start
    return [
        Run(
            ean=meter.ean,
            starts_at=store.start_of(slots.start),
            values=np.concatenate([day[direction] for day in days])[skipped:][: len(slots)],
            direction=direction,
            commodity=meter.commodity,
        )
        for direction in days[0]
    ]


def send_prices(*, since: date, now: datetime) -> None:
    """Up to and including tomorrow's."""
    period = Period(since, timezone.localdate(now) + 2 * DAY)
    prices = {
        store.start_of(slot): Decimal(cents) / 100
        for day in set(period) - complete_days(period)
        for slot, cents in zip(
            store.slots_of(Period.day(day)), simulation.market_prices(day).tolist(), strict=True
        )
    }
    if prices:
        market.store_prices(prices, source="Demo", now=now)


@contextmanager
def keep_sending() -> Iterator[None]:
    stopped = Event()

    def send() -> None:
        while not stopped.wait(SECONDS_BETWEEN_LOOKS):
            now = timezone.now()
            try:
                close_old_connections()
                send_prices(since=timezone.localdate(now) - 7 * DAY, now=now)
                for contract in supplied():
                    send_readings(contract, now=now)
            except Error as error:
                logger.warning("The meters will send again: %s", error)

    thread = Thread(target=send, name="meters", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(5)
