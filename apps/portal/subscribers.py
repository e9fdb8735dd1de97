from collections.abc import Sequence

from django.utils import timezone

from apps.metering import queries as metering
from apps.metering.events import READINGS_AT_ONCE, ReadingReceived
from apps.portal import operations
from apps.portal.queries.freshness import SUBSCRIBER
from apps.switching.events import SignUpConfirmed
from kestrel.events.bus import Rebuild, subscriber


@subscriber(
    SUBSCRIBER,
    to=[ReadingReceived],
    batch_size=READINGS_AT_ONCE,
    replayable=True,
    rebuild=Rebuild(subjects=metering.metered_eans, apply=operations.rebuild_summaries),
)
def keep_summaries(events: Sequence[ReadingReceived]) -> None:
    operations.follow_readings(events)


@subscriber("portal.welcome", to=[SignUpConfirmed], batch_size=20)
def welcome(events: Sequence[SignUpConfirmed]) -> None:
    """Mails the contract, and a link to choose a password."""
    for event in events:
        operations.welcome(event.signup_id, event.contract_ids, now=timezone.now())
