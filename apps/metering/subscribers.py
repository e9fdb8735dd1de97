from collections.abc import Sequence

from django.utils import timezone

from apps.contracts.events import ConnectionChanged
from apps.metering import operations
from apps.metering.events import READINGS_AT_ONCE, ReadingReceived
from kestrel.events.bus import subscriber


@subscriber(
    "metering.anomalies", to=[ReadingReceived], batch_size=READINGS_AT_ONCE, replayable=True
)
def check_for_anomalies(events: Sequence[ReadingReceived]) -> None:
    operations.check_readings(events, now=timezone.now())


@subscriber("metering.connections", to=[ConnectionChanged], batch_size=10)
def recheck_connections(events: Sequence[ConnectionChanged]) -> None:
    operations.recheck_connections({event.ean for event in events}, now=timezone.now())
