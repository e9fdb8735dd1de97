from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.contracts import operations, queries
from apps.contracts.models import Product
from apps.contracts.schemas import PriceForm, PriceList, ProductChange, ProductForm
from kestrel.core.paging import Page, Paging

from .bodies import created, listed, one_or_many, page_of

router = Router(tags=["Products"], by_alias=True)

Products = Annotated[ProductForm | list[ProductForm], one_or_many(ProductForm)]
NoticeGiven = Annotated[
    bool,
    Query(alias="noticeGiven", description="The customers know already, so nobody is mailed"),
]


@router.post("/products", response={201: ProductForm | list[ProductForm]})
def add_products(
    request: HttpRequest, body: Body[Products]
) -> Status[ProductForm | list[ProductForm]]:
    """One or an array; all or nothing."""
    operations.add_products(listed(body))
    return created(body, listed(body))


@router.get("/products", response=Page[ProductForm])
def list_products(request: HttpRequest, paging: Query[Paging]) -> Page[ProductForm]:
    return page_of(Product.objects.all(), ProductForm.of, paging)


@router.get("/products/{code}", response=ProductForm)
def get_product(request: HttpRequest, code: str) -> ProductForm:
    return ProductForm.of([queries.product(code)])[0]


@router.patch("/products/{code}", response=ProductForm)
def change_product(request: HttpRequest, code: str, body: ProductChange) -> ProductForm:
    return ProductForm.of([operations.change_product(code, body)])[0]


@router.post("/products/{code}/prices", response={201: ProductForm})
def add_price(
    request: HttpRequest,
    code: str,
    body: PriceForm,
    correction: bool = False,
    notice_given: NoticeGiven = False,
) -> Status[ProductForm]:
    """Customers are mailed, a month or more ahead. A `correction` of a mistake has no notice."""
    operations.add_price(
        code, body, correction=correction, notice_given=notice_given, today=timezone.localdate()
    )
    return Status(201, get_product(request, code))


@router.put("/products/{code}/prices", response=ProductForm)
def set_prices(
    request: HttpRequest,
    code: str,
    body: PriceList,
    correction: bool = False,
    notice_given: NoticeGiven = False,
) -> ProductForm:
    """Replaces them all, under the same rules. One to come that is left out is withdrawn."""
    operations.set_prices(
        code,
        body.prices,
        windows=body.windows,
        correction=correction,
        notice_given=notice_given,
        today=timezone.localdate(),
    )
    return get_product(request, code)
