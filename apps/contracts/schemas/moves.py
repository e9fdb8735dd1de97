from collections.abc import Sequence
from datetime import date, datetime
from typing import Self
from uuid import UUID

from pydantic import Field

from apps.contracts import queries
from apps.contracts.models import Contract, Move
from kestrel.core.schema import Day, Schema
from kestrel.events.sagas.models import Saga
from kestrel.events.sagas.queries import StepStatus

from .fields import Ean, Id, Reason


class LegIn(Schema):
    contract: Id
    new_ean: Ean


class MoveIn(LegIn):
    move_out_on: Day = Field(description="The first day without supply at the old address")
    move_in_on: Day = Field(description="The first day of supply at the new address")
    also: list[LegIn] = Field(default_factory=list, max_length=20)
    ends: list[Id] = Field(
        default_factory=list,
        max_length=20,
        description="Contracts that end on moving out, such as gas when the new home has none",
    )

    @property
    def contracts(self) -> list[str]:
        return [*(leg.contract for leg in self.legs), *self.ends]

    @property
    def legs(self) -> list[LegIn]:
        return [self, *self.also]


class MoveChange(Schema):
    """A key that is left out keeps its value."""

    new_ean: Ean | None = None
    move_out_on: Day | None = None
    move_in_on: Day | None = None
    also: list[LegIn] | None = Field(None, max_length=20)
    ends: list[Id] | None = Field(None, max_length=20)


class MoveCancellation(Schema):
    reason: Reason = ""


class LegOut(Schema):
    contract: str
    new_ean: str
    new_contract: str | None = Field(description="Once it is signed")


class StepOut(Schema):
    name: str
    status: StepStatus
    detail: str
    started_at: datetime | None
    finished_at: datetime | None


class MoveOut(LegOut):
    id: UUID
    status: Saga.Status
    reason: str | None
    customer: str
    move_out_on: date
    move_in_on: date
    also: list[LegOut]
    ends: list[str] = []
    steps: list[StepOut]
    warnings: list[str]

    @classmethod
    def of(cls, moves: Sequence[Move]) -> list[Self]:
        return [
            cls(
                **vars(first),
                also=others,
                ends=[leg.contract_id for leg in move.ending_legs],
                id=move.pk,
                status=Saga.Status(move.saga.status),
                reason=move.saga.reason or None,
                customer=move.customer_id,
                move_out_on=move.move_out_on,
                move_in_on=move.move_in_on,
                steps=[StepOut.model_validate(step) for step in queries.move_steps(move)],
                warnings=queries.move_warnings(move),
            )
            for move in moves
            for first, *others in [_legs(move)]
        ]


def _legs(move: Move) -> list[LegOut]:
    return [
        LegOut(
            contract=leg.contract_id,
            new_ean=leg.reservation.connection_id,
            new_contract=leg.new_contract_id
            if leg.reservation.status == Contract.Status.SIGNED
            else None,
        )
        for leg in move.moving_legs
    ]
