"""Past trouble with other systems. It is staged, since the demo calls none."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from apps.contracts.events import ContractEnded
from apps.metering.p4 import operations as p4
from apps.metering.p4.models import Trouble
from kestrel.core.periods import DAY
from kestrel.demo.households import SILENT
from kestrel.demo.logins import STAFF
from kestrel.events import operations as events
from kestrel.events.delivery import bundles, partitions
from kestrel.events.models import Bundle, Destination, ParkedSubject, StoredEvent
from kestrel.events.operations.subscriptions import add_earlier_events, subscribe

OUT_OF_REACH = """\
<P4CollectedDataBatchResultResponseEnvelope><P4Content><P4MeteringPoint>
  <EANID>{ean}</EANID><QueryDate>{day}</QueryDate><QueryReason>DAY</QueryReason>
  <P4Rejection><Rejection><RejectionText>The meter is out of reach</RejectionText></Rejection></P4Rejection>
</P4MeteringPoint></P4Content></P4CollectedDataBatchResultResponseEnvelope>
"""  # noqa: E501


def hear_from_the_hub(*, now: datetime) -> None:
    p4.plan_questions(now=now)
    answer = OUT_OF_REACH.format(ean=SILENT.electricity.ean, day=timezone.localdate(now))
    p4.take_result(answer.encode(), now=now)
    Trouble.objects.create(
        kind=Trouble.Kind.COLLECTING,
        detail="The hub reports a fault: closed for maintenance.",
        started_at=now - DAY,
        ended_at=now - DAY + timedelta(hours=2),
    )


@transaction.atomic
def add_a_paused_webhook(*, now: datetime) -> None:
    """Its receiver refused two events. Staff have skipped the first."""
    types = [ContractEnded.type_name]
    subscription = subscribe("outbound.crm", types, outside=True, paused_at=now)
    Destination.objects.create(
        name="crm", url="https://crm.invalid/", secret="whsec_ZGVtbw==", subscription=subscription
    )
    add_earlier_events(subscription)
    waiting = Bundle.objects.filter(lane__subscription=subscription)
    lanes = {number: bundle.lane_id for bundle in waiting for number in bundle.event_ids}
    for count, event in enumerate(StoredEvent.objects.filter(pk__in=lanes).order_by("pk")[:2]):
        bundles.remove(lanes[event.pk], [event.pk])
        parked = ParkedSubject.objects.create(
            lane_id=lanes[event.pk],
            subject=event.subject,
            event=event,
            attempts=10,
            failed_at=now,
            error="NotAccepted: The receiver answered 422.",
        )
        partitions.hold({event.pk: parked.pk})
        if count == 0:
            first = ParkedSubject.objects.filter(pk=parked.pk)
            events.skip(first, reason="Entered in the CRM by hand", by=STAFF, now=now)
