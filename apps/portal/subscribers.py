from collections.abc import Sequence

from apps.metering import queries as metering
from apps.metering.events import ReadingReceived
from apps.portal import operations
from apps.portal.queries.freshness import SUBSCRIBER
from kestrel.events.bus import Rebuild, subscriber


@subscriber(
    SUBSCRIBER,
    to=[ReadingReceived],
    replayable=True,
    rebuild=Rebuild(subjects=metering.metered_eans, apply=operations.rebuild_summaries),
)
def keep_summaries(events: Sequence[ReadingReceived]) -> None:
    operations.follow_readings(events)
