from collections.abc import Sequence

from django.db import transaction
from pydantic.alias_generators import to_camel

from apps.contracts import queries
from apps.contracts.models import CHARGE_AMOUNTS, NAMED, PRICINGS, Price, Product, Window
from apps.contracts.schemas import PriceForm, ProductChange, ProductForm, WindowForm
from kestrel.core.refusals import Refusal

from . import rows
from .extra_rows import store_extras


class InvalidProduct(Refusal):
    pass


@transaction.atomic
def add_products(forms: Sequence[ProductForm]) -> list[Product]:
    products = [Product(**rows.columns(Product, vars(form))) for form in forms]
    rows.insert_new(Product, products)
    for product, form in zip(products, forms, strict=True):
        _check_terms(product)
        add_windows(product, form.windows)
        add_prices(product, form.prices)
        store_extras(product, form.extras)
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
        if other.code == product.rolls_over_to_id and other.rules.needs_intervals:
            raise InvalidProduct(
                f"{other.rules.label} prices need the customer's own choice, "
                "so nothing rolls over to them."
            )


def add_windows(product: Product, windows: Sequence[WindowForm]) -> None:
    if product.rules.has_windows != bool(windows):
        needs = "cannot have windows" if windows else "needs at least one window"
        raise InvalidProduct(f"{product.code} has {product.pricing} pricing, so it {needs}.")
    Window.objects.bulk_create(
        Window(product=product, place=place, **vars(window)) for place, window in enumerate(windows)
    )


def add_prices(product: Product, prices: Sequence[PriceForm]) -> None:
    if not prices:
        raise InvalidProduct(f"{product.code} needs at least one price.")
    needed = product.rules.amounts_needed(product.windows.values_list("name", flat=True))
    new = [Price(product=product, **vars(price) | {"rates": _as_text(price)}) for price in prices]
    for price in new:
        _check_rates(product, price, needed)
    Price.objects.bulk_create(new)


def _as_text(price: PriceForm) -> dict[str, str] | None:
    return {name: f"{rate:f}" for name, rate in price.rates.items()} if price.rates else None


def _check_rates(product: Product, price: Price, needed: Sequence[str]) -> None:
    columns = {name for each in PRICINGS.values() for name in each.rates}
    given = {name for name in price.amounts if name in columns or name.startswith(NAMED)}
    lacking, spare = set(needed) - given, given - set(needed) - CHARGE_AMOUNTS.keys()
    if lacking or spare:
        cause = f"lacks {_as_sent(min(lacking))}" if lacking else f"has {_as_sent(min(spare))}"
        but = f" but {' or '.join(CHARGE_AMOUNTS)}" if CHARGE_AMOUNTS else ""
        raise InvalidProduct(
            f"{product.code} has {product.pricing} pricing, so its price from {price.starts_on} "
            f"needs {' and '.join(map(_as_sent, needed))}, and no other rate{but}. It {cause}."
        )


def _as_sent(amount: str) -> str:
    return amount if amount.startswith(NAMED) else to_camel(amount)
