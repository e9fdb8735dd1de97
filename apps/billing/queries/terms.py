"""Gathering what a contract is rated on."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache

from msgspec.structs import replace

from apps.billing.ledger.models import Role
from apps.billing.models import TaxRow
from apps.billing.models.taxes import trimmed
from apps.billing.rating.extras import Newcomer, kind_of
from apps.billing.rating.terms import Dated, Extra, Price, Tax, Terms, in_force
from apps.billing.rating.windows import Window
from apps.billing.sharing.queries import memberships
from apps.contracts import models, queries

# By law. Only a tax row that begins on or after this day can have a minimum beyond it.
FEED_IN_MINIMUM_ENDS = date(2030, 1, 1)


def terms_of(
    contracts: Collection[models.Contract], *, product: models.Product | None = None
) -> dict[str, Terms]:
    """By contract id, in a fixed number of queries. `product` stands in for their own."""
    taxes = _tax_rows()
    products = {product.code: product} if product else {x.product_id: x.product for x in contracts}
    codes, windows = products.keys(), windows_of(products.values())
    extras: dict[tuple[str | None, str | None], list[Extra]] = defaultdict(list)
    for extra in queries.extras(products=codes, contracts=[each.pk for each in contracts]):
        extras[extra.product_id, extra.contract_id].append(_extra(extra))
    prices = {code: tuple(map(_price, found)) for code, found in queries.prices(codes).items()}
    connections = [each.connection for each in contracts]
    fees = queries.grid_fees(connections)
    gas_eans = {each.ean for each in connections if each.commodity == models.Commodity.GAS}
    factors = queries.correction_factors(gas_eans)
    sharing = memberships([each.ean for each in connections])
    canceled = _canceled(contracts) if extras else ()

    found = {}
    for contract, connection in zip(contracts, connections, strict=True):
        chosen, gas = product or contract.product, connection.ean in gas_eans
        own_fees = fees[connection.ean]
        theirs = extras and extras[chosen.code, None] + extras[None, contract.pk]
        # Nobody is new who has moved, has changed product, or only compares this one.
        is_new = contract.follows_id is None and contract.product_id == chosen.code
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
            windows=windows.get(chosen.code, ()),
            extras=_for(contract, theirs, is_new and contract.pk not in canceled) if theirs else (),
            sharing=sharing.get((connection.ean, contract.customer_id), ()),
        )
        found[contract.pk] = _shared(terms)
    return found


def windows_of(products: Iterable[models.Product]) -> dict[str, tuple[Window, ...]]:
    """By the code of each product that has any."""
    return {
        code: tuple(
            Window(x.name, x.opens_at, x.closes_at, tuple(x.weekdays or ()), tuple(x.months or ()))
            for x in found
        )
        for code, found in queries.windows(products).items()
    }


def _extra(row: models.Extra) -> Extra:
    return Extra(
        kind=row.kind,
        text=row.text,
        value=trimmed(row.value),
        role=row.role or (Role.DISCOUNTS if row.value < 0 else Role.EXTRAS).value,
        starts_on=row.starts_on,
        ends_on=row.ends_on,
        vat_rate=None if row.vat_rate is None else trimmed(row.vat_rate),
        is_own=row.contract_id is not None,
    )


def _canceled(contracts: Iterable[models.Contract]) -> set[str]:
    """While cooling off, which undoes the agreement and what came with it."""
    endings = queries.standing_endings([each.pk for each in contracts if each.ends_on])
    return {pk for pk, each in endings.items() if each.cause == models.Ending.Cause.COOLING_OFF}


def _for(contract: models.Contract, extras: Iterable[Extra], is_new: bool) -> tuple[Extra, ...]:
    newcomer = Newcomer(contract.signed_on, contract.starts_on) if is_new else None
    return tuple(filter(None, (kind_of(x.kind).for_contract(x, newcomer) for x in extras)))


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
