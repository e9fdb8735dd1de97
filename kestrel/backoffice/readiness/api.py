from itertools import islice
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja import Router
from pydantic import Field

from kestrel.backoffice.readiness import checks
from kestrel.core.paging import Page
from kestrel.core.schema import Schema

router = Router(tags=["Going live"], by_alias=True)

BATCHES_A_PAGE = 4


class ObstacleOut(Schema):
    code: str
    subject: str
    detail: str
    link: str = Field(description="The page of the admin where it is mended, if there is one")


@router.get("/readiness", response=Page[ObstacleOut])
def readiness(request: HttpRequest, after: str = "") -> Page[ObstacleOut]:
    """All that would make a bill wrong, late or undeliverable, as it is now.

    A page checks some thousands of customers. It may be empty, so go on until `next` is null.
    """
    found = [] if after else list(checks.of_the_installation())
    batches, last = checks.customer_batches(after), None
    for batch in islice(batches, BATCHES_A_PAGE):
        found += checks.of_customers(batch, today=timezone.localdate())
        last = batch[-1].pk
    items = [ObstacleOut.model_validate(each) for each in found]
    return Page[Any](items=items, next=last if next(batches, None) else None)
