"""Gathering what a contract is rated on."""

from collections.abc import Collection, Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache

from msgspec.structs import replace

from apps.billing.models import TaxRow
from apps.billing.models.taxes import trimmed
from apps.billing.rating.terms import Dated, Price, Tax, Terms, in_force
from apps.billing.sharing.queries import memberships
from apps.contracts import models, queries

# By law. Only a tax row that begins on or after this day can have a minimum beyond it.
FEED_IN_MINIMUM_ENDS = date(2030, 1, 1)


def terms_of(
    contracts: Collection[models.Contract], *, product: models.Product | None = None
) -> dict[str, Terms]:
    """By contract id, in a fixed number of queries. `product` stands in for their own."""
    taxes = _tax_rows()
    codes = {product.code} if product else {each.product_id for each in contracts}
    prices = {code: tuple(map(_price, found)) for code, found in queries.prices(codes).items()}
    connections = [each.connection for each in contracts]
    fees = queries.grid_fees(connections)
    gas_eans = {each.ean for each in connections if each.commodity == models.Commodity.GAS}
    factors = queries.correction_factors(gas_eans)
    sharing = memberships([each.ean for each in connections])

    found = {}
    for contract, connection in zip(contracts, connections, strict=True):
        chosen, gas = product or contract.product, connection.ean in gas_eans
        own_fees = fees[connection.ean]
        terms = Terms(
            pricing=chosen.pricing,
            prices=prices[chosen.code],
            taxes=taxes[gas, connection.is_small],
            grid_fees=None if own_fees is None else _dated(own_fees),
            gas=gas,
            gas_factors=_dated(factors.get(connection.ean, ())),
            off_peak_from=connection.off_peak_from,
            residential=connection.residential,
            household=contract.customer.is_household,
            sharing=sharing.get((connection.ean, contract.customer_id), ()),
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
    return Price(price.starts_on, tuple((name, trimmed(x)) for name, x in price.amounts.items()))


def _tax_rows() -> dict[tuple[bool, bool], tuple[Tax, ...]]:
    """By whether they are for gas, and whether the connection is small enough for netting."""
    rows, found = list(TaxRow.objects.all()), {}
    for gas in (False, True):
        taxes = [row.tax(gas=gas) for row in rows]
        last = in_force(taxes, FEED_IN_MINIMUM_ENDS)
        if last and last.feed_in_minimum and last.starts_on < FEED_IN_MINIMUM_ENDS:
            without = replace(last, starts_on=FEED_IN_MINIMUM_ENDS, feed_in_minimum=None)
            taxes.insert(taxes.index(last) + 1, without)
        found[gas, True] = tuple(taxes)
        found[gas, False] = tuple(replace(tax, netting=False) for tax in taxes)
    return found
