"""The versions at which each month's readings last changed, as far as billing has booked them."""

from collections.abc import Sequence

from kestrel.core.sql import run

BOOKING = "billing.booking"

# Import and export, by 12 x the year + the month.
Months = dict[int, tuple[int, int]]


def booked_versions(eans: Sequence[str]) -> dict[int, Months]:
    rows = run(
        """
        SELECT ean, array_agg((12 * date_part('year', month) + date_part('month', month))::int),
               array_agg(import_version), array_agg(export_version)
        FROM billing_booking WHERE ean = ANY(%(eans)s::bigint[]) GROUP BY ean
        """,
        eans=list(map(int, eans)),
    )
    return {
        ean: dict(zip(months, zip(imports, exports, strict=True), strict=True))
        for ean, months, imports, exports in rows
    }
