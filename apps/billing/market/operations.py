"""Storing market prices. The latest delivery wins, and what it replaces is kept."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

from django.db import connection, transaction
from django.utils import timezone

from apps.billing.market.models import PriceDay, PriceVersion
from apps.billing.market.queries import QUARTER, SCALE, latest_version, price_days
from kestrel.core.money import rounded
from kestrel.core.periods import Period


@dataclass
class PriceOutcome:
    """Counts quarter hours."""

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


@transaction.atomic
def store_prices(prices: Mapping[datetime, Decimal], *, source: str, now: datetime) -> PriceOutcome:
    """Takes euros per MWh by the start of their quarter hour."""
    by_day: dict[date, dict[datetime, int]] = defaultdict(dict)
    for start, price in prices.items():
        by_day[timezone.localdate(start)][start] = int(rounded(price * SCALE / 1000, 0))

    with connection.cursor() as cursor:
        # One writer at a time, so that no version can appear below one that has been read.
        cursor.execute(f"LOCK TABLE {PriceVersion._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
    stored = {row.day: row.prices for row in price_days().filter(day__in=by_day)}
    outcome, changed = PriceOutcome(), []
    for day, new in sorted(by_day.items()):
        row = PriceDay(day=day, prices=_merged(day, stored.get(day), new, outcome))
        if row.prices != stored.get(day):
            changed.append(row)
        if row.all_zero:
            outcome.warnings.append(f"Every price of {day} is zero. Check it with the exchange.")
        if row.missing:
            outcome.warnings.append(f"{day} still lacks {row.missing} quarter hours.")
    if changed:
        version = PriceVersion.objects.create(source=source, received_at=now)
        for row in changed:
            row.version = version
        PriceDay.objects.bulk_create(changed)
    outcome.version = latest_version()
    return outcome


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
