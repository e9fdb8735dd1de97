"""What must hold afterwards, computed without Kestrel's code. Each check yields what is wrong."""

from collections import Counter
from datetime import datetime, timedelta
from fractions import Fraction
from math import floor
from xml.etree import ElementTree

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
from tests.support.contracts import ean_of

OUTCOMES = {"connected": "completed", "not_connected": "canceled"}


def in_cents(amount):
    """A half goes away from zero."""
    cents = Fraction(floor(abs(amount) * 100 + Fraction(1, 2)), 100)
    return cents if amount >= 0 else -cents


class Checks:
    def __init__(self, traffic):
        self.traffic = traffic
        self.web = traffic.web
        in_recorded_order = sorted(traffic.acknowledged, key=lambda each: each.recorded_at)
        self.kwh = {
            (each.ean, each.day): [Fraction(value, 1000) for value in each.watt_hours]
            for each in in_recorded_order
        }

    def readings(self):
        for ean in EANS:
            shown = {}
            for first in range(0, len(DAYS), 30):
                for day, kwh in self._usage(ean, DAYS[first : first + 30], "quarter"):
                    shown.setdefault(day, []).append(kwh)
            for day in DAYS:
                if shown.get(day) != self.kwh[ean, day]:
                    yield f"The quarters of {ean} on {day} are not those that were acknowledged."

    def daily_totals(self):
        for ean in EANS:
            shown = dict(self._usage(ean, DAYS, "day"))
            for day in DAYS:
                if shown.get(day) != sum(self.kwh[ean, day]):
                    yield f"The portal's total of {ean} on {day} is wrong."

    def invoices(self):
        supplies, numbers = self._supplies(), []
        for household in HOUSEHOLDS:
            owed = 0
            for contract in self._list(f"/contracts?customer=C-{household}"):
                invoices = self._list(f"/invoices?contract={contract['id']}")
                numbers += [int(each["number"].rpartition("-")[2]) for each in invoices]
                owed += sum(Fraction(each["total"]) for each in invoices)
                net = sum(Fraction(each["net"]) for each in invoices)
                right = self._net(contract["ean"], supplies.get(contract["ean"], []))
                if net != right:
                    yield f"{contract['id']} was charged {float(net)}, not {float(right)}."
                yield from self._vat(invoices)
            if Fraction(self.web.get(f"/customers/C-{household}/balance")["balance"]) != owed:
                yield f"The balance of C-{household} is not the sum of its invoices."
        if sorted(numbers) != list(range(1, len(numbers) + 1)):
            yield f"Invoice numbers are missing or doubled: {sorted(numbers)}"

    def collections(self):
        known = [each["id"] for each in self._list("/collections?")]
        if not known or sorted(known) != sorted(self.traffic.collections):
            yield f"The collections are {known}, but {self.traffic.collections} were acknowledged."
        debits = Counter(
            text.text.split()[-1]
            for collection in known
            for file in [self.web.send("GET", f"/collections/{collection}/pain008").data]
            for text in ElementTree.fromstring(file).iterfind(".//{*}Ustrd")
        )
        yield from (f"{each} is collected twice." for each, count in debits.items() if count > 1)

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

    def _list(self, path):
        page = self.web.get(f"{path}&limit=1000")
        assert page["next"] is None
        return page["items"]
