from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field

from apps.billing.collection.models import Plan
from apps.contracts.schemas.fields import Id, Name
from apps.desk.models import Note, Protection, Step
from apps.desk.path import Duty, Path
from kestrel.core.schema import Day, Schema

Text = Annotated[str, Field(min_length=1, max_length=Note.LONGEST)]
Reason = Annotated[str, Field(min_length=1, max_length=500)]
Owner = Annotated[str, Field(max_length=150, description="A member of staff's user name")]


class Signed(Schema):
    by: Name = Field(description="The person who does this")


class NoteIn(Signed):
    kind: Note.Kind = Note.Kind.NOTE
    text: Text
    owner: Owner | None = None
    answer_by: Day | None = Field(None, description="Left out, a complaint gets 14 days")


class NoteChange(Schema):
    """A key that is left out keeps its value."""

    owner: Owner | None = None
    answer_by: Day | None = None


class AnswerIn(Signed):
    answer: Text


class NoteOut(Schema):
    id: int
    customer_id: str = Field(alias="customer")
    kind: Note.Kind
    text: str
    written_by: str
    written_at: datetime
    owner: str | None
    answer_by: date | None
    answer: str
    closed_by: str
    closed_at: datetime | None

    @classmethod
    def of(cls, note: Note) -> Self:
        values = {name: getattr(note, name) for name in cls.model_fields}
        return cls(**values | {"owner": note.owner and note.owner.username})


class OfferIn(Signed):
    terms: int = Field(ge=2, le=Plan.MOST_TERMS)


class StepIn(Signed):
    kind: Literal["plan", "debt_help", "contact", "signal"]
    on: Day | None = Field(None, description="By default, today")
    evidence: Text


class ArrearsStepOut(Schema):
    id: int
    kind: Step.Kind
    on: date
    evidence: str
    recorded_by: str
    withdrawn_at: datetime | None


class ProtectionIn(Signed):
    kind: Protection.Kind
    evidence: Text
    last_day: Day | None = Field(None, description="By default, it holds until it is lifted")


class LiftingIn(Schema):
    reason: Reason


class ProtectionOut(Schema):
    id: int
    kind: Protection.Kind
    evidence: str
    last_day: date | None
    recorded_by: str
    lifted_at: datetime | None


class DecisionIn(Signed):
    on: Day = Field(description="The first day without supply")
    reason: Reason
    contracts: list[Id] = Field([], max_length=1000, description="By default, all that supply")


class DecisionOut(Schema):
    id: int
    ends_on: date = Field(alias="on")
    amount: Decimal
    evidence: str
    decided_by: str


class EvidenceOut(Schema):
    on: date | None = Field(description="Null for a letter that has not gone out")
    text: str


class StageOut(Schema):
    duty: Duty
    done_on: date | None
    allows_until: date | None
    evidence: list[EvidenceOut]


class PathOut(Schema):
    overdue: Decimal
    invoice: str | None = Field(description="The debt that has come furthest")
    steps: list[StageOut]
    protections: list[ProtectionOut]
    may_end_supply: bool
    obstacles: list[str]

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(
            overdue=path.amount,
            invoice=path.debt.reference if path.debt else None,
            steps=[StageOut.model_validate(each) for each in path.stages],
            protections=[ProtectionOut.model_validate(each) for each in path.protections],
            may_end_supply=not path.obstacles,
            obstacles=path.obstacles,
        )
