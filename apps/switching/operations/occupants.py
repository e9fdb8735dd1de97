"""Someone moves in where we still supply another, who has given no notice."""

from contextlib import suppress
from datetime import date, datetime

from apps.contracts import operations as contracts
from apps.contracts.models import Contract, Ending
from apps.switching import mails
from kestrel.core.refusals import Refusal

DISPLACED = "Someone else moved in"


def displace(occupant: Contract, *, on: date, now: datetime) -> str:
    """They owe no fee for that. Returns what staff have to know."""
    contracts.end_as_the_market_says(
        occupant.pk, on=on, reason=DISPLACED, waive_exit_fee=True, now=now
    )
    mails.displaced(occupant, on=on)
    return f"This ended contract {occupant}, whose customer had given no notice."


def restore(called_off: Contract, *, now: datetime) -> None:
    """Whoever had to make way for a move-in that does not happen keeps their supply."""
    displaced = Ending.objects.filter(
        contract__connection=called_off.connection_id,
        ends_on=called_off.starts_on,
        reason=DISPLACED,
        revoked_at=None,
    )
    if ending := displaced.first():
        with suppress(Refusal):  # Such as when the next person has signed for it meanwhile.
            contracts.reopen_contract(ending.contract_id, reason="The move-in is off", now=now)
            mails.stays(ending)
