from datetime import date
from decimal import Decimal

import pytest
from django.db import DatabaseError
from django.utils import timezone

from apps.billing.market import queries
from apps.billing.market.models import PriceDay
from apps.billing.market.operations import store_prices
from kestrel.core.periods import Period, midnight
from tests.support.database import at_once

DAY = date(2026, 5, 24)


def store(*prices, first=0):
    quarters = enumerate(prices, first)
    by_start = {midnight(DAY) + queries.QUARTER * n: Decimal(price) for n, price in quarters}
    return store_prices(by_start, source="test", now=timezone.now())


def test_replaced_prices_can_still_be_read_as_they_were(db):
    billed = store("50", "-0.01").version
    store("60")

    now, then = (queries.market_prices(Period.day(DAY), as_of=v) for v in (None, billed))

    assert (list(now.values[:2]), list(then.values[:2])) == ([600_000, -100], [500_000, -100])
    assert then.version == billed < now.version == queries.day_versions(Period.day(DAY))[DAY]
    assert now.missing.tolist() == [False] * 2 + [True] * 94


def test_the_same_prices_again_make_no_new_version(db):
    first, again = store("50"), store("50.00")

    assert (again.duplicates, again.version) == (1, first.version)


def test_a_day_of_zeros_is_flagged_until_it_is_published_again(db):
    assert "Every price of 2026-05-24 is zero" in store(*["0"] * 96).warnings[0]
    assert queries.zero_days() == [DAY]

    outcome = store(*["41.5"] * 96)

    assert (outcome.corrected, outcome.warnings, queries.zero_days()) == (96, [], [])


def test_two_deliveries_at_once_both_count(db):
    at_once(lambda: store("1"), lambda: store("2", first=1))

    assert list(queries.market_prices(Period.day(DAY)).values[:2]) == [10_000, 20_000]


def test_the_database_refuses_to_rewrite_a_price(db):
    store("50")

    with pytest.raises(DatabaseError):
        PriceDay.objects.update(prices=[0] * 96)
