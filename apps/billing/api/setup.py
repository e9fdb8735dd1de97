from typing import Annotated

from django.http import HttpRequest
from ninja import Body, Router
from pydantic import Field

from apps.billing import operations, queries
from apps.billing.schemas import SupplierForm, TaxRowForm
from apps.contracts.schemas.fields import Timeline
from kestrel.core.refusals import NotFound

router = Router(tags=["Supplier and taxes"], by_alias=True)

TaxTable = Annotated[Timeline[TaxRowForm], Field(min_length=1)]


@router.get("/supplier", response=SupplierForm)
def get_supplier(request: HttpRequest) -> SupplierForm:
    if (supplier := queries.supplier()) is None:
        raise NotFound("The supplier's details have not been entered; PUT them here.")
    return SupplierForm.of(supplier)


@router.put("/supplier", response=SupplierForm)
def put_supplier(request: HttpRequest, body: Body[SupplierForm]) -> SupplierForm:
    """What invoices and bank files say about you. Issued invoices keep what they said."""
    return SupplierForm.of(operations.set_supplier(body))


@router.get("/tax-rates", response=list[TaxRowForm])
def get_tax_rates(request: HttpRequest) -> list[TaxRowForm]:
    """The whole table, in the form in which PUT takes it."""
    return [TaxRowForm.model_validate(row) for row in queries.tax_rows()]


@router.put("/tax-rates", response=list[TaxRowForm])
def put_tax_rates(request: HttpRequest, body: Body[TaxTable]) -> list[TaxRowForm]:
    """Replaces the table. The next bill run corrects what was billed on other figures."""
    operations.replace_tax_rows(body)
    return body
