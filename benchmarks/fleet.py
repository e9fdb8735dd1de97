"""Households under contract whose meters upload over HTTP, a thousand to a request.

One in five charges a car. Its peaks make the anomaly check compare each day with the four weeks
before, so it starts with that history; the others have one day. A reading follows from its meter
and day, which lets `verify` work out apart from Kestrel what has to be there.
"""

import sys
from collections.abc import Iterator, Sequence
from datetime import date

import msgspec
import numpy as np
from stdnum.ean import calc_check_digit

from apps.billing.models import Booking
from apps.metering.queries import QUARTER, Quality, open_findings, read_usage
from apps.portal.models import DaySummary
from benchmarks.client import Client
from kestrel.core.periods import DAY, Period, midnight

METERS_PER_REQUEST = 1000
QUARTERS = 96
WHOLE_DAY = range(QUARTERS)
FIRST_DAY = date(2025, 6, 2)  # no clock changes near it
HISTORY = Period(FIRST_DAY - 28 * DAY, FIRST_DAY)
WHOLE_DAYS = Period(FIRST_DAY, FIRST_DAY + 5 * DAY)
STREAMED_DAY = WHOLE_DAYS.end
WITH_A_CAR, EVERYONE = slice(None, None, 5), slice(None)
ODD_ONE = -1  # of each request, with a peak for the anomaly check to find

# These days are long past, and go by in seconds: no meter is silent, and no reading late.
SETTINGS = {"KESTREL_ESTIMATE_AFTER_DAYS": "36500", "KESTREL_SILENT_AFTER_DAYS": "36500"}

ADDRESS = {"street": "Proefweg", "number": "1", "postcode": "3011 AA", "city": "Rotterdam"}
PRODUCT = {
    "code": "single",
    "name": "Sample",
    "commodity": "electricity",
    "pricing": "single",
    "prices": [{"from": HISTORY.start, "rate": "0.12", "perDay": "0.2"}],
}


class Group:
    """The meters that share a request."""

    def __init__(self, numbers: range) -> None:
        self.numbers = numbers
        digits = [f"8716874{number:010}" for number in numbers]
        self.eans = [each + calc_check_digit(each) for each in digits]

    def usage(self, day: date) -> np.ndarray:
        """Wh by meter and quarter: 2,500 kWh a year, and for a car three hours at 11 kW."""
        chance = np.random.default_rng([self.numbers.start, day.toordinal()])
        used = chance.gamma(2, 36, (len(self.eans), QUARTERS)).astype(np.int64)
        used[WITH_A_CAR, 4:16] += 2750
        if day == STREAMED_DAY:
            used[ODD_ONE, -1] = 10_000
        return used

    def upload(self, day: date, quarters: range = WHOLE_DAY, meters: slice = EVERYONE) -> bytes:
        start = midnight(day) + QUARTER * quarters.start
        runs = (self.usage(day)[meters, quarters] / 1000).tolist()
        return msgspec.json.encode(
            [
                {"ean": ean, "intervalStart": start, "kwh": run if len(run) > 1 else run[0]}
                for ean, run in zip(self.eans[meters], runs, strict=True)
            ]
        )


class Fleet:
    def __init__(self, client: Client, meters: int) -> None:
        """Signs them up, and sends the history."""
        self.client, self.meters = client, meters
        self.groups = [
            Group(range(first, min(first + METERS_PER_REQUEST, meters)))
            for first in range(0, meters, METERS_PER_REQUEST)
        ]
        client.post("/products", PRODUCT)
        for group in self.groups:
            self._sign_up(group.eans)
        for day in HISTORY:
            meters = EVERYONE if day + DAY == FIRST_DAY else WITH_A_CAR
            for group in self.groups:
                client.post("/readings", group.upload(day, meters=meters))
            client.settle()

    def uploads(self, day: date, quarters: range = WHOLE_DAY) -> list[bytes]:
        return [group.upload(day, quarters) for group in self.groups]

    def send(self, uploads: Sequence[bytes], *, readings: int) -> None:
        answers = [self.client.post("/readings", each) for each in uploads]
        if sum(each["accepted"] for each in answers) != readings:
            sys.exit(f"Not all {readings:,} readings were accepted: {answers[0]!s:.500}")

    def verify(self, days: Period) -> None:
        """Ends the program unless these days are stored whole, and every subscriber saw them."""
        for group in self.groups:
            for fault in _faults(group, days):
                sys.exit(f"Among the meters from {group.eans[0]}, {fault}.")

    def _sign_up(self, eans: list[str]) -> None:
        customer = {"name": "A. Sample", "email": "a@example.com"}
        site = {"commodity": "electricity", "capacity": "3x25A", "address": ADDRESS}
        terms = {"product": "single", "from": HISTORY.start, "invoicing": "monthly"}
        self.client.post("/customers", [customer | {"id": ean} for ean in eans])
        self.client.post("/connections", [site | {"ean": ean} for ean in eans])
        self.client.post("/contracts", [terms | {"customer": ean, "ean": ean} for ean in eans])


def _faults(group: Group, days: Period) -> Iterator[str]:
    sent = np.hstack([group.usage(day) for day in days])
    stored = read_usage(group.eans, days).imports
    if (stored.values != sent).any() or (stored.qualities != Quality.MEASURED).any():
        yield "the store differs from what was sent"

    summaries = DaySummary.objects.filter(ean__in=group.eans, day__in=days).order_by("ean", "day")
    totals = sent.reshape(-1, QUARTERS).sum(axis=1).tolist()
    ends = [midnight(day + DAY) for day in days] * len(group.eans)
    if list(summaries.values_list("measured_import", "measured_until")) != list(
        zip(totals, ends, strict=True)
    ):
        yield "the portal's totals differ from what was sent"
    booked = Booking.objects.filter(ean__in=group.eans, month=days.start.replace(day=1))
    if list(booked.order_by("ean").values_list("import_version", flat=True)) != stored.versions:
        yield "billing has not booked the latest versions"
    found = open_findings().filter(channel__point__in=group.eans, starts_at__gte=days.starts_at)
    if list(found.values_list("channel__point", flat=True).distinct()) != [group.eans[ODD_ONE]]:
        yield "the anomaly check did not find just the one unusual meter"
