"""Storing market prices. The latest delivery wins, and what it replaces is kept."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from apps.billing.market.a44 import read_a44
from apps.billing.market.entsoe import download_prices
from apps.billing.market.gas_table import read_gas_table
from apps.billing.market.models import GasDay, PriceDay, PriceVersion
from apps.billing.market.price_table import read_price_table
from apps.billing.market.queries import (
    QUARTER,
    SCALE,
    complete_days,
    gas_days,
    latest_version,
    price_days,
)
from apps.contracts.models import Commodity
from kestrel.core.money import rounded
from kestrel.core.periods import DAY, Period
from kestrel.core.uploads import Upload
from kestrel.core.xml import is_xml, parse_xml

FETCH_DAYS_BACK = 31


@dataclass
class PriceOutcome:
    """Counts quarter hours, or gas days."""

    accepted: int = 0
    duplicates: int = 0
    corrected: int = 0
    version: int = 0
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{self.accepted:,} new prices, {self.corrected:,} corrected, "
            f"{self.duplicates:,} unchanged."
        )


def import_prices(
    upload: Upload, *, now: datetime, commodity: str = Commodity.ELECTRICITY
) -> PriceOutcome:
    """Takes a CSV file or a workbook, and for electricity also an A44 document."""
    if commodity == Commodity.GAS:
        return store_gas_prices(read_gas_table(upload), source=upload.name or "Upload", now=now)
    if is_xml(upload):
        prices = read_a44(parse_xml(upload), zone=settings.KESTREL_PRICE_ZONE)
    else:
        prices = read_price_table(upload)
    return store_prices(prices, source=upload.name or "Upload", now=now)


def fetch_prices(period: Period, *, now: datetime) -> PriceOutcome:
    """Replaces the period's prices by those that ENTSO-E has now."""
    prices = {k: v for month in period.months() for k, v in download_prices(month).items()}
    # The platform also sends the whole of any day that a request merely touches.
    prices = {at: price for at, price in prices.items() if timezone.localdate(at) in period}
    return store_prices(prices, source="ENTSO-E", now=now)


def fetch_missing_prices(*, now: datetime) -> PriceOutcome:
    """Leaves complete days alone, so that it never undoes a correction by staff."""
    today = timezone.localdate(now)
    recent = Period(today - FETCH_DAYS_BACK * DAY, today + 2 * DAY)
    wanted = set(recent) - complete_days(recent)
    prices = download_prices(Period(min(wanted), max(wanted) + DAY)) if wanted else {}
    prices = {at: price for at, price in prices.items() if timezone.localdate(at) in wanted}
    return store_prices(prices, source="ENTSO-E", now=now)


@transaction.atomic
def store_prices(prices: Mapping[datetime, Decimal], *, source: str, now: datetime) -> PriceOutcome:
    """Takes euros per MWh by the start of their quarter hour."""
    by_day: dict[date, dict[datetime, int]] = defaultdict(dict)
    for start, price in prices.items():
        by_day[timezone.localdate(start)][start] = int(rounded(price * SCALE / 1000, 0))

    _take_turn()
    stored = {row.day: row.prices for row in price_days().filter(day__in=by_day)}
    outcome, changed = PriceOutcome(), []
    for day, new in sorted(by_day.items()):
        row = PriceDay(day=day, prices=_merged(day, stored.get(day), new, outcome))
        if row.prices != stored.get(day):
            changed.append(row)
        if row.all_zero:
            outcome.warnings.append(f"Every price of {day} is zero. Check it with the exchange.")
        elif len(set(row.prices)) == 1 < len(set(stored.get(day, ())) - {None}):
            outcome.warnings.append(f"One price replaces all those of {day}. Is it that of gas?")
        if row.missing:
            outcome.warnings.append(f"{day} still lacks {row.missing} quarter hours.")
    if changed:
        version = PriceVersion.objects.create(source=source, received_at=now)
        for row in changed:
            row.version = version
        PriceDay.objects.bulk_create(changed)
    outcome.version = latest_version()
    return outcome


@transaction.atomic
def store_gas_prices(prices: Mapping[date, Decimal], *, source: str, now: datetime) -> PriceOutcome:
    """Takes euros per m³ by gas day."""
    new = {day: int(rounded(price * SCALE, 0)) for day, price in sorted(prices.items())}
    _take_turn()
    stored = dict(gas_days().filter(day__in=new).values_list("day", "price"))
    if changed := [day for day, price in new.items() if stored.get(day) != price]:
        version = PriceVersion.objects.create(source=source, received_at=now)
        GasDay.objects.bulk_create(GasDay(day=x, version=version, price=new[x]) for x in changed)
    accepted = len(new) - len(stored)
    return PriceOutcome(
        accepted=accepted,
        duplicates=len(new) - len(changed),
        corrected=len(changed) - accepted,
        version=latest_version(),
        warnings=[f"The gas price of {x} is zero. Check it." for x in new if not new[x]],
    )


def _take_turn() -> None:
    """One writer at a time, so that no version can appear below one that has been read."""
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {PriceVersion._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")


def _merged(
    day: date, old: list[int | None] | None, new: Mapping[datetime, int], outcome: PriceOutcome
) -> list[int | None]:
    starts_at, ends_at = Period.day(day).starts_at, Period.day(day).ends_at
    prices: list[int | None] = list(old) if old else [None] * ((ends_at - starts_at) // QUARTER)
    for start, price in new.items():
        slot = (start - starts_at) // QUARTER
        outcome.accepted += prices[slot] is None
        outcome.duplicates += prices[slot] == price
        outcome.corrected += prices[slot] not in (None, price)
        prices[slot] = price
    return prices
