"""The demo's meters and its power exchange, which send whatever they have not sent yet."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from threading import Event, Thread

import numpy as np
from django.db import Error, close_old_connections
from django.db.models import Q
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.market import operations as market
from apps.billing.market.queries import complete_days, gas_prices
from apps.contracts.models import Commodity, Connection, Contract
from apps.metering import operations as metering
from apps.metering import queries as store
from apps.metering.files import operations as meter_files
from apps.metering.files.schemas import LayoutForm
from apps.metering.schemas import Run
from apps.switching.models import Supply
from kestrel.core.periods import DAY, Period, midnight
from kestrel.demo import simulation
from kestrel.demo.households import HOUSEHOLDS, Meter

logger = logging.getLogger(__name__)

METERS = {each.ean: each for home in HOUSEHOLDS for each in [*home.meters, home.next_meter]}
SECONDS_BETWEEN_LOOKS = 10
MOST_A_YEAR = 20_000


def supplied() -> list[Contract]:
    """The contracts that have a meter: the households', and those of whoever has signed up."""
    contracts = Contract.objects.filter(Q(connection__in=METERS) | _of_newcomers())
    return list(contracts.select_related("connection").order_by("starts_on", "pk"))


def bill_newcomers(*, now: datetime) -> None:
    """At once, so that a visitor need not wait for a bill run."""
    if ids := list(Contract.objects.filter(_of_newcomers()).values_list("pk", flat=True)):
        billing.bill_contracts(ids, until=timezone.localdate(now), now=now)


def _of_newcomers() -> Q:
    return Q(connection__in=Supply.objects.exclude(contract=None).values("ean"))


def _meter_at(connection: Connection) -> Meter:
    """A newcomer's follows the use that they expect."""
    gas = connection.commodity == Commodity.GAS
    export = min(connection.expected_yearly_export or 0, MOST_A_YEAR)
    use = min(connection.expected_yearly_use or (1000 if gas else 2500), MOST_A_YEAR)
    return METERS.get(connection.ean) or Meter(
        int(connection.ean[-9:]),
        use + export // 3,  # A third as much again is used straight from the panels.
        gas=gas,
        peak_watts=export * 3 // 2,
        given_ean=connection.ean,
    )


def send_readings(contract: Contract, *, now: datetime) -> None:
    meter = _meter_at(contract.connection)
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
    gas_days = Period(since - DAY, period.end)
    if days := set(gas_days) - gas_prices(gas_days).keys():
        gas = {day: Decimal(simulation.gas_price(day)) / 10_000 for day in days}
        market.store_gas_prices(gas, source="Demo", now=now)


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
                bill_newcomers(now=now)
            except Error as error:
                logger.warning("The meters will send again: %s", error)

    thread = Thread(target=send, name="meters", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(5)


def save_layout(*, now: datetime) -> None:
    columns = {"interval_end": "Tot", "import": "Afname (Wh)", "export": "Teruglevering (Wh)"}
    form = LayoutForm(name="Sample logger", kind="intervals", columns=columns, resolution="PT15M")
    meter_files.save_layout(form, now=now)
