"""Dated prices, fees and factors, in bulk. Every list is in order of date."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Q, QuerySet

from apps.contracts.models import (
    Connection,
    CorrectionFactor,
    Extra,
    GridFee,
    Price,
    Product,
    SharedGridFee,
    Window,
)
from kestrel.core.refusals import NotFound
from kestrel.core.sql import one_of


class DatedValue(NamedTuple):
    starts_on: date
    value: Decimal


class NoSuchProduct(NotFound):
    pass


def product(code: str) -> Product:
    try:
        return Product.objects.get(pk=code)
    except Product.DoesNotExist:
        raise NoSuchProduct(f"There is no product {code}.") from None


def products_on_offer(commodity: str) -> QuerySet[Product]:
    return Product.objects.filter(commodity=commodity, on_offer=True).order_by("name")


def products_to_sign(starts_on: date) -> QuerySet[Product]:
    """Those on offer that have a price by that day."""
    priced = Price.objects.filter(starts_on__lte=starts_on).values("product")
    return Product.objects.filter(on_offer=True, pk__in=priced).order_by("name")


def prices(product_codes: Iterable[str]) -> dict[str, list[Price]]:
    found: dict[str, list[Price]] = {code: [] for code in product_codes}
    for price in Price.objects.filter(product__in=list(found)):
        found[price.product_id].append(price)
    return found


def windows(products: Iterable[Product]) -> dict[str, list[Window]]:
    """By the code of each product that has any, in their own order."""
    found: dict[str, list[Window]] = {}
    for window in Window.objects.filter(product__in=[x for x in products if x.rules.has_windows]):
        found.setdefault(window.product_id, []).append(window)
    return found


def extras(*, products: Iterable[str], contracts: Iterable[str] = ()) -> QuerySet[Extra]:
    """Those of these codes and these ids."""
    return Extra.objects.filter(Q(product__in=products) | Q(contract__in=one_of(contracts)))


def price_on(product_code: str, day: date) -> Price | None:
    return Price.objects.filter(product=product_code, starts_on__lte=day).last()


def grid_fees(connections: Collection[Connection]) -> dict[str, Sequence[DatedValue] | None]:
    """Each EAN's fees per day: its own, or else the shared ones.

    An empty list means none, on purpose. None means that they are not known, and so are those of
    the days before a list's first.
    """
    own = _by_key(
        GridFee.objects.filter(
            connection__in=one_of(each.ean for each in connections if each.own_grid_fees)
        ).values_list("connection", "starts_on", "per_day")
    )
    shared = defaultdict(list)
    operators = {each.grid_operator for each in connections if not each.own_grid_fees}
    for fee in SharedGridFee.objects.filter(grid_operator__in=operators):
        shared[fee.grid_operator, fee.capacity].append(DatedValue(fee.starts_on, fee.per_day))
    return {
        each.ean: own.get(each.ean, [])
        if each.own_grid_fees
        else shared.get((each.grid_operator, each.capacity))
        for each in connections
    }


def capacities_with_fees() -> dict[str, set[str]]:
    """By grid operator."""
    found: dict[str, set[str]] = {}
    for operator, capacity in SharedGridFee.objects.values_list("grid_operator", "capacity"):
        found.setdefault(operator, set()).add(capacity)
    return found


def grid_operators(capacity: str, day: date) -> list[str]:
    """Those that have a fee for this capacity, the cheapest on that day first."""
    fees: dict[str, Decimal] = {}
    for fee in SharedGridFee.objects.filter(capacity=capacity):
        if fee.starts_on <= day or fee.grid_operator not in fees:
            fees[fee.grid_operator] = fee.per_day
    return sorted(fees, key=fees.__getitem__)


def correction_factors(eans: Iterable[str]) -> dict[str, list[DatedValue]]:
    """For the EANs that have any. Without one, and before the first, the factor is 1."""
    rows = CorrectionFactor.objects.filter(connection__in=eans)
    return _by_key(rows.values_list("connection", "starts_on", "factor"))


def _by_key(rows: Iterable[tuple[str, date, Decimal]]) -> dict[str, list[DatedValue]]:
    found: dict[str, list[DatedValue]] = {}
    for key, starts_on, value in rows:
        found.setdefault(key, []).append(DatedValue(starts_on, value))
    return found
