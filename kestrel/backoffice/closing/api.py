from datetime import date
from typing import Any

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from kestrel.backoffice.closing.points import open_points
from kestrel.core.paging import Page
from kestrel.core.periods import Period
from kestrel.core.schema import MonthText, Schema

router = Router(tags=["Ledger"], by_alias=True)


class OpenPointOut(Schema):
    code: str
    label: str
    count: int
    advice: str
    link: str = Field(description="The page of the admin where it is mended")


class MonthQuery(Schema):
    month: MonthText


@router.get("/ledger/open-points", response=Page[OpenPointOut])
def list_open_points(request: HttpRequest, query: Query[MonthQuery]) -> Page[OpenPointOut]:
    """What is still open in this month and those before it. None of it forbids closing them."""
    found = open_points(Period.month_of(date.fromisoformat(f"{query.month}-01")))
    return Page[Any](items=list(map(OpenPointOut.model_validate, found)), next=None)
