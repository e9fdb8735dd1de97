"""Rating a dynamic month from the database, beside NREL's PySAM from memory.

PySAM only rates whole years, so both are counted in quarter-hours of a contract per second.
The same readings are then rated on a day-and-night product, and on one with three windows.
"""

import sys
from datetime import date
from decimal import Decimal
from functools import partial

import numpy as np
from django.conf import settings
from PySAM import Utilityrate5

from apps.billing.models import LineKind, Rating
from apps.billing.queries.measuring import measure
from apps.billing.queries.terms import terms_of
from apps.billing.rating.parts import spans_of
from apps.billing.rating.rate import rate
from apps.contracts.models import Product
from apps.contracts.operations import add_products
from apps.contracts.queries import contracts
from apps.contracts.schemas import ProductForm
from apps.metering.queries import slots_of
from apps.metering.schemas import Direction
from benchmarks import book
from benchmarks.harness import database, medians_in_turn, own_peak_mb, report, scale, seconds_of
from kestrel.core.money import rounded
from kestrel.core.periods import Period
from kestrel.core.sql import one_of

CONTRACTS = 2000
MONTH = Period(date(2025, 1, 1), date(2025, 2, 1))
YEAR_OF_QUARTERS = 365 * 96
PYSAM_YEARS = 30


BY_THE_CLOCK = {
    "dual": {"prices": [{"normal": "0.14", "offPeak": "0.12"}]},
    "windows": {
        "windows": [
            {"name": "night", "from": "22:00", "to": "06:00"},
            {"name": "noon", "from": "11:00", "to": "16:00", "weekdays": [6, 7]},
            {"name": "peak", "from": "17:00", "to": "20:00", "months": [11, 12, 1, 2]},
        ],
        "prices": [{"rates": {"night": "0.08", "noon": "0", "peak": "0.3", "other": "0.2"}}],
    },
}


def add_product(pricing: str) -> Product:
    form = {"code": pricing, "name": pricing, "commodity": "electricity", "pricing": pricing}
    form |= BY_THE_CLOCK[pricing]
    form["prices"] = [form["prices"][0] | {"from": MONTH.start, "perDay": "0.2", "feedIn": "0.05"}]
    return add_products([ProductForm(**form)])[0]


def rate_month(ids: list[str], product: Product | None = None) -> list[Rating]:
    """As a bill run does: contracts, terms, readings and prices are read, and every line priced."""
    terms = terms_of(list(contracts().filter(pk__in=one_of(ids))), product=product)
    wanted = [(ean, span) for ean in ids for span in spans_of(terms[ean], MONTH)]
    found = measure(wanted)
    return [
        rate(terms[ean], MONTH, {MONTH: found[ean, span].measured.sums}) for ean, span in wanted
    ]


def kestrel(eans: list[str], product: Product | None = None) -> float:
    size = settings.KESTREL_BILL_BATCH
    batches = [eans[first : first + size] for first in range(0, len(eans), size)]
    seconds = sum(seconds_of(lambda ids=ids: rate_month(ids, product)) for ids in batches)
    return len(eans) * len(slots_of(MONTH)) / seconds


def pysam() -> float:
    """One model with its tariff set once. Only giving it a household and running it are timed."""
    chance = np.random.default_rng(1)
    prices = chance.uniform(-0.02, 0.2, YEAR_OF_QUARTERS)
    model = Utilityrate5.new()
    model.Lifetime.assign(
        {"analysis_period": 1, "inflation_rate": 0, "system_use_lifetime_output": 0}
    )
    model.SystemOutput.degradation = [0]
    model.ElectricityRates.assign(
        {
            "ur_metering_option": 4,  # buy all, sell all
            "ur_monthly_fixed_charge": 6,
            "ur_en_ts_buy_rate": 1,
            "ur_ts_buy_rate": (prices + float(book.MARKUP)).tolist(),
            "ur_en_ts_sell_rate": 1,
            "ur_ts_sell_rate": prices.tolist(),
            "ur_ec_sched_weekday": [[1] * 24] * 12,
            "ur_ec_sched_weekend": [[1] * 24] * 12,
            "ur_ec_tou_mat": [[1, 1, 1e38, 0, 0, 0]],
        }
    )
    load, generation = chance.uniform(0, 0.8, (2, YEAR_OF_QUARTERS)).tolist()

    def rate_year() -> None:
        model.Load.load, model.SystemOutput.gen = load, generation
        model.execute()

    seconds = sum(seconds_of(rate_year) for _ in range(PYSAM_YEARS))
    return PYSAM_YEARS * YEAR_OF_QUARTERS / seconds


def verify(ean: str) -> None:
    value = int(book.watt_hours(ean, MONTH, Direction.IMPORT) @ book.cents_per_mwh(MONTH))
    [rating] = rate_month([ean])
    amounts = [line.amount for line in rating.lines if line.kind == LineKind.SUPPLY_MARKET]
    if amounts != [rounded(Decimal(value) / 10**8, 2)]:
        sys.exit(f"The market value of {ean} is wrong: {amounts}")


def main() -> None:
    with database():
        book.keep_only("billing.booking")
        eans = book.sign_up(round(CONTRACTS * scale()), since=MONTH.start)
        book.upload(eans, MONTH)
        book.tidy()
        theirs, ours = medians_in_turn(pysam, lambda: kestrel(eans), runs=9)
        verify(eans[-1])
        rounds = [partial(kestrel, eans, add_product(pricing)) for pricing in BY_THE_CLOCK]
        dual, windows = medians_in_turn(*rounds, runs=9)
    report("PySAM Utilityrate5, from memory", theirs, "intervals/s")
    report(f"Kestrel, {len(eans):,} contracts from the database", ours, "intervals/s")
    report("  against PySAM", ours / theirs, "x", at_least=3)
    report("Day and night", dual, "intervals/s")
    report("Three windows", windows, "intervals/s")
    report("  against day and night", windows / dual, "x", at_least=0.5)
    report("Peak memory", own_peak_mb(), "MB", at_most=1000)


if __name__ == "__main__":
    main()
