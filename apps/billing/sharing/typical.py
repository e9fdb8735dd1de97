"""What members will share in a year, judged by days spread over their last twelve months."""

from collections.abc import Callable, Sequence
from datetime import date

import numpy as np
from django.utils import timezone

from apps.billing.sharing.division import WHOLE, Integers, divide
from apps.billing.sharing.models import Member
from apps.metering import queries as metering
from kestrel.core.periods import DAY, Period

# Thirteen days apart in a whole year, which also goes round the weekdays.
SAMPLED_DAYS = 28
FIELDS = ["typical_import", "typical_export", "typical_taken", "typical_given"]

Profile = Callable[[Period], tuple[Integers, Integers]]


def work_out(members: Sequence[Member], *, today: date, profile: Profile | None = None) -> None:
    """Sets their `FIELDS`, as if they had always shared. `profile` replaces the first's meter."""
    eans = [each.connection_id for each in members]
    if not (days := _sample(eans[bool(profile) :], today)):
        return
    read = metering.read_days([(ean, day) for ean in eans[bool(profile) :] for day in days])
    imported, exported = (
        side.values.reshape(-1, len(days) * side.values.shape[1]) for side in read
    )
    if profile:
        period = Period(days[-1] - 364 * DAY, days[-1] + DAY)
        offsets, at = (
            metering.day_offsets(period),
            np.array([(x - period.start).days for x in days]),
        )
        slots = offsets[at, None] + np.arange(imported.shape[1] // len(days))
        is_own_day = slots < offsets[at + 1, None]
        own = [(x.take(slots, mode="clip") * is_own_day).ravel() for x in profile(period)]
        imported, exported = np.vstack([own[0], imported]), np.vstack([own[1], exported])
    places, shares = np.arange(len(eans)), np.array([[int(x.share * WHOLE)] for x in members])
    shared = divide(places, shares, imported, exported).of(places, shares, imported, exported)
    for name, volumes in zip(FIELDS, (imported, exported, *shared), strict=True):
        for member, total in zip(
            members, volumes.sum(axis=1, dtype=np.int64).tolist(), strict=True
        ):
            setattr(member, name, total * 365 // len(days))


def _sample(eans: Sequence[str], today: date) -> list[date]:
    if not (extents := metering.extents(eans).values()):
        return []
    end = min(today, timezone.localdate(max(each.ends_at for each in extents)))
    start = max(end - 364 * DAY, min(each.period.start for each in extents))
    count = (end - start).days
    return sorted(
        {start + DAY * (count * n // SAMPLED_DAYS) for n in range(SAMPLED_DAYS) if count > 0}
    )
