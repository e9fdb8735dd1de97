"""The API's forms, which the operations take too."""

from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from apps.billing.models import BillRun, Group, Invoice, Kind, Supplier
from apps.billing.models.taxes import trimmed
from apps.billing.rating.kinds import LINE_TYPES
from apps.billing.sharing.schemas import Joining
from apps.contracts.models import Customer
from apps.contracts.schemas.fields import (
    Address,
    Bic,
    Capacity,
    CreditorId,
    Dated,
    Email,
    GridOperator,
    Iban,
    Id,
    Name,
    OneLine,
    Rate,
    Reason,
    YearlyVolume,
)
from kestrel.core.schema import Day, Schema


def _fields(form: type[Schema], row: object, **given: object) -> dict[str, object]:
    """The form's fields: those given, and the others from the row's attributes."""
    return {name: getattr(row, name) for name in form.model_fields if name not in given} | given


Registration = Annotated[
    str, Field(min_length=1, max_length=32, coerce_numbers_to_str=True), OneLine
]
Share = Annotated[Decimal, Field(ge=0, le=1, decimal_places=4), AfterValidator(trimmed)]


class SupplierForm(Schema):
    name: Name
    email: Annotated[Email, Field(min_length=1)]
    phone: Annotated[str, Field(max_length=40), OneLine] = ""
    website: Annotated[str, Field(max_length=200), OneLine] = ""
    address: Address
    vat_id: Registration
    chamber_of_commerce: Registration
    iban: Iban
    bic: Bic = ""
    creditor_id: CreditorId = ""

    @classmethod
    def of(cls, supplier: Supplier) -> "SupplierForm":
        return cls.model_validate(_fields(cls, supplier, address=Address.model_validate(supplier)))


class BandForm(Schema):
    up_to: int = Field(gt=0, le=10**12, description="In kWh or m³ a year")
    rate: Rate


def _rising(bands: list[BandForm]) -> list[BandForm]:
    if any(lower.up_to >= upper.up_to for lower, upper in pairwise(bands)):
        raise ValueError("Each band must end above the one before it")
    return bands


Bands = Annotated[list[BandForm], Field(min_length=1, max_length=20), AfterValidator(_rising)]


class TaxRowForm(Dated):
    vat: Share
    netting: bool
    feed_in_minimum: Share | None = None
    reduction_per_year: Decimal = Field(ge=0, lt=10**8, decimal_places=2)
    provisional: bool = False
    electricity: Bands
    gas: Bands


class Days(Schema):
    starts_on: date = Field(alias="from")
    ends_on: date = Field(alias="to")


class LineOut(Days):
    kind: str = Field(json_schema_extra=lambda schema: schema.update(enum=list(LINE_TYPES)))
    group: Group
    band: int = Field(description="Of the energy tax, from 1; otherwise 0")
    window: str | None = Field(None, description="Of a `supply_window` line")
    text: str | None = Field(None, description="Of an `extra`")
    quantity: Decimal
    price: Decimal | None = Field(description="Per unit; null where it differs per interval")
    amount: Decimal
    vat_rate: Decimal


class Amounts(Schema):
    lines: list[LineOut]
    net: Decimal
    vat: Decimal
    total: Decimal


class PreviewOut(Amounts):
    warnings: list[str]


class QuoteIn(Schema):
    product: Id
    starts_on: Day | None = Field(None, alias="from", description="By default today")
    yearly_use: YearlyVolume | None = Field(
        None, description="Taken from the grid, in kWh or m³. By default a typical home's"
    )
    yearly_export: YearlyVolume | None = Field(None, description="Fed into the grid, in kWh")
    grid_operator: GridOperator | None = None
    capacity: Capacity | None = Field(None, description="By default 3x25A, or G4 for gas")
    kind: Customer.Kind = Customer.Kind.HOUSEHOLD
    sharing: Joining | None = None


class AssumptionOut(Schema):
    code: str
    detail: str


class QuoteOut(Amounts, Days):
    instalment: Decimal = Field(description="A twelfth of the total, rounded up to a euro")
    fixed_until: date | None
    caveats: list[AssumptionOut] = Field(description="What is not known, and was assumed")


class VatOut(Schema):
    rate: Decimal
    base: Decimal
    amount: Decimal


class InvoiceOut(Amounts, Days):
    """`total` is what is left to pay: deducted instalments are among the lines."""

    number: str
    kind: Kind
    contract: str
    customer: str
    issued_on: date
    due_on: date
    vat_lines: list[VatOut]
    instalments_deducted: Decimal = Field(description="With VAT")
    next_instalment: Decimal | None
    credits: str | None = Field(description="The invoice that this credit note cancels")
    credited_by: str | None

    @classmethod
    def of(cls, invoice: Invoice) -> "InvoiceOut":
        deducted = invoice.statement.deducted
        fields = _fields(
            cls,
            invoice,
            contract=invoice.contract_id,
            customer=invoice.customer_id,
            instalments_deducted=deducted.total if deducted else Decimal("0.00"),
            next_instalment=invoice.statement.next_instalment,
            credits=invoice.credits.number if invoice.credits else None,
            credited_by=invoice.credit_note.number if invoice.is_credited else None,
        )
        return cls.model_validate(fields)


class CreditNoteIn(Schema):
    reason: Annotated[Reason, Field(min_length=1)]


class BillRunIn(Schema):
    until: Day
    dry_run: bool = False


class HeldOut(Schema):
    contract: str
    code: str
    reason: str


class AmountOut(Schema):
    contract: str
    invoices: int
    total: Decimal


class BillRunSummary(Schema):
    id: int
    status: Literal["running", "done"]
    until: date
    dry_run: bool
    started_at: datetime
    contracts: int
    checked: int
    issued: int = Field(description="In a dry run: how many would be")
    total: Decimal
    held_count: int
    notes: list[str]

    @classmethod
    def of(cls, run: BillRun) -> Self:
        # The progress is read first, so that a run that is done has all its holds.
        progress = run.progress
        fields = _fields(
            cls,
            run,
            status="done" if progress.is_done else "running",
            contracts=progress.contracts,
            checked=progress.checked,
            issued=progress.issued,
            total=progress.total,
            held_count=progress.held,
        )
        if cls is BillRunOut:
            fields["amounts"] = run.largest_amounts(10_000) if progress.is_done else []
        return cls.model_validate(fields)


class BillRunOut(BillRunSummary):
    held: list[HeldOut] = Field(description="The first 10,000; GET /holds pages through all")
    amounts: list[AmountOut] = Field(
        [], description="Of a dry run that is done: the 10,000 largest"
    )
