"""Random products, over both changes of the clock and the end of net metering."""

from datetime import date
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from kestrel.core.periods import DAY, Period
from tests.support.billing import (
    bill,
    charged,
    confirm_taxes,
    costs,
    invoices,
    quarters_in,
    send_days,
)
from tests.support.contracts import add_household
from tests.support.exact import by_line, exact_bill

DAYS = Period(date(2026, 10, 1), date(2027, 4, 1))
CASES = [
    pytest.param(commodity, seed, marks=[pytest.mark.system] if seed else [])
    for commodity in ("electricity", "gas")
    for seed in range(6)
]


class Household:
    def __init__(self, api, commodity, seed):
        self.chance = chance = Random(f"{commodity}{seed}")
        count, is_gas = quarters_in(DAYS), commodity == "gas"
        windows = [] if is_gas else [self.window(n) for n in range(chance.randint(2, 6))]
        prices = [self.price(day, windows) for day in (DAYS.start, self.day())]
        product = {
            "pricing": "dynamic" if is_gas else "windows",
            "windows": windows,
            "prices": prices,
        }
        extras = [self.extra(kind) for kind in ("once", "per_day", "per_unit", "percent") * 2]
        chance.shuffle(extras)
        factors = [{"from": str(self.day()), "factor": "1.0234"}] * is_gas
        sun = 1 if is_gas else [150, 60, 1][seed % 3]
        self.facts = {
            "product": product,
            "extras": extras,
            "factors": factors,
            "imported": chance.choices(range(100), k=count),
            "exported": chance.choices(range(sun), k=count),
            "gas": is_gas and {x - DAY: self.euros(-0.05, 0.9) for x in [*DAYS, DAYS.end]},
        }
        connection = {"commodity": commodity, "gridFees": [], "residential": False}
        add_household(
            api,
            connection=connection | ({"correctionFactors": factors} if is_gas else {}),
            product=product | {"extras": extras[:4]},
            from_=str(DAYS.start),
            invoicing="monthly",
        )
        api.post("/contracts/CT-1/extras", extras[4:], expect=201)
        for direction in ["import"] + ["export"] * (sun > 1):
            values = [each / 1000 for each in self.facts[f"{direction}ed"]]
            unit = "m3" if is_gas else "kwh"
            send_days(api, DAYS.start, DAYS.end, values, unit=unit, direction=direction)
        if is_gas:
            rows = "".join(f"\n{day},{price}" for day, price in self.facts["gas"].items())
            path = "/market-prices?commodity=gas"
            api.post(path, f"start,eur_per_m3{rows}", content_type="text/csv", expect=200)

    def day(self):
        return DAYS.start + DAY * self.chance.randrange(1, DAYS.days)

    def euros(self, least, most):
        return f"{self.chance.uniform(least, most):.5f}"

    def window(self, number):
        """The first has an edge in the hour that the clock skips and repeats."""
        times = [f"{n // 4:02}:{n % 4 * 15:02}" for n in self.chance.sample(range(96), 2)]
        if not number:
            return {"name": "night", "from": "22:00", "to": "02:30"}
        days = {
            "weekdays": self.chance.sample(range(1, 8), 4),
            "months": self.chance.sample(range(1, 13), 8),
        }
        some = {name: each for name, each in days.items() if self.chance.random() < 0.6}
        return {"name": f"rate {number}", "from": times[0], "to": times[1]} | some

    def price(self, day, windows):
        price = {"from": str(day), "perDay": self.euros(0, 0.4)}
        if not windows:
            return price | {"markup": self.euros(0, 0.1)}
        rates = {
            each["name"]: self.chance.choice(["0", "0.1", self.euros(0, 0.4)]) for each in windows
        }
        return price | {"rates": rates | {"other": self.euros(0.1, 0.4)}, "feedIn": "0.03"}

    def extra(self, kind):
        most, start = {"once": 80, "percent": 20}.get(kind, 0.1), self.day()
        extra = {"text": kind, "kind": kind, "value": self.euros(-most, most), "from": str(start)}
        if kind != "once" and self.chance.random() < 0.5:
            extra["to"] = str(start + DAY * self.chance.randint(1, 90))
        return extra | self.chance.choice([{}, {"vatRate": "0.09"}, {"vatRate": "0"}])


@pytest.mark.parametrize(("commodity", "seed"), CASES)
def test_bills_equal_the_reference_and_costs_add_up_to_them(api, clock, commodity, seed):
    clock.set("2027-04-02T12:00:00+02:00")
    confirm_taxes(api)
    home = Household(api, commodity, seed)
    taxes = api.get("/tax-rates").json()
    amounts, total = exact_bill(DAYS.start, DAYS.end, taxes=taxes, **home.facts)

    asked = {"from": str(DAYS.start), "to": str(DAYS.end)}
    preview = api.get("/contracts/CT-1/preview", asked, expect=200).json()
    assert by_line(preview["lines"]) == amounts
    assert Fraction(preview["total"]) == total

    assert bill(api, DAYS.end)["held"] == []
    issued = invoices(api)
    assert sum(Fraction(each["net"]) for each in issued) == sum(amounts.values())

    def cost(days, resolution):
        points = costs(api, days.start, days.end, resolution)["points"]
        return sum(Decimal(point["cost"]) for point in points)

    assert cost(DAYS, "month") == cost(DAYS, "day") == charged(issued)
    for day in map(Period.day, [date(2026, 10, 25), date(2027, 3, 28)]):
        assert cost(day, "quarter") == cost(day, "hour") == cost(day, "day")
