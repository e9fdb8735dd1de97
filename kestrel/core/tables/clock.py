"""Local times without an offset, across both changes of the clock."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, pairwise
from zoneinfo import ZoneInfo

from django.utils import timezone

from kestrel.core.tables.cells import Ambiguous, BadRow


class SkippedHour(BadRow):
    pass


class RepeatedHour(Ambiguous):
    pass


def instants(
    moments: Sequence[datetime], zone: ZoneInfo | None = None, *, once_is_summer: bool = False
) -> tuple[list[datetime | BadRow], list[int]]:
    """One series' moments, in the file's order, as instants in UTC, or why one has none.

    A time in the repeated hour must come twice, and the order of the rows says which is summer
    time. Where they are in no order, the first is taken for it, and their positions are returned.
    """
    zone = zone or timezone.get_default_timezone()
    found: list[datetime | BadRow] = []
    repeated = defaultdict(list)
    for position, moment in enumerate(moments):
        if moment.tzinfo:
            found.append(moment.astimezone(UTC))
            continue
        early, late = _both_readings(moment, zone)
        if early == late:
            found.append(early)
        elif early > late:
            found.append(SkippedHour(f"{moment} does not exist: the clock skipped that hour."))
        else:
            repeated[moment].append(position)
            why = f"{moment} occurred twice, as the clock went back. Add +02:00 or +01:00 to it."
            found.append(RepeatedHour(why))
    if not repeated:
        return found, []

    directions = {a < b for a, b in pairwise(_certain(found)) if a != b}
    pairs = {moment: pair for moment, pair in repeated.items() if len(pair) == 2}
    for moment, pair in pairs.items():
        first, second = reversed(pair) if directions == {False} else pair
        found[first], found[second] = _both_readings(moment, zone)
    for moment, (position, *others) in repeated.items():
        if once_is_summer and not others:
            found[position] = _both_readings(moment, zone)[0]
    guessed = chain.from_iterable(pairs.values()) if len(directions) > 1 else []
    return found, sorted(guessed)


def _certain(found: list[datetime | BadRow]) -> list[datetime]:
    return [each for each in found if isinstance(each, datetime)]


@lru_cache(maxsize=2**16)
def _both_readings(moment: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
    early, late = (moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return early, late
