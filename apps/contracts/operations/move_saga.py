"""Moving house, step by step. Metering and billing handle their own steps' commands."""

from datetime import datetime, timedelta
from uuid import UUID

from apps.contracts import events
from apps.contracts.models import Move
from kestrel.core.periods import midnight
from kestrel.events.sagas.definitions import Process, Step

from .move_steps import finish_move


def _moving_out(move_id: UUID) -> datetime:
    return midnight(Move.objects.get(pk=move_id).move_out_on)


def _moving_in(move_id: UUID) -> datetime:
    return midnight(Move.objects.get(pk=move_id).move_in_on)


def _awaits_market(move_id: UUID) -> bool:
    return Move.objects.get(pk=move_id).awaits_market


MOVE_HOUSE = Process(
    name="move_house",
    steps=[
        Step(
            do=events.EndOldContract,
            undo=events.ReopenOldContract,
            not_before=_moving_out,
            waits_while=_awaits_market,
            timeout=timedelta(days=7),
        ),
        Step(do=events.RecordFinalReading, timeout=timedelta(weeks=6)),
        Step(
            do=events.IssueFinalInvoice,
            undo=events.CreditFinalInvoice,
            timeout=timedelta(weeks=6),
        ),
        Step(
            do=events.StartNewContract,
            undo=events.CancelNewContract,
            not_before=_moving_in,
            waits_while=_awaits_market,
            timeout=timedelta(days=7),
        ),
    ],
    on_finish=finish_move,
)
