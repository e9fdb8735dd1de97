"""The demo's desk: two households that stopped paying, an administrator, and some calls."""

from datetime import date, datetime

from django.db import transaction
from django.utils import timezone

from apps.billing.collection import operations as collection
from apps.billing.collection.queries import known_until
from apps.contracts import operations as contracts
from apps.contracts.models import Mandate
from apps.contracts.queries import mandates
from apps.contracts.schemas import AppointmentIn
from apps.desk import operations as desk
from apps.desk.models import Letter, Note, Protection
from apps.desk.schemas import DecisionIn, NoteIn, OfferIn, ProtectionIn, StepIn
from kestrel.core.periods import DAY, add_months
from kestrel.demo.households import ADMINISTERED, BEHIND, FAR_BEHIND, SILENT, STAYS
from kestrel.demo.logins import STAFF

MONTHS_BEHIND = 6
OFFICE = {
    "name": "Demo Bewindvoering",
    "address": {"street": "Postbus", "number": "100", "postcode": "1000 AA", "city": "Amsterdam"},
}


def stop_paying(*, on: date, today: date) -> None:
    if on >= add_months(today, -MONTHS_BEHIND):
        for mandate in mandates([BEHIND.customer, FAR_BEHIND.customer]).values():
            contracts.end_mandate(mandate.pk, on=on, reason="The customer withdrew it")


@transaction.atomic
def open_desk(*, now: datetime) -> None:
    """In a demo that was started before anybody stopped paying, there are no arrears."""
    today = timezone.localdate(now)
    stopped = Mandate.objects.filter(ended_on__lte=add_months(today, 1 - MONTHS_BEHIND))
    if (last := known_until()) and stopped.filter(customer=FAR_BEHIND.customer):
        _follow_up(now=(then := now - (today - last)))
        decision = DecisionIn(on=today + 30 * DAY, reason="No response to anything", by=STAFF)
        desk.end_supply(FAR_BEHIND.customer, decision, now=then)
    appointment = AppointmentIn.model_validate(OFFICE)
    contracts.appoint_administrator(ADMINISTERED.customer, appointment, now=now)
    run = desk.start_run(Letter.objects.all(), post_on=today, now=now)
    desk.mark_posted(run, on=today, now=now)
    contracts.appoint_administrator(BEHIND.customer, appointment, now=now)
    for home, kind, days_ago, text in [
        (STAYS, Note.Kind.COMPLAINT, 14, "Says that nobody explained why the move was canceled."),
        (SILENT, Note.Kind.CALL, 1, "Sees no recent usage. Told them that the meter is silent."),
    ]:
        note = NoteIn(kind=kind, text=text, owner=STAFF, by=STAFF)
        desk.add_note(home.customer, note, now=now - days_ago * DAY)


def _follow_up(*, now: datetime) -> None:
    """It has all run its time by `now`, the day of the last bank statement."""
    far, near = FAR_BEHIND.customer, BEHIND.customer
    for customer, days_ago in [(far, 65), (far, 50), (far, 35), (near, 20), (near, 5)]:
        collection.send_reminder(customer, today=timezone.localdate(now) - days_ago * DAY)
    call = StepIn(kind="contact", evidence="Rang twice and left a message.", by=STAFF)
    for customer, days_ago in [(far, 45), (near, 4)]:
        desk.send_offer(customer, OfferIn(terms=6, by=STAFF), now=now - days_ago * DAY)
        desk.record_step(customer, call, now=now - (days_ago - 2) * DAY)
    signal = StepIn(kind="signal", evidence="Handed to the municipality's portal.", by=STAFF)
    desk.record_step(far, signal, now=now - 33 * DAY)
    health = ProtectionIn(kind=Protection.Kind.HEALTH, evidence="A doctor's statement.", by=STAFF)
    desk.protect(near, health, now=now)
