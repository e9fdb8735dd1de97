from collections.abc import Sequence
from datetime import date
from typing import Self
from uuid import UUID

from pydantic import Field, model_validator

from apps.contracts import queries
from apps.contracts.codes import new_code
from apps.contracts.models import Contract, Ending
from kestrel.core.schema import Day, Schema

from .extras import Extras
from .fields import Amount, Ean, Id, Reason


class ContractIn(Schema):
    id: Id = Field(default_factory=lambda: new_code("CT"))
    customer: Id
    ean: Ean
    product: Id
    starts_on: Day = Field(alias="from")
    ends_on: Day | None = Field(None, alias="to")
    invoicing: Contract.Invoicing = Contract.Invoicing.YEARLY
    invoicing_from: Day | None = Field(None, description="Before it, it is invoiced the other way")
    instalment: Amount | None = Field(None, description="Per month, with VAT")
    fixed_until: Day | None = Field(None, description="The end of its fixed term, not of supply")
    signed_on: Day | None = Field(None, description="If left out: today, or an earlier `from`")
    extras: Extras = []

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.ends_on and self.ends_on <= self.starts_on:
            raise ValueError(f"`to` ({self.ends_on}) must be after `from` ({self.starts_on})")
        return self


class ContractChange(Schema):
    """A key that is left out keeps its value."""

    instalment: Amount | None = None
    fixed_until: Day | None = None
    invoicing: Contract.Invoicing | None = None
    invoicing_from: Day | None = Field(None, description="If left out: the first of this month")

    @model_validator(mode="after")
    def _says_how(self) -> Self:
        if self.invoicing_from and not self.invoicing:
            raise ValueError("`invoicingFrom` needs `invoicing`")
        return self


class NoticeIn(Schema):
    on: Day = Field(description="The first day without supply")
    reason: Reason = ""
    waive_exit_fee: bool = False


class ReopeningIn(Schema):
    on: Day | None = Field(None, description="Has no effect: supply goes on without a gap")
    reason: Reason = ""


class VoidingIn(Schema):
    reason: Reason = ""


class NextProductIn(Schema):
    product: Id
    starts_on: Day = Field(alias="from")
    fixed_until: Day | None = None


class EndingOut(Schema):
    id: UUID
    ends_on: date = Field(alias="on")
    cause: Ending.Cause
    reason: str


class ContractOut(Schema):
    id: str
    customer_id: str = Field(alias="customer")
    connection_id: str = Field(alias="ean")
    product_id: str = Field(alias="product")
    starts_on: date = Field(alias="from")
    ends_on: date | None = Field(alias="to")
    invoicing: Contract.Invoicing
    invoicing_from: date | None = None
    instalment: Amount | None
    fixed_until: date | None
    signed_on: date
    status: Contract.Status
    follows_id: str | None = Field(alias="follows")
    ending: EndingOut | None

    @classmethod
    def of(cls, contracts: Sequence[Contract]) -> list[Self]:
        endings = queries.standing_endings([each.id for each in contracts if each.ends_on])
        return [
            cls.model_validate(
                {name: getattr(contract, name) for name in cls.model_fields.keys() - {"ending"}}
                | {"ending": endings.get(contract.id)}
            )
            for contract in contracts
        ]
