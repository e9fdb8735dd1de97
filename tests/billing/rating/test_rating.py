"""The pure function, on published figures and on the mistakes that are easy to make."""

from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from apps.billing.rating.charges import AboveLastBand
from apps.billing.rating.parts import NoGridFee, NoPrice, NoTaxRow, spans_of
from apps.billing.rating.pricings import NoFeedInPrice
from apps.billing.rating.rate import rate
from apps.billing.rating.sums import PRICE_SCALE, Sums, sum_intervals
from apps.billing.rating.terms import Band, Dated, Price, Tax, Terms
from tests.support.billing import days

D = Decimal
LONG_AGO = date(2020, 1, 1)
JUNE = days("2026-06-01", "2026-07-01")
BANDS = (Band(10_000, D("0.10")), Band(50_000, D("0.05")))
NETTING = Tax(starts_on=LONG_AGO, vat=D("0.21"), bands=BANDS, netting=True)
MINIMUM = replace(NETTING, netting=False, feed_in_minimum=D("0.5"))


def price(*rates, starts_on=LONG_AGO, per_day="0", **others):
    """One rate serves a single or a dynamic product, and two a dual one."""
    amounts = {"rate": rates[0], "markup": rates[0], "normal": rates[0], "off_peak": rates[-1]}
    amounts |= others | {"per_day": per_day}
    return Price(starts_on, tuple((name, D(value)) for name, value in amounts.items()))


def terms(*prices, pricing="single", taxes=(NETTING,), **others):
    others = {"grid_fees": (), "residential": False} | others
    return Terms(pricing=pricing, prices=prices, taxes=taxes, **others)


def kwh(*volumes):
    """Import, export, and how much of each is off-peak."""
    return Sums(*(int(D(str(each)) * 1000) for each in volumes))


def rated(terms, period, *sums):
    """The sums go to the period's first spans; the others have no usage."""
    spans = [span.period for span in spans_of(terms, period)]
    return rate(terms, period, dict.fromkeys(spans, Sums()) | dict(zip(spans, sums, strict=False)))


def lines(rating, *kinds):
    return [(str(x.quantity), str(x.amount)) for x in rating.lines if x.kind in kinds]


def at_market(terms, prices, imported, exported):
    [span] = spans_of(terms, JUNE)
    scaled = np.array([int(D(each) * PRICE_SCALE) for each in prices])
    volumes = np.array([imported]) * 1000, np.array([exported]) * 1000
    return rated(terms, JUNE, *sum_intervals(*volumes, prices=scaled, floor=span.floor))


def test_feed_in_costs_are_charged_on_netted_export_too():
    product = terms(price("0.25376", feed_in_cost="0.115"))

    rating = rated(product, days("2026-01-01", "2027-01-01"), kwh(2000, 500))

    assert lines(rating, "supply", "feed_in_cost") == [("1500.000", "380.64"), ("500.000", "57.50")]


def test_intervals_are_summed_before_anything_is_rounded():
    [sums] = sum_intervals(np.full((1, 96), 10), np.zeros((1, 96), int))

    assert lines(rated(terms(price("0.25")), JUNE, sums), "supply") == [("0.960", "0.24")]


def test_a_month_with_a_short_day_has_all_its_days():
    rating = rated(terms(price("0", per_day="1.00")), days("2026-03-01", "2026-04-01"))

    assert lines(rating, "standing_charge") == [("31.000", "31.00")]


def test_the_day_of_a_price_change_is_charged_once():
    product = terms(price("0", per_day="1"), price("0", per_day="2", starts_on=date(2026, 6, 16)))

    assert lines(rated(product, JUNE), "standing_charge") == [
        ("15.000", "15.00"),
        ("15.000", "30.00"),
    ]


def test_a_negative_price_has_negative_vat():
    untaxed = replace(NETTING, bands=(Band(10_000, D(0)),))

    rating = at_market(terms(price("0"), pricing="dynamic", taxes=(untaxed,)), ["-0.10"], [10], [0])

    assert (rating.net, rating.total) == (D("-1.00"), D("-1.21"))


def test_halves_round_away_from_zero():
    product = terms(price("0.005", feed_in="0.005"), taxes=(replace(NETTING, netting=False),))

    rating = rated(product, JUNE, kwh(1, 1))

    assert lines(rating, "supply", "feed_in") == [("1.000", "0.01"), ("1.000", "-0.01")]


def test_spare_export_comes_off_the_dearest_rate_first():
    product = terms(
        price("0.30", "0.20"), price("0.25", "0.40", starts_on=date(2026, 6, 16)), pricing="dual"
    )

    rating = rated(product, JUNE, kwh(110, 160, 10, 160), kwh(200, 0, 100, 0))

    assert [(x.kind, x.starts_on.day, x.quantity) for x in rating.lines if "supply" in x.kind] == [
        ("supply_normal", 1, 50),
        ("supply_normal", 16, 100),
    ]


def test_only_the_days_before_the_end_of_netting_are_netted():
    taxes = (NETTING, replace(MINIMUM, starts_on=date(2027, 1, 1)))
    product = terms(price("0.30", feed_in="0.05"), taxes=taxes)

    rating = rated(product, days("2026-12-01", "2027-02-01"), kwh(100, 150), kwh(100, 150))

    assert lines(rating, "supply") == [("100.000", "30.00")]
    assert lines(rating, "feed_in") == [("50.000", "-2.50"), ("150.000", "-22.50")]


@pytest.mark.parametrize(("household", "vat"), [(True, "0.00"), (False, "-2.10")])
def test_only_a_business_gets_vat_on_its_feed_in(household, vat):
    product = terms(price("0.30", feed_in="0.10"), household=household)

    assert rated(product, JUNE, kwh(0, 100)).vat == D(vat)


def test_a_dynamic_product_nets_only_the_tax():
    rating = at_market(terms(price("0.02"), pricing="dynamic"), ["0.30", "0.10"], [10, 0], [0, 40])

    assert lines(rating, "supply_market", "markup", "feed_in_netted", "feed_in", "energy_tax") == [
        ("10.000", "3.00"),
        ("10.000", "0.20"),
        ("10.000", "-1.00"),
        ("30.000", "-3.00"),
    ]


def test_the_minimum_holds_per_interval_and_a_month_never_earns_less_than_nothing():
    product = terms(price("0.02"), pricing="dynamic", taxes=(MINIMUM,))

    mixed = at_market(product, ["0.10", "-0.06"], [0, 0], [100, 100])
    negative = at_market(product, ["-0.06"], [0], [100])

    assert lines(mixed, "feed_in") == [("200.000", "-8.00")]
    assert lines(negative, "feed_in") == [("100.000", "0.00")]


def test_parts_share_each_band_of_the_whole_period():
    product = terms(price("0"), price("0", starts_on=date(2026, 2, 1)))

    rating = rated(product, days("2026-01-01", "2027-01-01"), kwh(15_000), kwh(5_000))

    assert [x.quantity for x in rating.lines if x.kind == "energy_tax"] == [7500, 7500, 2500, 2500]


def test_a_gas_factor_applies_from_its_day_without_cutting_the_bill():
    factors = (Dated(date(2026, 6, 16), D("1.05")),)
    product = terms(price("1"), gas=True, gas_factors=factors, residential=True)

    rating = rated(product, JUNE, kwh(100), kwh(100))

    assert lines(rating, "supply", "tax_reduction") == [("205.000", "205.00")]


@pytest.mark.parametrize(
    ("product", "sums", "refusal"),
    [
        (terms(price("1", starts_on=date(2026, 6, 2))), kwh(1), NoPrice),
        (terms(price("1"), taxes=()), kwh(1), NoTaxRow),
        (terms(price("1"), grid_fees=None), kwh(1), NoGridFee),
        (terms(price("1")), kwh(1, 2), NoFeedInPrice),
        (terms(price("1")), kwh(4200), AboveLastBand),
    ],
)
def test_what_is_missing_is_never_guessed(product, sums, refusal):
    with pytest.raises(refusal):
        rated(product, JUNE, sums)


def test_huge_volumes_do_not_overflow():
    volumes, prices = np.full((1, 2976), 2**31 - 1, np.int32), np.full(2976, 4 * PRICE_SCALE)

    [sums] = sum_intervals(volumes, volumes, prices=prices)

    assert sums.import_value == 2976 * (2**31 - 1) * 4 * PRICE_SCALE


@given(st.lists(st.tuples(*[st.integers(0, 500_000)] * 4), min_size=2, max_size=2))
def test_netting_neither_makes_nor_loses_energy(parts):
    later = price("0.25", "0.40", starts_on=date(2026, 6, 16), feed_in="0.1")
    product = terms(price("0.30", "0.20"), later, pricing="dual")
    sums = [Sums(a + c, b + d, c, d) for a, b, c, d in parts]

    rating = rated(product, JUNE, *sums)

    supplied = sum(x.quantity for x in rating.lines if "supply" in x.kind)
    paid = sum(x.quantity for x in rating.lines if x.kind == "feed_in")
    assert (supplied - paid) * 1000 == sum(each.imported - each.exported for each in sums)
    assert not (supplied and paid)
