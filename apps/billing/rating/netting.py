"""Net metering: which export is taken off which import."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from apps.billing.rating.lines import LineKind


class Bucket(Struct):
    """One rate in one part. Volumes are in kWh or m³; netting lowers `imported`."""

    kind: LineKind
    rate: Decimal
    imported: Decimal
    exported: Decimal


def net(buckets: Sequence[Bucket], *, dearest_first: bool) -> Decimal:
    """Takes the export off the import, and returns the surplus.

    The buckets come earliest first, and normal before off-peak, which settles ties.
    """
    pool = Decimal(0)
    for bucket in buckets:
        own = min(bucket.imported, bucket.exported)
        bucket.imported -= own
        pool += bucket.exported - own
    for bucket in sorted(buckets, key=lambda each: -each.rate) if dearest_first else buckets:
        taken = min(bucket.imported, pool)
        bucket.imported -= taken
        pool -= taken
    return pool
