"""What metering needs to know of a connection."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import time
from decimal import Decimal
from functools import lru_cache

from apps.contracts.models import Commodity, Connection
from apps.metering.registers.off_peak import USUAL_START
from apps.metering.store.channels import Direction, channel_of
from apps.metering.store.grid import SLOTS_PER_HOUR
from apps.metering.store.packing import LARGEST_VALUE
from kestrel.core.sql import run

# A gas meter's size is its nominal flow; its greatest flow is the next size up.
GREATEST_GAS_FLOW = Decimal("1.6")
# In kWh and m³, for a connection that states no expected use.
USUAL_YEARLY_USE = {Commodity.ELECTRICITY.value: 2500, Commodity.GAS.value: 1000}


@dataclass(frozen=True, slots=True)
class Site:
    commodity: str = Commodity.ELECTRICITY
    capacity: int | None = None  # in Wh or litres a quarter of an hour
    off_peak_from: time = USUAL_START
    residential: bool = True

    @property
    def impossible_above(self) -> int:
        return min(self.capacity * 3, LARGEST_VALUE - 1) if self.capacity else LARGEST_VALUE - 1

    @property
    def suspect_above(self) -> int:
        return self.capacity * 6 // 5 if self.capacity else LARGEST_VALUE


UNKNOWN_SITE = Site()


def sites_of(eans: Collection[str]) -> dict[str, Site]:
    """Only the registered ones. Every upload asks this, so it goes round the ORM."""
    rows = run(
        f"""
        SELECT ean, commodity, capacity, off_peak_from, residential
        FROM {Connection._meta.db_table} WHERE ean = ANY(%(eans)s::text[])
        """,
        eans=list(eans),
    )
    return {row[0]: _site(*row[1:]) for row in rows}


def expected_per_year(eans: set[str]) -> dict[int, int]:
    """In Wh or litres, by channel."""
    rows = Connection.objects.filter(ean__in=eans).values_list(
        "ean", "commodity", "expected_yearly_use", "expected_yearly_export"
    )
    yearly = {}
    for ean, commodity, use, export in rows:
        imported = USUAL_YEARLY_USE[commodity] if use is None else use
        yearly[channel_of(ean, Direction.IMPORT)] = imported * 1000
        yearly[channel_of(ean, Direction.EXPORT)] = (export or 0) * 1000
    return yearly


@lru_cache(maxsize=1024)
def _site(commodity: str, capacity: str, off_peak_from: time, residential: bool) -> Site:
    per_hour = Connection(capacity=capacity).capacity_watts
    if capacity.startswith("G"):
        per_hour = int(Decimal(capacity[1:]) * GREATEST_GAS_FLOW * 1000)
    per_slot = per_hour // SLOTS_PER_HOUR if per_hour else None
    return Site(commodity, per_slot, off_peak_from, residential)
