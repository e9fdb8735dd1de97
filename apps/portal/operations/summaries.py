"""Keeping the day summaries. A day is always added up afresh, so doing it twice does no harm."""

from collections.abc import Iterable, Sequence

from django.utils import timezone

from apps.portal.models import DaySummary
from apps.portal.queries.store import EanDay, fresh_summaries, stored_days
from apps.portal.sums import COLUMNS
from kestrel.core import sql

UPSERT = f"""
    INSERT INTO portal_daysummary (ean, day, measured_until, {", ".join(COLUMNS)})
    SELECT ean, day,
        timezone(%(zone)s::text, day::timestamp) + nullif(quarters, 0) * interval '15 minutes',
        {", ".join(COLUMNS)}
    FROM unnest(
        %(eans)s::text[], %(days)s::date[], %(quarters)s::int[],
        {", ".join(f"%({column})s::bigint[]" for column in COLUMNS)}
    ) AS fresh (ean, day, quarters, {", ".join(COLUMNS)})
    ON CONFLICT (ean, day) DO UPDATE SET measured_until = excluded.measured_until,
        {", ".join(f"{column} = excluded.{column}" for column in COLUMNS)}
"""


def summarise(days: Iterable[EanDay]) -> None:
    """One read and one write for some thousands of days.

    The bus gives an EAN to one worker at a time, so an older reading never overwrites a newer one.
    """
    for fresh in fresh_summaries(sorted(set(days))):
        sql.run(
            UPSERT,
            zone=timezone.get_default_timezone_name(),
            eans=[ean for ean, _ in fresh.days],
            days=[day for _, day in fresh.days],
            quarters=fresh.measured_for.tolist(),
            **dict(zip(COLUMNS, fresh.tallies.T.tolist(), strict=True)),
        )


def rebuild_summaries(eans: Sequence[str]) -> None:
    DaySummary.objects.filter(ean__in=eans).delete()
    summarise(stored_days(eans))
