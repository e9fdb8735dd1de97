"""Market prices on the quarter-hour grid, as they are now or as they were at a version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from numpy.typing import NDArray

from apps.billing.market.models import GasDay, PriceDay, PriceVersion
from kestrel.core.periods import DAY, Period, midnight

QUARTER = timedelta(minutes=15)

# A stored price divided by this is in euros per kWh, which keeps four decimals of a euro per MWh.
# That of gas is in euros per m³.
SCALE = 10**7

GAS_DAY_STARTS = time(6)


@dataclass(frozen=True)
class MarketPrices:
    """One entry per quarter hour of the period. A missing price reads as 0, so check the mask."""

    period: Period
    values: NDArray[np.int64]
    missing: NDArray[np.bool_]
    # The newest version that touched these days, or 0. Pass it as `as_of` to get them again.
    version: int

    def known(self) -> list[tuple[datetime, Decimal]]:
        """The start and the euros per MWh of each quarter hour that has a price."""
        starts_at = self.period.starts_at
        return [
            (starts_at + QUARTER * int(slot), eur_per_mwh(self.values[slot]))
            for slot in np.flatnonzero(~self.missing)
        ]


def market_prices(period: Period, *, as_of: int | None = None, gas: bool = False) -> MarketPrices:
    values = np.zeros((period.ends_at - period.starts_at) // QUARTER, np.int64)
    missing = np.ones(len(values), np.bool_)
    version = 0
    for starts_at, prices, own in (_of_gas if gas else _of_electricity)(period, as_of):
        first = (starts_at - period.starts_at) // QUARTER
        day = slice(first, first + len(prices))
        values[day] = [price or 0 for price in prices]
        missing[day] = [price is None for price in prices]
        version = max(version, own)
    return MarketPrices(period, values, missing, version)


# The start of some quarter hours, their prices, and the version of those.
Stretch = tuple[datetime, Sequence[int | None], int]


def _of_electricity(period: Period, as_of: int | None) -> Iterator[Stretch]:
    for row in price_days(as_of=as_of).filter(day__gte=period.start, day__lt=period.end):
        yield midnight(row.day), row.prices, row.version_id


def _of_gas(period: Period, as_of: int | None) -> Iterator[Stretch]:
    """The period's first hours are those of the gas day before it."""
    for row in gas_days(as_of=as_of).filter(day__gte=period.start - DAY, day__lt=period.end):
        start = max(gas_day_start(row.day), period.starts_at)
        end = min(gas_day_start(row.day + DAY), period.ends_at)
        yield start, [row.price] * ((end - start) // QUARTER), row.version_id


def gas_day_start(day: date) -> datetime:
    return datetime.combine(day, GAS_DAY_STARTS, timezone.get_default_timezone()).astimezone(UTC)


def gas_day_of(instant: datetime) -> date:
    local = timezone.localtime(instant)
    return local.date() - DAY * (local.time() < GAS_DAY_STARTS)


def gas_days(*, as_of: int | None = None) -> QuerySet[GasDay]:
    """Each day's newest row."""
    rows = GasDay.objects.all() if as_of is None else GasDay.objects.filter(version__lte=as_of)
    return rows.filter(~Exists(rows.filter(day=OuterRef("day"), version__gt=OuterRef("version"))))


def gas_prices(period: Period) -> dict[date, Decimal]:
    """In euros per m³, of the gas days that start in the period and have one."""
    rows = gas_days().filter(day__gte=period.start, day__lt=period.end).order_by("day")
    return {row.day: eur_per_m3(row.price) for row in rows}


def price_days(*, as_of: int | None = None) -> QuerySet[PriceDay]:
    """Each day's newest row."""
    rows = PriceDay.objects.all() if as_of is None else PriceDay.objects.filter(version__lte=as_of)
    return rows.filter(~Exists(rows.filter(day=OuterRef("day"), version__gt=OuterRef("version"))))


def latest_version() -> int:
    return PriceVersion.objects.aggregate(latest=Max("pk"))["latest"] or 0


def day_versions(period: Period) -> dict[date, int]:
    """The version at which each day that has prices last changed."""
    rows = PriceDay.objects.filter(day__gte=period.start, day__lt=period.end)
    return dict(rows.values_list("day").annotate(newest=Max("version")))


def complete_days(period: Period) -> set[date]:
    """The days that lack no price, and are not all zeros."""
    rows = price_days().filter(day__gte=period.start, day__lt=period.end)
    return {row.day for row in rows if not row.missing and not row.all_zero}


def zero_days() -> list[date]:
    """Days whose every price is zero. They are billed, but someone should look at them."""
    rows = price_days().filter(prices__contained_by=[0]).order_by("day")
    return list(rows.values_list("day", flat=True))


def eur_per_mwh(price: int) -> Decimal:
    """With two decimals, or more where the price has them."""
    return _with_cents(Decimal(int(price) * 1000) / SCALE)


def eur_per_m3(price: int) -> Decimal:
    return _with_cents(Decimal(price) / SCALE)


def _with_cents(exact: Decimal) -> Decimal:
    return exact.quantize(Decimal("0.01")) if exact == round(exact, 2) else exact
