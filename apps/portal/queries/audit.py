from collections.abc import Iterator, Sequence

from apps.metering import queries as metering
from apps.portal.models import DaySummary
from apps.portal.queries.freshness import SUBSCRIBER
from apps.portal.queries.store import EanDay, fresh_summaries, stored_days
from apps.portal.sums import COLUMNS
from kestrel.core.periods import midnight
from kestrel.events import queries as events

EANS_AT_A_TIME = 100


def audit() -> Iterator[str]:
    """The summaries against the reading store. An EAN with readings on their way is left out."""
    everyone = metering.metered_eans()
    for first in range(0, len(everyone), EANS_AT_A_TIME):
        eans = everyone[first : first + EANS_AT_A_TIME]
        before = metering.extents(eans)
        in_flux = set(events.waiting_subjects(SUBSCRIBER, eans))
        kept, right = _kept(eans), _right(eans)
        in_flux |= {ean for (ean, _), _ in before.items() ^ metering.extents(eans).items()}
        for ean, day in sorted(kept.keys() | right.keys()):
            if ean not in in_flux and kept.get((ean, day)) != right.get((ean, day)):
                yield f"The portal's summary of {ean} on {day} differs from the stored readings."


def _kept(eans: Sequence[str]) -> dict[EanDay, list[int]]:
    rows = DaySummary.objects.filter(ean__in=eans, day__gte=metering.readings_kept_from())
    return {
        (ean, day): [(until - midnight(day)) // metering.QUARTER if until else 0, *totals]
        for ean, day, until, *totals in rows.values_list("ean", "day", "measured_until", *COLUMNS)
        if until or any(totals)
    }


def _right(eans: Sequence[str]) -> dict[EanDay, list[int]]:
    return {
        day: [quarters, *totals]
        for fresh in fresh_summaries(stored_days(eans))
        for day, quarters, totals in zip(
            fresh.days, fresh.measured_for.tolist(), fresh.tallies.tolist(), strict=True
        )
        if quarters or any(totals)
    }
