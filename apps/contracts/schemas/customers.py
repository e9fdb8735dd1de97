from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from apps.contracts import queries
from apps.contracts.codes import new_code
from apps.contracts.models import Customer
from kestrel.core.schema import Day, Schema

from .fields import (
    Address,
    Bic,
    ChamberOfCommerce,
    CreditorId,
    Email,
    Iban,
    Id,
    MandateReference,
    Name,
    OneLine,
    Phone,
)

BIC = "Of a bank outside the EEA. It is looked up when left out"
VatId = Annotated[str, Field(max_length=32), OneLine]
Reference = Annotated[
    str,
    Field(max_length=Customer.REFERENCE_LENGTH, description="Their own, for new invoices"),
    OneLine,
]
DebitDay = Annotated[
    int, Field(ge=1, le=Customer.LAST_DEBIT_DAY, description="Of the month, for new invoices")
]


class AdministratorForm(Schema):
    name: Name
    address: Address
    email: Email | None = Field(None, description="Without one, the post goes on paper")
    phone: Phone | None = None
    reference: Annotated[str, Field(max_length=64), OneLine] | None = Field(
        None, description="Of their file on this customer"
    )

    @classmethod
    def of(cls, customer: Customer) -> "AdministratorForm | None":
        if not (other := customer.administrator):
            return None
        details = {name: getattr(other, name) or None for name in ("email", "phone", "reference")}
        return AdministratorForm(name=other.name, address=Address.model_validate(other), **details)


class AppointmentIn(AdministratorForm):
    iban: Iban | None = Field(None, description="The account that they pay from")
    bic: Bic | None = Field(None, description=BIC)
    mandate_signed_on: Day | None = Field(None, description="With `iban`, this makes a mandate")

    @model_validator(mode="after")
    def _mandate_has_an_account(self) -> Self:
        if self.mandate_signed_on and not self.iban:
            raise ValueError("A mandate needs an IBAN")
        return self


class CustomerIn(Schema):
    id: Id = Field(default_factory=lambda: new_code("C"))
    name: Name
    email: Email = Field(description="Empty for a customer who has none")
    kind: Customer.Kind = Customer.Kind.HOUSEHOLD
    language: Customer.Language = Customer.Language.DUTCH
    address: Address | None = None
    vat_id: VatId | None = None
    iban: Iban | None = None
    mandate_signed_on: Day | None = Field(None, description="With `iban`, this makes a mandate")
    mandate_reference: MandateReference | None = None
    mandate_last_used_on: Day | None = None
    bic: Bic | None = Field(None, description=BIC)
    mandate_original_reference: MandateReference | None = Field(
        None, description="This and the next two: as last debited elsewhere, where that differs"
    )
    mandate_original_creditor_id: CreditorId | None = None
    mandate_original_creditor_name: Name | None = None
    debit_day: DebitDay | None = None
    buyer_reference: Reference | None = None
    purchase_order: Reference | None = None
    phone: Phone | None = None
    other_phone: Phone | None = None
    chamber_of_commerce: ChamberOfCommerce | None = None
    administrator: AdministratorForm | None = None


class CustomerChange(Schema):
    """A key that is left out keeps its value."""

    name: Name = ""
    email: Email = ""
    kind: Customer.Kind = Customer.Kind.HOUSEHOLD
    language: Customer.Language = Customer.Language.DUTCH
    address: Address | None = None
    vat_id: VatId | None = None
    debit_day: DebitDay | None = None
    buyer_reference: Reference | None = None
    purchase_order: Reference | None = None
    phone: Phone | None = None
    other_phone: Phone | None = None
    chamber_of_commerce: ChamberOfCommerce | None = None


class CustomerOut(Schema):
    id: str
    name: str
    email: str
    kind: Customer.Kind
    language: Customer.Language
    address: Address | None
    vat_id: str | None
    iban: str | None
    bic: str | None = None
    debit_day: int | None = None
    buyer_reference: str | None = None
    purchase_order: str | None = None
    mandate_signed_on: date | None
    mandate_reference: str | None
    mandate_last_used_on: date | None
    quarter_hour_consent_at: datetime | None
    phone: str | None = None
    other_phone: str | None = None
    chamber_of_commerce: str | None = None
    administrator: AdministratorForm | None = None

    @classmethod
    def of(cls, customers: Sequence[Customer]) -> list[Self]:
        ids = [customer.id for customer in customers]
        mandates, consents = queries.mandates(ids), queries.consents(ids)
        return [
            cls(
                id=customer.id,
                name=customer.name,
                email=customer.email,
                kind=Customer.Kind(customer.kind),
                language=Customer.Language(customer.language),
                address=Address.model_validate(customer) if customer.street else None,
                vat_id=customer.vat_id or None,
                phone=customer.phone or None,
                other_phone=customer.other_phone or None,
                chamber_of_commerce=customer.chamber_of_commerce or None,
                administrator=AdministratorForm.of(customer),
                iban=customer.iban or None,
                bic=customer.bic or None,
                debit_day=customer.debit_day,
                buyer_reference=customer.buyer_reference or None,
                purchase_order=customer.purchase_order or None,
                mandate_signed_on=mandate.signed_on if mandate else None,
                mandate_reference=mandate.reference if mandate else None,
                mandate_last_used_on=mandate.last_used_on if mandate else None,
                quarter_hour_consent_at=consent.given_at if consent else None,
            )
            for customer in customers
            for mandate, consent in [(mandates.get(customer.id), consents.get(customer.id))]
        ]


class BankAccountIn(Schema):
    iban: Iban
    mandate_signed_on: Day | None = Field(
        None, description="For a newly signed mandate. Without it, the one in force is amended"
    )
    mandate_reference: MandateReference | None = Field(None, description="Of a new mandate")
    bic: Bic | None = Field(None, description=BIC)


class MandateChange(Schema):
    """A key that is left out keeps its value."""

    reference: MandateReference | None = None
    original_creditor_id: CreditorId | None = Field(
        None, description="This and the next: of the creditor that it was taken over from"
    )
    original_creditor_name: Name | None = None
