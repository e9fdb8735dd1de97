"""Asking customers for a meter reading, and taking one."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import groupby, islice
from time import monotonic
from typing import Any

from django.utils import timezone

from apps.contracts.models import Connection, Contract, Customer
from apps.metering import operations as metering_operations
from apps.metering import queries as metering
from apps.metering.queries import ReadingRefused
from apps.metering.schemas import Registers, Source
from kestrel.mail.models import Mail
from kestrel.mail.operations import compose, send_mail

__all__ = ["ReadingRefused", "ask_for_readings", "enter_reading"]

# Well before a gap is estimated, and never on the heels of the first mail.
REMIND_AFTER_THE_DAY, REMIND_AFTER_ASKING = timedelta(days=4), timedelta(days=3)
CUSTOMERS_AT_A_TIME = 500
SECONDS_PER_RUN = 240

Request = list[metering.WantedReading]  # of one customer, day and occasion


def enter_reading(ean: str, registers: Mapping[str, Decimal], *, now: datetime) -> None:
    """Today's, from whoever is supplied there. `registers` go by the names in `Registers`."""
    today = timezone.localdate(now)
    for contract in Contract.objects.filter(connection=ean):
        if contract.supplies_on(today):
            metering_operations.submit_reading(contract, registers, read_on=today, now=now)
            return
    values: Mapping[str, Any] = registers
    reading = Registers(ean=ean, read_at=now, **values)
    metering_operations.enter_register_reading(reading, source=Source.CUSTOMER, now=now)


def ask_for_readings(*, now: datetime) -> None:
    """One mail and one reminder per request. The next run carries on where this stops."""
    deadline = monotonic() + SECONDS_PER_RUN
    wanted = metering.wanted_readings(today=timezone.localdate(now))
    requests = (list(own) for _, own in groupby(wanted, lambda each: each[:3]))
    while monotonic() < deadline and (some := list(islice(requests, CUSTOMERS_AT_A_TIME))):
        _ask(some, now)


def _ask(requests: list[Request], now: datetime) -> None:
    keys = [_key(own[0], reminds) for own in requests for reminds in (False, True)]
    sent = dict(Mail.objects.filter(key__in=keys).values_list("key", "created_at"))
    today = timezone.localdate(now)

    def is_due(first: metering.WantedReading) -> bool:
        if not (asked_at := sent.get(_key(first, False))):
            return True
        is_late = (
            today >= first.day + REMIND_AFTER_THE_DAY and now >= asked_at + REMIND_AFTER_ASKING
        )
        return is_late and _key(first, True) not in sent

    due = [own for own in requests if is_due(own[0])]
    customers = Customer.objects.exclude(email="").in_bulk({own[0].customer_id for own in due})
    connections = Connection.objects.in_bulk({each.ean for own in due for each in own})
    mails = []
    for own in due:
        if customer := customers.get(own[0].customer_id):
            reminds = _key(own[0], False) in sent
            context = {
                "day": own[0].day,
                "reminds": reminds,
                "is_past": own[0].day < today,
                "occasion": own[0].occasion,
                "connections": [connections[each.ean] for each in own],
            }
            key = _key(own[0], reminds)
            mails.append(
                compose(
                    "reading_wanted", key=key, customer=customer, context=context, personal=True
                )
            )
    send_mail(*mails)


def _key(wanted: metering.WantedReading, reminds: bool) -> str:
    kind = "reading_reminder" if reminds else "reading_wanted"
    return f"{kind}:{wanted.customer_id}:{wanted.day}:{wanted.occasion}"
