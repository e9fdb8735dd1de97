from uuid import UUID

from django.db.models import Prefetch, QuerySet

from apps.contracts.models import Contract, Ending, Move, MoveLeg
from apps.contracts.queries.contracts import contracts_on, running_after
from kestrel.core import notation
from kestrel.core.periods import DAY
from kestrel.core.refusals import NotFound
from kestrel.events.sagas import queries as sagas
from kestrel.events.sagas.models import Saga


class NoSuchMove(NotFound):
    pass


def moves() -> QuerySet[Move]:
    """Newest first, each with its saga and with the contracts and connections of its `legs`."""
    legs = MoveLeg.objects.select_related(
        "contract__connection", "new_connection", "new_contract__connection"
    )
    return (
        Move.objects.select_related("saga", "customer")
        .prefetch_related(Prefetch("legs", legs), "saga__actions")
        .order_by("-saga__created_at")
    )


def move(move_id: UUID | str) -> Move:
    try:
        return moves().get(pk=UUID(str(move_id)))
    except (ValueError, Move.DoesNotExist):
        raise NoSuchMove(f"There is no move {move_id}.") from None


def moves_of(customer_id: str) -> QuerySet[Move]:
    return moves().filter(customer=customer_id)


def moves_needing_attention() -> QuerySet[Move]:
    """Those whose old address had a next occupant already, or whose new one is not vacated."""
    return moves().filter(needs_attention=True)


def move_steps(move: Move) -> list[sagas.StepProgress]:
    return sagas.progress(move.saga)


def move_is_waiting(move: Move) -> bool:
    """Whether it still waits for its date, and so can be changed or canceled."""
    return move.saga.status == Saga.Status.RUNNING and not move.saga.actions.all()


def move_in_can_change(move: Move) -> bool:
    """Until the new contract is being started, also after moving out."""
    return move.saga.status == Saga.Status.RUNNING and move_steps(move)[-1].started_at is None


def occupant_in_the_way(reservation: Contract) -> Contract | None:
    """A signed contract that has some of its days, and that no move is about to end in time."""
    leaving = MoveLeg.objects.filter(under_way=True, move__move_out_on__lte=reservation.starts_on)
    there = Contract.objects.filter(connection=reservation.connection_id)
    staying = there.exclude(pk=reservation.pk).exclude(pk__in=leaving.values("contract"))
    return next((each for each in staying if each.overlaps(reservation)), None)


def move_endings(move_id: UUID) -> list[Ending]:
    """Those that its first step made, revoked or not, in order of contract."""
    endings = MoveLeg.objects.filter(move=move_id).values("ending")
    return list(Ending.objects.filter(pk__in=endings).order_by("contract"))


def move_warnings(move: Move) -> list[str]:
    """What its announcer may have overlooked."""
    if move.saga.status != Saga.Status.RUNNING:
        return []
    on = notation.day(move.move_in_on)
    warnings = []
    for new in (leg.reservation for leg in move.moving_legs):
        if not new.connection.is_connected:
            warnings.append(
                f"{new.connection} is not connected. If that holds on {on}, the move is canceled."
            )
        if occupant := occupant_in_the_way(new):
            warnings.append(
                f"{occupant} no longer leaves {new.connection} by {on}. If that holds a week "
                "later, the move is canceled."
            )
    return warnings + [f"{each} stays behind at {each.connection}." for each in left_behind(move)]


def left_behind(move: Move) -> QuerySet[Contract]:
    """The customer's other contracts at the old address, which go on."""
    legs = move.legs.all()
    old = legs[0].contract.connection
    own = [pk for leg in legs for pk in (leg.contract_id, leg.new_contract_id) if pk]
    return (
        contracts_on(move.move_out_on - DAY)
        .filter(running_after(move.move_out_on), customer=move.customer_id)
        .filter(connection__postcode=old.postcode, connection__number=old.number)
        .exclude(pk__in=own)
    )
