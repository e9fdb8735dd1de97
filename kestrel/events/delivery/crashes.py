"""Finding the event that kills or hangs its worker, when no exception is left to tell.

A crash takes down every lane that the process was busy with, so it proves nothing about any one.
A lane that keeps crashing goes over to batches of one. An event that keeps crashing then gets the
process to itself, and only if it crashes that too is it a dead letter.
"""

from django.db import transaction
from django.utils import timezone

from kestrel.events import tallies
from kestrel.events.delivery import lanes, parking, solitude
from kestrel.events.delivery.attempts import Failure
from kestrel.events.delivery.batches import Work, next_work
from kestrel.events.delivery.lanes import Claim
from kestrel.events.models import Lane

# This many crashes in a row lead to batches of one, and as many on one event to a dead letter.
TOO_MANY_CRASHES = 3


class WorkerDied(Exception):
    pass


def needs_care(claim: Claim) -> bool:
    """Whether to handle one event alone. If so, this commits which one, for the next claim."""
    if claim.crashes < TOO_MANY_CRASHES and not claim.careful_up_to:
        return False
    lane = Lane.objects.filter(pk=claim.lane_id)
    with transaction.atomic():
        claim.lock()
        up_to = claim.careful_up_to or _end_of_crashed_batch(claim)
        work = next_work(claim, size=1, parked_first=True)
        if not work.envelopes:
            return True
        number = work.envelopes[0].number
        if number == claim.suspect and claim.blamed:
            _bury(claim, work)
        elif number <= up_to:
            if number != claim.suspect:
                lane.update(careful_up_to=up_to, suspect=number, crashes=1, blamed=False)
            elif claim.crashes + 1 >= TOO_MANY_CRASHES:
                solitude.be_alone()
                lease = lanes.lease_of(claim.subscriber)
                lane.update(blamed=True, leased_until=timezone.now() + lease)
            return True
        lane.update(careful_up_to=0, suspect=0, crashes=1, blamed=False)
        return False


def _end_of_crashed_batch(claim: Claim) -> int:
    envelopes = next_work(claim, size=claim.subscriber.batch_size).envelopes
    return envelopes[-1].number if envelopes else 0


def _bury(claim: Claim, work: Work) -> None:
    failure = Failure(work.envelopes[0], WorkerDied("The worker died or hung on this event."))
    parking.park(claim, failure, is_retry=work.parked is not None, now=claim.at, for_good=True)
    tallies.add([("handler_errors", [claim.subscriber.name], 1)])
