"""Gathering what a contract is rated on."""

from collections.abc import Collection, Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache

from apps.billing.models import TaxRow
from apps.billing.models.taxes import trimmed
from apps.billing.rating.terms import Dated, Price, Terms
from apps.contracts import models, queries


def terms_of(
    contracts: Collection[models.Contract], *, product: models.Product | None = None
) -> dict[str, Terms]:
    """By contract id, in a fixed number of queries. `product` stands in for their own."""
    rows = list(TaxRow.objects.all())
    taxes = {gas: tuple(row.tax(gas=gas) for row in rows) for gas in (False, True)}
    codes = {product.code} if product else {each.product_id for each in contracts}
    prices = {code: tuple(map(_price, found)) for code, found in queries.prices(codes).items()}
    connections = [each.connection for each in contracts]
    fees = queries.grid_fees(connections)
    gas_eans = {each.ean for each in connections if each.commodity == models.Commodity.GAS}
    factors = queries.correction_factors(gas_eans)

    found = {}
    for contract, connection in zip(contracts, connections, strict=True):
        chosen, gas = product or contract.product, connection.ean in gas_eans
        own_fees = fees[connection.ean]
        terms = Terms(
            pricing=chosen.pricing,  # type: ignore[arg-type]
            prices=prices[chosen.code],
            taxes=taxes[gas],
            grid_fees=None if own_fees is None else _dated(own_fees),
            gas=gas,
            gas_factors=_dated(factors.get(connection.ean, ())),
            off_peak_from=connection.off_peak_from,
            residential=connection.residential,
            household=contract.customer.is_household,
        )
        found[contract.pk] = _shared(terms)
    return found


@lru_cache(maxsize=1024)
def _shared(terms: Terms) -> Terms:
    """One object for equal terms, so that the caches of rating find them at a glance."""
    return terms


def _dated(values: Iterable[tuple[date, Decimal]]) -> tuple[Dated, ...]:
    return tuple([Dated(*each) for each in values])


def _price(price: models.Price) -> Price:
    rates = (price.rate, price.normal, price.off_peak, price.markup)
    return Price(
        starts_on=price.starts_on,
        per_day=price.per_day,
        rates=tuple(trimmed(rate) for rate in rates if rate is not None),
        feed_in=price.feed_in and trimmed(price.feed_in),
        feed_in_cost=price.feed_in_cost and trimmed(price.feed_in_cost),
    )
