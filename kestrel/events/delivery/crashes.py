"""Finding the event that kills or hangs its worker, when no exception is left to tell."""

from django.db import transaction

from kestrel.events import tallies
from kestrel.events.delivery import parking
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
        if number == claim.suspect and claim.crashes >= TOO_MANY_CRASHES:
            _bury(claim, work)
        elif number <= up_to:
            if number != claim.suspect:
                lane.update(careful_up_to=up_to, suspect=number, crashes=1)
            return True
        lane.update(careful_up_to=0, suspect=0, crashes=1)
        return False


def _end_of_crashed_batch(claim: Claim) -> int:
    envelopes = next_work(claim, size=claim.subscriber.batch_size).envelopes
    return envelopes[-1].number if envelopes else 0


def _bury(claim: Claim, work: Work) -> None:
    failure = Failure(work.envelopes[0], WorkerDied("The worker died or hung on this event."))
    parking.park(claim, failure, is_retry=work.parked is not None, now=claim.at, for_good=True)
    tallies.add([("handler_errors", [claim.subscriber.name], 1)])
