"""On random contracts, costs add up at every zoom and to the invoices.

Each contract runs over both changes of the clock, the end of net metering and an anniversary.
"""

from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest
from django.utils import timezone

from apps.billing.market.operations import store_prices
from apps.metering.queries import QUARTER
from kestrel.core.periods import DAY, Period, add_months
from tests.support.billing import (
    bill,
    charged,
    confirm_taxes,
    costs,
    credit,
    invoices,
    quarters_in,
    send_days,
)
from tests.support.contracts import RATES, add_household

LONG_DAY, NEW_YEAR, SHORT_DAY = date(2026, 10, 25), date(2027, 1, 1), date(2027, 3, 28)
PRODUCTS = [*(("electricity", pricing) for pricing in RATES), ("gas", "single")]
CASES = [(*product, invoicing) for product in PRODUCTS for invoicing in ("monthly", "yearly")]
# Each product once in the quick tests; the other half is among the system tests.
QUICK = (1, 2, 5, 6)
# How much of a point's local start names it.
PREFIX = {"hour": 13, "day": 10, "month": 7, "year": 4}


class Household:
    def __init__(self, api, seed, commodity, pricing, invoicing):
        self.api, self.random, self.is_gas = api, np.random.default_rng(seed), commodity == "gas"
        start = date(2026, 4, 1) + DAY * self.up_to(60)
        self.anniversary = add_months(start, 12)
        self.days = Period(start, self.anniversary + DAY * (5 + self.up_to(40)))
        self.change = self.some_day()
        # From a flat to a house that reaches a higher tax band; with or without a surplus.
        self.use, self.sun = self.random.choice([60, 250, 900]), self.random.choice([0, 200, 1500])
        prices = [self.price(day, pricing) for day in (start, self.change)]
        fees = [{"from": str(day), "perDay": self.euros(2)} for day in (start, self.some_day())]
        factors = [{"from": str(self.some_day()), "factor": "1.0234"}]
        add_household(
            api,
            customer={"kind": str(self.random.choice(["household", "business"]))},
            connection={"commodity": commodity, "gridFees": fees}
            | ({"correctionFactors": factors} if self.is_gas else {}),
            product={"pricing": pricing, "prices": prices},
            from_=str(start),
            invoicing=invoicing,
            instalment="80.00" if invoicing == "yearly" else ...,
        )
        hours = self.random.integers(-80, 300, quarters_in(self.days) // 4).repeat(4).tolist()
        first = self.days.starts_at
        if pricing == "dynamic":
            market = {first + QUARTER * slot: price for slot, price in enumerate(hours)}
            store_prices(market, source="test", now=timezone.now())
        self.send(self.days)

    def up_to(self, most):
        return int(self.random.integers(most))

    def some_day(self):
        return self.days.start + DAY * (1 + self.up_to(self.days.days - 8))

    def euros(self, most):
        return f"{self.random.uniform(0.01, most):.5f}"

    def price(self, day, pricing):
        names = [*RATES[pricing], "perDay"]
        names += [] if self.is_gas else ["feedInCost"] + ["feedIn"] * (pricing != "dynamic")
        return {"from": str(day)} | {name: self.euros(0.3) for name in names}

    def send(self, days):
        sides = {"import": self.use} | (
            {"export": self.sun} if self.sun and not self.is_gas else {}
        )
        for direction, most in sides.items():
            values = (self.random.integers(most, size=quarters_in(days)) / 1000).tolist()
            unit = "m3" if self.is_gas else "kwh"
            send_days(self.api, days.start, days.end, values, unit=unit, direction=direction)

    def points(self, days, resolution):
        answer = costs(self.api, days.start, days.end, resolution)
        points = {each["start"]: Decimal(each["cost"]) for each in answer["points"]}
        assert (answer["caveats"], Decimal(answer["total"])) == ([], sum(points.values()))
        return points

    def total(self, start, end):
        return sum(self.points(Period(start, end), "year").values())


def per(resolution, points):
    found = Counter()
    for start, cost in points.items():
        hour = datetime.fromisoformat(start).utcoffset() if resolution == "hour" else timedelta()
        found[start[: PREFIX[resolution]], hour] += cost
    return dict(found)


def assert_zooms_agree(home):
    days, months = home.points(home.days, "day"), home.points(home.days, "month")
    assert len(days) == home.days.days
    assert per("month", days) == per("month", months)
    assert per("year", months) == per("year", home.points(home.days, "year"))
    for day in [LONG_DAY, SHORT_DAY, NEW_YEAR, home.anniversary, home.change]:
        around = Period(day - DAY, day + DAY)
        quarters = home.points(around, "quarter")
        assert len(quarters) == quarters_in(around)
        assert per("hour", quarters) == per("hour", home.points(around, "hour"))
        assert per("day", quarters).items() <= per("day", days).items()


@pytest.mark.parametrize(
    ("seed", "case"),
    [
        pytest.param(
            seed, case, id="-".join(case), marks=() if seed in QUICK else pytest.mark.system
        )
        for seed, case in enumerate(CASES)
    ],
)
def test_costs_add_up_at_every_zoom_and_to_the_invoices(api, clock, settings, seed, case):
    settings.KESTREL_CORRECTION_THRESHOLD = Decimal(0)
    clock.set("2027-08-01T12:00:00+02:00")
    confirm_taxes(api)
    home = Household(api, seed, *case)
    start, end = home.days.start, home.days.end
    months = home.points(Period(start, home.anniversary), "month")

    # What was shown beforehand is what each invoice then charges, and it stays the same.
    assert bill(api, home.anniversary)["held"] == []
    settlements = invoices(api, kind="settlement")
    assert len(settlements) in ((1,) if "yearly" in case else (12, 13))
    for each in settlements:
        own = [cost for month, cost in months.items() if each["from"] <= month[:10] < each["to"]]
        assert sum(own) == charged([each])
    assert home.points(Period(start, home.anniversary), "month") == months

    # Corrected twice, credited and billed again, billed too far and then ended.
    for _ in range(2):
        day = home.some_day()
        home.send(Period(day, day + 7 * DAY))
        bill(api, end)
    credit(api, settlements[home.up_to(len(settlements))])
    bill(api, end)
    last = end - DAY * home.up_to(4)
    api.post("/contracts/CT-1/end", {"on": str(last), "reason": "Switch"}, expect=200)
    assert bill(api, end)["held"] == []
    home.days = Period(start, last)

    assert home.total(start, end) == charged(invoices(api))
    assert_zooms_agree(home)
