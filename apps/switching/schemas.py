from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AwareDatetime, Field, model_validator

from apps.contracts.models import Commodity, Connection, Contract
from apps.contracts.schemas import CustomerIn
from apps.contracts.schemas.fields import (
    Address,
    Amount,
    Capacity,
    Ean,
    GridOperator,
    Id,
    OffPeakFrom,
    OneLine,
    Reason,
    YearlyVolume,
)
from apps.switching.models import (
    Difference,
    MarketNotice,
    MarketRequest,
    Reconciliation,
    SignUp,
    Supply,
)
from kestrel.core.schema import Day, Schema

MOST_LISTED = 1000

Reference = Annotated[str, Field(max_length=64, coerce_numbers_to_str=True), OneLine]
Register = Annotated[Decimal, Field(ge=0, lt=10**9, decimal_places=3)]


class SupplyIn(Schema):
    product: Id
    ean: Ean | None = Field(None, description="If left out, the market is asked for it")
    yearly_use: YearlyVolume | None = None
    yearly_export: YearlyVolume | None = None
    invoicing: Contract.Invoicing = Contract.Invoicing.YEARLY
    instalment: Amount | None = Field(None, description="If left out, that of a quote")
    fixed_until: Day | None = None


class SignUpIn(Schema):
    customer: CustomerIn
    address: Address
    starts_on: Day = Field(alias="from")
    reason: SignUp.Reason = SignUp.Reason.SWITCH
    supplies: list[SupplyIn] = Field(min_length=1, max_length=2, description="One per commodity")
    quarter_hour_consent: bool = False


class SupplyOut(Schema):
    product: str
    ean: str | None
    contract: str | None
    rejection: str | None

    @classmethod
    def of(cls, supply: Supply) -> Self:
        asked = [each for each in supply.requests.all() if not each.reverses_id]
        last = max(asked, key=lambda each: each.pk, default=None)
        failed = last and not (supply.contract_id or last.is_awaited) and last.reason
        return cls(
            product=supply.product_id,
            ean=supply.ean or None,
            contract=supply.contract_id,
            rejection=failed or None,
        )


class SignUpOut(Schema):
    id: str
    status: SignUp.Status
    customer: str | None
    starts_on: date = Field(alias="from")
    contracts: list[str]
    supplies: list[SupplyOut]

    @classmethod
    def of(cls, signup: SignUp) -> Self:
        return cls(
            id=signup.id,
            status=SignUp.Status(signup.status),
            customer=signup.customer_id,
            starts_on=signup.starts_on,
            contracts=[each.pk for each in signup.contracts],
            supplies=[SupplyOut.of(each) for each in signup.supplies.all()],
        )


class Message(Schema):
    def told(self, part: type[Schema]) -> dict[str, Any]:
        """What it has of that part's fields, as JSON."""
        return self.model_dump(mode="json", include=set(part.model_fields), exclude_none=True)


class MeterData(Message):
    meter: Reference | None = Field(None, description="Its serial number")
    digits: Annotated[int, Field(ge=3, le=9)] | None = None
    multiplier: Annotated[Decimal, Field(gt=0, lt=10**5, decimal_places=4)] | None = None


class MasterData(MeterData):
    """What is left out stays as it is."""

    grid_operator: GridOperator | None = None
    capacity: Capacity | None = None
    address: Address | None = None
    status: Connection.Status | None = None
    residential: bool | None = None
    off_peak_from: OffPeakFrom | None = None
    expected_yearly_use: YearlyVolume | None = None
    expected_yearly_export: YearlyVolume | None = None
    profile: Reference | None = Field(None, description="Such as E1C; kept for staff to see")
    smart_meter: bool | None = Field(None, description="Whether it can be read; kept likewise")


class AgreedReading(MeterData):
    read_at: AwareDatetime | None = Field(None, description="If left out, the start of `on`")
    import_normal: Register | None = None
    import_off_peak: Register | None = None
    import_total: Register | None = Field(None, alias="import")
    export_normal: Register | None = None
    export_off_peak: Register | None = None
    export_total: Register | None = Field(None, alias="export")
    m3: Register | None = None


class LossDetails(Message):
    reason: Reason | None = None
    waive_exit_fee: bool | None = None


class ConfirmationIn(MasterData):
    dossier: Reference = ""
    on: Day | None = Field(None, description="Where the market gives another date")
    ean: Ean | None = Field(None, description="The answer to `find_ean`")
    commodity: Commodity | None = Field(None, description="If given, it must be the request's")


class RejectionIn(Schema):
    code: Annotated[str, Field(max_length=16, coerce_numbers_to_str=True), OneLine] = ""
    reason: Reason = ""


class MarketNoticeIn(MasterData, AgreedReading, LossDetails):
    kind: MarketNotice.Kind
    ean: Ean
    dossier: Reference = ""
    on: Day | None = Field(None, description="A loss and a reading need it; else today")

    @property
    def content(self) -> dict[str, Any]:
        return self.told(PARTS[self.kind])

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        kinds, fields = MarketNotice.Kind, type(self).model_fields
        told = {name for part in PARTS.values() for name in self.told(part)}
        if strays := sorted(fields[name].alias or name for name in told - self.content.keys()):
            raise ValueError(f"A notice of the kind {self.kind} has no {', '.join(strays)}")
        is_dated = self.on or self.read_at or self.kind == kinds.MASTER_DATA
        if not (is_dated or (self.kind == kinds.LOSS_WITHDRAWN and self.dossier)):
            raise ValueError(f"A notice of the kind {self.kind} needs its date, `on`")
        if self.kind == kinds.MASTER_DATA and not told:
            raise ValueError("It has no master data, such as gridOperator or capacity")
        if self.kind == kinds.READING and told <= {*MeterData.model_fields, "read_at"}:
            raise ValueError("It has no register, such as import, importNormal or m3")
        return self


PARTS: dict[str, type[Message]] = {
    MarketNotice.Kind.LOSS: LossDetails,
    MarketNotice.Kind.LOSS_WITHDRAWN: LossDetails,
    MarketNotice.Kind.MASTER_DATA: MasterData,
    MarketNotice.Kind.READING: AgreedReading,
}


class MarketRequestOut(Schema):
    id: int
    kind: MarketRequest.Kind
    status: MarketRequest.Status
    ean: str | None
    on: date
    commodity: Commodity
    name: str | None
    address: Address | None
    reverses: int | None = Field(description="A confirmed request that this one takes back")
    signup: str | None
    contract: str | None
    due_at: datetime
    agreed_on: date | None
    dossier: str | None
    code: str | None
    reason: str | None

    @classmethod
    def of(cls, request: MarketRequest) -> Self:
        plain = {name: getattr(request, name, None) or None for name in cls.model_fields}
        place = request.place
        return cls.model_validate(
            plain
            | {
                "address": place if place and place.street else None,
                "reverses": request.reverses_id,
                "signup": request.supply and request.supply.signup_id,
                "contract": request.contract_id,
            }
        )


class MarketNoticeOut(Schema):
    id: int
    kind: MarketNotice.Kind
    ean: str
    on: date
    dossier: str
    status: MarketNotice.Status
    outcome: str
    contract: str | None = Field(validation_alias="contract_id")


class DifferenceOut(Schema):
    kind: Difference.Kind
    ean: str
    contract: str
    row: int | None
    detail: str


class ReconciliationOut(Schema):
    id: int
    on: date
    matched: int
    not_billed: int = Field(description="Supplied according to the hub, without a contract")
    not_supplied: int = Field(description="Under contract, and not in the hub's list")
    other_data: int
    unreadable: int
    differences: list[DifferenceOut] = Field(description=f"The first {MOST_LISTED:,}")

    @classmethod
    def of(cls, run: Reconciliation) -> Self:
        values = {name: getattr(run, name) for name in cls.model_fields}
        first = run.differences.order_by("pk")[:MOST_LISTED]
        return cls.model_validate(values | {"differences": list(first)})
