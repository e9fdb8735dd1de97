"""What metering needs to know of a connection."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import time
from decimal import Decimal
from functools import lru_cache

from apps.contracts.models import Commodity, Connection
from apps.metering.registers.off_peak import USUAL_START
from apps.metering.store.grid import SLOTS_PER_HOUR
from apps.metering.store.packing import LARGEST_VALUE
from kestrel.core.sql import run

# A gas meter's size is its nominal flow; its greatest flow is the next size up.
GREATEST_GAS_FLOW = Decimal("1.6")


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


@lru_cache(maxsize=1024)
def _site(commodity: str, capacity: str, off_peak_from: time, residential: bool) -> Site:
    per_hour = Connection(capacity=capacity).capacity_watts
    if capacity.startswith("G"):
        per_hour = int(Decimal(capacity[1:]) * GREATEST_GAS_FLOW * 1000)
    per_slot = per_hour // SLOTS_PER_HOUR if per_hour else None
    return Site(commodity, per_slot, off_peak_from, residential)
