from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from apps.billing.models.taxes import trimmed
from apps.billing.sharing.models import SharingGroup
from apps.contracts.schemas import new_code
from apps.contracts.schemas.fields import Dated, Ean, Id, Name, Rate, Timeline
from kestrel.core.schema import Day, Schema

Share = Annotated[Decimal, Field(ge=0, le=1, decimal_places=6, description="Of the pool")]


class GroupPriceForm(Dated):
    price: Rate = Field(description="Per kWh, without tax and VAT")


class MemberForm(Schema):
    ean: Ean
    share: Share
    starts_on: Day | None = Field(None, alias="from", description="By default the group's")
    ends_on: Day | None = Field(None, alias="to")
    customer: Id | None = Field(None, description="By default the first who is supplied there")


class GroupForm(Schema):
    id: Id = Field(default_factory=lambda: new_code("G"))
    name: Name
    price: Rate = Field(description="Per kWh from its first day, without tax and VAT")
    starts_on: Day = Field(alias="from")
    ends_on: Day | None = Field(None, alias="to")
    prices: Timeline[GroupPriceForm] = Field([], description="Those of later days")
    members: list[MemberForm]

    @model_validator(mode="after")
    def _has_one_first_price(self) -> Self:
        if any(x.starts_on == self.starts_on and x.price != self.price for x in self.prices):
            raise ValueError(f"`prices` has another price for {self.starts_on} than `price`")
        return self

    @classmethod
    def of(cls, group: SharingGroup) -> "GroupForm":
        prices = [GroupPriceForm.model_validate(each) for each in group.prices.all()]
        members = [
            MemberForm.model_construct(
                ean=each.connection_id,
                share=trimmed(each.share),
                starts_on=each.starts_on,
                ends_on=each.ends_on,
                customer=each.customer_id,
            )
            for each in group.members.all()
        ]
        own = {name: getattr(group, name) for name in ("id", "name", "starts_on", "ends_on")}
        return cls.model_construct(**own, price=prices[0].price, prices=prices, members=members)


class GroupChange(Schema):
    """A key that is left out keeps its value. A list replaces the whole list."""

    name: Name | None = None
    ends_on: Day | None = Field(None, alias="to")
    prices: Timeline[GroupPriceForm] | None = None
    members: list[MemberForm] | None = None


class NewShare(Schema):
    ean: Ean
    share: Share | None = Field(description="Null for a member that leaves")


class SharesForm(Dated):
    """Members that it does not name keep their shares."""

    members: Annotated[list[NewShare], Field(min_length=1)]


class Joining(Schema):
    """For a quote: the group that the home would be a member of."""

    group: Id
    share: Share
