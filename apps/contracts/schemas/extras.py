from collections.abc import Collection
from decimal import Decimal
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from apps.contracts.models import EXTRA_KINDS, EXTRA_ROLES
from kestrel.core.limits import EXTRAS
from kestrel.core.periods import DAY
from kestrel.core.schema import Day, Schema

from .fields import OneLine, SignedRate, listed_in, one_of


def _share(rate: Decimal) -> Decimal:
    if not 0 <= rate < 1:
        raise ValueError("A VAT rate is a share, such as 0.21 for 21%")
    return rate.normalize()


Text = Annotated[str, Field(min_length=1, max_length=100), OneLine]
Kind = Annotated[str, one_of(EXTRA_KINDS), listed_in(EXTRA_KINDS)]
VatRate = Annotated[Decimal, Field(decimal_places=4), AfterValidator(_share)]
Role = Annotated[
    Annotated[str, one_of(EXTRA_ROLES), listed_in(EXTRA_ROLES)] | None,
    BeforeValidator(lambda role: role or None),
]


class ExtraForm(Schema):
    text: Text
    kind: Kind
    value: SignedRate = Field(description="Euros without VAT, or percent; negative for a discount")
    starts_on: Day = Field(alias="from")
    ends_on: Day | None = Field(None, alias="to")
    vat_rate: VatRate | None = Field(None, description="If left out: that of the tax row")
    role: Role = Field(None, description="In the ledger. If left out: extras, or discounts")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        rules = EXTRA_KINDS[self.kind]
        if self.ends_on and self.ends_on <= self.starts_on:
            raise ValueError(f"`to` ({self.ends_on}) must be after `from` ({self.starts_on})")
        if not self.value:
            raise ValueError(f"{self.text} has the value 0, so it would charge nothing")
        if abs(self.value) > rules.largest:
            most = rules.largest
            raise ValueError(f"The value of an extra `{self.kind}` lies from -{most} to {most}")
        return self

    @property
    def edges(self) -> Collection[Day]:
        """The days on which it begins and stops to count."""
        end = self.starts_on + DAY if EXTRA_KINDS[self.kind].is_one_day else self.ends_on
        return [self.starts_on, end] if end else [self.starts_on]

    def holds_on(self, day: Day) -> bool:
        return sum(edge <= day for edge in self.edges) == 1


class ExtraChange(Schema):
    """A key that is left out keeps its value."""

    text: Text = ""
    value: SignedRate = Decimal()
    starts_on: Day | None = Field(None, alias="from")
    ends_on: Day | None = Field(None, alias="to")
    vat_rate: VatRate | None = None
    role: Role = None


class ExtraOut(ExtraForm):
    id: int


Extras = Annotated[list[ExtraForm], Field(max_length=EXTRAS.most)]


class ExtraList(Schema):
    extras: Extras
