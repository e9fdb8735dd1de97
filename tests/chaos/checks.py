"""What must hold afterwards, computed without Kestrel's code. Each check yields what is wrong."""

from collections import Counter
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import zip_longest
from math import floor
from uuid import UUID
from xml.etree import ElementTree

import psycopg

from tests.chaos import latency
from tests.chaos.money import FORMER_CUSTOMER
from tests.chaos.traffic import (
    DAYS,
    EANS,
    GRID_FEE,
    HOUSEHOLDS,
    MOVING_DAY,
    NEW_ADDRESSES,
    RATE,
    STANDING_CHARGE,
    TAX,
    VAT,
    ZONE,
    new_ean,
)
from tests.chaos.world import WEBHOOK_TYPES
from tests.support.contracts import ean_of

OUTCOMES = {"connected": "completed", "not_connected": "canceled"}


def in_cents(amount):
    """A half goes away from zero."""
    cents = Fraction(floor(abs(amount) * 100 + Fraction(1, 2)), 100)
    return cents if amount >= 0 else -cents


class Checks:
    def __init__(self, world):
        self.world, self.traffic, self.money = world, world.traffic, world.money
        self.web, self._list = world.cluster.web, world.client.list
        in_recorded_order = sorted(self.traffic.acknowledged, key=lambda each: each.recorded_at)
        self.kwh = {
            (each.ean, each.day): [Fraction(value, 1000) for value in each.watt_hours]
            for each in in_recorded_order
        }

    def all(self):
        for check in (
            self.readings,
            self.timed_meter,
            self.daily_totals,
            self.invoices,
            self.bank_files,
            self.moves,
            self.world.market.faults,
            self.bill_runs,
            self.mail,
            self.webhooks,
        ):
            yield from check()

    def readings(self):
        for ean in EANS:
            shown = {}
            for first in range(0, len(DAYS), 30):
                for day, kwh in self._usage(ean, DAYS[first : first + 30], "quarter"):
                    shown.setdefault(day, []).append(kwh)
            for day in DAYS:
                if shown.get(day) != self.kwh[ean, day]:
                    yield f"The quarters of {ean} on {day} are not those that were acknowledged."

    def timed_meter(self):
        sent = [Fraction(each, 1000) for each in self.world.meter.watt_hours]
        days = [DAYS[0] + timedelta(each) for each in range(len(sent) // 96 + 2)]
        shown = [kwh for day in days for _, kwh in self._usage(latency.EAN, [day], "quarter")]
        for number, (right, kwh) in enumerate(zip_longest(sent, shown, fillvalue=0)):
            if kwh != right:
                yield f"The timed meter's quarter {number} is {float(kwh)}, not {float(right)}."

    def daily_totals(self):
        for ean in EANS:
            shown = dict(self._usage(ean, DAYS, "day"))
            for day in DAYS:
                if shown.get(day) != sum(self.kwh[ean, day]):
                    yield f"The portal's total of {ean} on {day} is wrong."

    def invoices(self):
        supplies, numbers, credit_notes = self._supplies(), [], {}
        for customer in [FORMER_CUSTOMER, *(f"C-{each}" for each in HOUSEHOLDS)]:
            owed = Fraction(self.money.moved[customer])
            for contract in self._list(f"/contracts?customer={customer}"):
                invoices = self._list(f"/invoices?contract={contract['id']}")
                numbers += [int(each["number"].rpartition("-")[2]) for each in invoices]
                credit_notes |= {e["number"]: e["credits"] for e in invoices if e["credits"]}
                owed += sum(Fraction(each["total"]) for each in invoices)
                net = sum(Fraction(each["net"]) for each in invoices)
                right = self._net(contract["ean"], supplies.get(contract["ean"], []))
                if net != right:
                    yield f"{contract['id']} was charged {float(net)}, not {float(right)}."
                yield from self._vat(invoices)
            if Fraction(self.web.get(f"/customers/{customer}/balance")["balance"]) != owed:
                yield f"The balance of {customer} is not what its invoices and the bank make it."
        if sorted(numbers) != list(range(1, len(numbers) + 1)):
            yield f"Invoice numbers are missing or doubled: {sorted(numbers)}"
        if lost := set(self.money.credit_notes) - credit_notes.keys():  # a move makes some too
            yield f"The credit notes {lost} are lost."
        if len(set(credit_notes.values())) < len(credit_notes):
            yield f"An invoice is credited twice: {credit_notes}"

    def bank_files(self):
        for kind, acknowledged in self.money.batches.items():
            known = [each["id"] for each in self._list(f"/{kind}")]
            if not known or sorted(known) != sorted(acknowledged):
                yield f"The {kind} are {known}, but {acknowledged} were acknowledged."
        debits = Counter(
            text.text.split()[-1]
            for collection in self.money.batches["collections"]
            for file in [self.web.send("GET", f"/collections/{collection}/pain008").data]
            for text in ElementTree.fromstring(file).iterfind(".//{*}Ustrd")
        )
        kept = debits - self.money.returned
        yield from (f"{each} is collected twice." for each, count in kept.items() if count > 1)
        if unmatched := self._list("/bank-transactions?match=unmatched"):
            yield f"The bank's entries are not all matched: {unmatched}"

    def bill_runs(self):
        runs = {each["id"]: each["status"] for each in self._list("/bill-runs")}
        if runs != dict.fromkeys(self.traffic.bill_runs, "done"):
            yield f"The bill runs are {runs}, but {self.traffic.bill_runs} should be done."

    def mail(self):
        with psycopg.connect(self.world.cluster.direct_url) as database:
            mails = dict(database.execute("SELECT id::text, status FROM mail_mail"))
        if not mails or mails != dict.fromkeys(self.world.mail.taken, "sent"):
            yield f"The server has {len(set(self.world.mail.taken))} of {Counter(mails.values())}."

    def webhooks(self):
        """With repeats dropped by their id, each subject's events came in the order of writing."""
        published, taken = {}, {}
        for event in sorted(self._list("/events"), key=lambda each: UUID(each["id"]).int % 2**62):
            if event["type"].endswith(tuple(f"kestrel.{each}" for each in WEBHOOK_TYPES)):
                published.setdefault(event["subject"], []).append(event["id"])
        for subject, id in dict.fromkeys(self.world.receiver.taken):
            taken.setdefault(subject, []).append(id)
        for subject in published.keys() | taken.keys():
            if published.get(subject) != taken.get(subject):
                yield f"The webhook's events of {subject} are lost, made up or out of order."
        if not published:
            yield "No event was published for the webhook."

    def moves(self):
        for household, address in NEW_ADDRESSES.items():
            move = self.web.get(f"/moves/{self.traffic.moves[household]}")
            if move["status"] != OUTCOMES[address]:
                yield f"The move of C-{household} is {move['status']}: {move['reason']}"

    def _supplies(self):
        """The days on which each connection must end up under contract."""
        supplies = {ean_of(household): DAYS for household in HOUSEHOLDS}
        moved = DAYS.index(MOVING_DAY)
        for household, address in NEW_ADDRESSES.items():
            if address == "connected":
                supplies |= {ean_of(household): DAYS[:moved], new_ean(household): DAYS[moved:]}
        return supplies

    def _net(self, ean, days):
        """A year's invoices add up to one rating of its days, with each line rounded once."""
        kwh = sum(sum(self.kwh[ean, day]) for day in days)
        lines = [(kwh, RATE), (kwh, TAX), (len(days), STANDING_CHARGE), (len(days), GRID_FEE)]
        return sum(in_cents(quantity * Fraction(price)) for quantity, price in lines)

    def _vat(self, invoices):
        for invoice in invoices:
            net = Fraction(invoice["net"])
            if Fraction(invoice["total"]) != net + in_cents(net * Fraction(VAT)):
                yield f"The VAT of {invoice['number']} is wrong."

    def _usage(self, ean, days, resolution):
        query = f"from={days[0]}&to={days[-1] + timedelta(1)}&resolution={resolution}"
        for point in self.web.get(f"/connections/{ean}/usage?{query}")["points"]:
            day = datetime.fromisoformat(point["start"]).astimezone(ZONE).date()
            yield day, Fraction(point["import"] or 0)
