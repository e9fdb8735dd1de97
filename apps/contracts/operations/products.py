from collections.abc import Sequence

from django.db import transaction
from pydantic.alias_generators import to_camel

from apps.contracts import queries
from apps.contracts.models import PRICINGS, Price, Product
from apps.contracts.schemas import PriceForm, ProductChange, ProductForm
from kestrel.core.refusals import Refusal

from . import rows


class InvalidProduct(Refusal):
    pass


@transaction.atomic
def add_products(forms: Sequence[ProductForm]) -> list[Product]:
    products = [Product(**rows.columns(Product, vars(form))) for form in forms]
    rows.insert_new(Product, products)
    for product, form in zip(products, forms, strict=True):
        _check_terms(product)
        add_prices(product, form.prices)
    return products


@transaction.atomic
def change_product(code: str, change: ProductChange) -> Product:
    product = lock_product(code)
    rows.update(product, rows.given(change))
    _check_terms(product)
    return product


def lock_product(code: str) -> Product:
    return rows.referred_to(Product, [queries.product(code).code], lock=True)[code]


def _check_terms(product: Product) -> None:
    if product.commodity not in product.rules.commodities:
        fit = [name for name, each in PRICINGS.items() if product.commodity in each.commodities]
        raise InvalidProduct(
            f"{product.commodity.capitalize()} has {' or '.join(fit)} pricing,"
            f" so {product.code} cannot be {product.pricing}."
        )
    codes = [code for code in (product.rolls_over_to_id, product.comparable_id) if code]
    for other in rows.referred_to(Product, codes).values():
        if other == product or other.commodity != product.commodity:
            raise InvalidProduct(
                f"{product.code} can only name another {product.commodity} product, "
                f"which {other.code} is not."
            )
        if other.code == product.rolls_over_to_id and other.is_dynamic:
            raise InvalidProduct(
                "Dynamic prices need the customer's own choice, so nothing rolls over to them."
            )


def add_prices(product: Product, prices: Sequence[PriceForm]) -> None:
    if not prices:
        raise InvalidProduct(f"{product.code} needs at least one price.")
    needed, every = product.rules.rates, {name for each in PRICINGS.values() for name in each.rates}
    for price in prices:
        if {name for name in every if vars(price)[name] is not None} != set(needed):
            raise InvalidProduct(
                f"{product.code} has {product.pricing} pricing, so its price from "
                f"{price.starts_on} needs {' and '.join(map(to_camel, needed))}, and no other rate."
            )
    Price.objects.bulk_create(Price(product=product, **vars(price)) for price in prices)
