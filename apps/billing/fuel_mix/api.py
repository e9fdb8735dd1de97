from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.billing.fuel_mix import operations
from apps.billing.fuel_mix.models import FuelMix
from apps.billing.fuel_mix.schemas import FuelMixForm
from apps.contracts.api.bodies import created, listed, one_or_many
from kestrel.core.paging import Page, Paging

router = Router(tags=["Fuel mix"], by_alias=True)

Mixes = Annotated[FuelMixForm | list[FuelMixForm], one_or_many(FuelMixForm)]


@router.post("/fuel-mixes", response={201: FuelMixForm | list[FuelMixForm]})
def set_mixes(request: HttpRequest, body: Body[Mixes]) -> Status[FuelMixForm | list[FuelMixForm]]:
    """One or an array; all or nothing. Each replaces the one of its year and product."""
    mixes = operations.set_mixes(listed(body), today=timezone.localdate())
    return created(body, [FuelMixForm.of(each) for each in mixes])


@router.get("/fuel-mixes", response=Page[FuelMixForm])
def list_mixes(request: HttpRequest, paging: Query[Paging]) -> Page[FuelMixForm]:
    return paging.page(FuelMix.objects.all(), FuelMixForm.of)


@router.delete("/fuel-mixes/{year}", response={204: None})
def remove_mix(request: HttpRequest, year: int, product: str | None = None) -> Status[None]:
    """Without a product, the supplier's own."""
    operations.remove_mix(year, product)
    return Status(204, None)
