from collections.abc import Sequence

from django.utils import timezone
from kestrel.events.bus import subscriber

from apps.metering import operations
from apps.metering.events import ReadingReceived


@subscriber("metering.anomalies", to=[ReadingReceived], replayable=True)
def check_for_anomalies(events: Sequence[ReadingReceived]) -> None:
    operations.check_readings(events, now=timezone.now())
