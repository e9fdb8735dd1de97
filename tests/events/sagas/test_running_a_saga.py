"""The runner on its own, with a trip that books a room, tells a friend and buys a ticket."""

from datetime import timedelta
from uuid import UUID

import pytest
from django.db import transaction
from django.utils import timezone

from kestrel.core.refusals import Conflict
from kestrel.events.bus import Command, handles
from kestrel.events.messages import EVENT_CLASSES
from kestrel.events.sagas import operations, queries
from kestrel.events.sagas.definitions import PROCESSES, NotYet, Process, Step
from kestrel.events.sagas.events import SagaStalled
from kestrel.events.sagas.runner import COMPENSATION_ATTEMPTS, name_of
from tests.support.bus import drain, published

TIMEOUT = timedelta(days=1)
NAMES = ["BookRoom", "CancelRoom", "TellFriend", "BuyTicket", "RefundTicket"]


class _TripCommand(Command):
    saga_id: UUID

    @property
    def subject(self):
        return str(self.saga_id)


class Trip:
    def __init__(self, clock, subscribe):
        self.clock, self.handled, self.refusals, self.outcomes = clock, [], {}, []
        self.commands = [type(Command)(name, (_TripCommand,), {}) for name in NAMES]
        for command in self.commands:
            subscribe(command, self.handle, using=handles)
        book, cancel, tell, buy, refund = self.commands
        self.process = Process(
            name="trip",
            steps=[
                Step(do=book, undo=cancel, timeout=TIMEOUT),
                Step(do=tell, timeout=TIMEOUT),
                Step(do=buy, undo=refund, timeout=TIMEOUT),
            ],
            on_finish=lambda saga, now: self.outcomes.append(saga.status),
        )
        with transaction.atomic():
            self.saga = operations.create(self.process, now=timezone.now())

    def handle(self, command):
        if refusal := self.refusals.get(name_of(type(command))):
            raise refusal
        self.handled.append(name_of(type(command)))

    def run(self, *, after=timedelta(), silent=None):
        """Lets time pass, and delivers to every handler but the silent one. Returns the status."""
        self.clock.advance(after)
        operations.wake_all_due(now=timezone.now())
        drain("sagas.replies", *(c.type_name for c in self.commands if name_of(c) != silent))
        self.saga.refresh_from_db()
        return self.saga.status

    @property
    def steps(self):
        return [step.status for step in queries.progress(self.saga)]


@pytest.fixture
def trip(clock, subscribe):
    trip = Trip(clock, subscribe)
    yield trip
    del PROCESSES["trip"]
    for command in trip.commands:
        del EVENT_CLASSES[command.type_name]


def test_the_steps_run_in_order_and_once(trip):
    assert trip.run() == trip.run(after=2 * TIMEOUT) == "completed"
    assert trip.handled == ["book_room", "tell_friend", "buy_ticket"]
    assert trip.outcomes == ["completed"]


def test_a_refusal_has_the_earlier_steps_compensated(trip):
    trip.refusals["buy_ticket"] = Conflict("Sold out.")

    assert (trip.run(), trip.saga.reason) == ("canceled", "Sold out.")
    assert trip.handled == ["book_room", "tell_friend", "cancel_room"]
    assert trip.steps == ["compensated", "completed", "failed"]


def test_a_step_that_is_not_ready_is_asked_again(trip):
    trip.refusals["buy_ticket"] = NotYet("The box office is closed.")
    assert trip.run() == "running"
    assert queries.progress(trip.saga)[2].detail == "The box office is closed."

    trip.refusals.clear()

    assert trip.run(after=timedelta(minutes=1)) == "completed"


def test_a_step_that_is_never_ready_times_out_with_its_cause(trip):
    trip.refusals["buy_ticket"] = NotYet("The box office is closed.")
    trip.run()

    assert trip.run(after=TIMEOUT) == "canceled"
    assert trip.saga.reason == "The step 'Buy ticket' timed out. The box office is closed."


def test_a_silent_step_is_compensated_with_the_others_in_reverse_order(trip):
    trip.run(silent="buy_ticket")

    assert trip.run(after=TIMEOUT / 2, silent="buy_ticket") == "running"
    assert trip.run(after=TIMEOUT / 2, silent="buy_ticket") == "canceled"
    assert trip.handled[2:] == ["refund_ticket", "cancel_room"]


def test_a_late_reply_is_compensated_too(trip):
    trip.run(silent="buy_ticket")
    trip.run(after=TIMEOUT, silent="buy_ticket")

    assert trip.run() == "canceled"
    assert trip.handled[4:] == ["buy_ticket", "refund_ticket", "cancel_room"]


def test_a_late_refusal_leaves_nothing_to_compensate(trip):
    trip.run(silent="buy_ticket")
    trip.run(after=TIMEOUT, silent="buy_ticket")
    trip.refusals["buy_ticket"] = Conflict("Sold out.")

    assert (trip.run(), trip.outcomes) == ("canceled", ["canceled"])


@pytest.mark.parametrize("silent", [None, "cancel_room"], ids=["refusing", "silent"])
def test_a_compensation_that_keeps_failing_waits_for_staff(trip, staff, silent):
    trip.refusals = {"buy_ticket": Conflict("Sold out."), "cancel_room": Conflict("No answer.")}
    for _ in range(COMPENSATION_ATTEMPTS - 1):
        assert trip.run(after=timedelta(hours=1), silent=silent) == "compensating"
    for _ in range(3):
        trip.run(after=timedelta(hours=1), silent=silent)

    assert list(queries.stuck()) == [trip.saga]
    assert [event.command for event in published(SagaStalled)] == ["cancel_room"]
    page = f"/admin/sagas/saga/{trip.saga.id}"
    assert f"{COMPENSATION_ATTEMPTS} attempts" in staff.get(f"{page}/change/").text

    trip.refusals.clear()
    staff.post(f"{page}/do/retry/", {"_confirmed": "1"})

    assert (trip.run(), trip.outcomes) == ("canceled", ["canceled"])
    assert trip.handled[-1] == "cancel_room"
