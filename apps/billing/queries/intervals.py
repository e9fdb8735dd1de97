"""Whether a connection's meter says when energy was used, as windows need."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from apps.contracts.models import Contract
from apps.metering import queries as metering
from apps.metering.queries import Direction, Quality
from kestrel.core.periods import DAY, Period
from kestrel.core.refusals import Conflict

LATEST = 7 * DAY


class NoIntervalData(Conflict):
    pass


def refuse_without_intervals(contracts: Sequence[Contract], **signal: object) -> None:
    """By its latest readings. A connection without any is given the benefit of the doubt."""
    wanted = {each.connection_id: each for each in contracts if each.product.rules.has_windows}
    eans: dict[Period, list[str]] = defaultdict(list)
    for (ean, direction), extent in (metering.extents(list(wanted)) if wanted else {}).items():
        if direction == Direction.IMPORT and extent.measured_until:
            last_day = timezone.localdate(extent.measured_until - metering.QUARTER)
            eans[Period(last_day - LATEST, last_day + DAY)].append(ean)
    for period, group in eans.items():
        usage = metering.read_usage(group, period)
        for ean, best in zip(usage.eans, usage.imports.qualities.max(axis=1), strict=True):
            if best == Quality.COARSE:
                raise NoIntervalData(
                    f"{wanted[ean].product_id} has rates by the time of day, and the latest "
                    f"readings of {ean} are coarser than an hour. Have its meter read per "
                    "quarter-hour first, or choose another product."
                )
