from typing import Annotated

from django.http import HttpRequest
from ninja import Body, Query, Router, Status

from apps.contracts import operations, queries
from apps.contracts.models import Product
from apps.contracts.schemas import ProductForm
from kestrel.core.paging import Page, Paging

from .bodies import created, listed, one_or_many, page_of

router = Router(tags=["Products"], by_alias=True)

Products = Annotated[ProductForm | list[ProductForm], one_or_many(ProductForm)]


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
