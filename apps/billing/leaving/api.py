"""Notice is given here, and not in `contracts`, so that the answer can say what it costs."""

from decimal import Decimal

from django.http import HttpRequest
from django.utils import timezone
from ninja import Router
from pydantic import Field

from apps.billing import queries
from apps.contracts import operations
from apps.contracts.queries import contract as find_contract
from apps.contracts.schemas import ContractOut, NoticeIn
from kestrel.core.money import cents
from kestrel.core.schema import Day, Schema

router = Router(tags=["Contracts"], by_alias=True)


class ExitFeeOut(Schema):
    exit_fee: Decimal = Field(description="An estimate, with VAT; 0.00 where there is none")


class EndedOut(ExitFeeOut, ContractOut):
    pass


@router.get("/contracts/{id}/exit-fee", response=ExitFeeOut)
def exit_fee(request: HttpRequest, id: str, on: Day) -> ExitFeeOut:
    """What notice would cost, if it were given today for this first day without supply."""
    fee = queries.estimate_exit_fee(find_contract(id), on=on, noticed_on=timezone.localdate())
    return ExitFeeOut(exit_fee=fee.total if fee else cents(0))


@router.post(
    "/contracts/{id}/end",
    response=EndedOut,
    operation_id="apps_contracts_api_contracts_end_contract",
)
def end_contract(request: HttpRequest, id: str, body: NoticeIn) -> EndedOut:
    """The final reading and the final invoice follow once that day has come."""
    ending = operations.end_contract(
        id, on=body.on, reason=body.reason, waive_exit_fee=body.waive_exit_fee, now=timezone.now()
    )
    [contract], fee = ContractOut.of([find_contract(id)]), queries.exit_fee_for(ending)
    return EndedOut(**vars(contract), exit_fee=fee.total if fee else cents(0))
