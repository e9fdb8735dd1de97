"""What a year on a product would cost someone who has no contract for it yet."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial

import numpy as np
from msgspec.structs import replace

from apps.billing.cycle import instalments
from apps.billing.cycle.estimates import Caveat, estimate
from apps.billing.cycle.forecast import TYPICAL_ELECTRICITY, TYPICAL_GAS, as_expected
from apps.billing.queries.measuring import Market, columns
from apps.billing.queries.tariffs import Tariff
from apps.billing.queries.terms import terms_of
from apps.billing.queries.typical_year import OwnYear, PastPrices, volumes
from apps.billing.rating.lines import Line, Rating
from apps.billing.rating.parts import spans_of
from apps.billing.sharing.queries import membership_of_newcomer
from apps.billing.sharing.schemas import Joining
from apps.contracts.models import Commodity, Connection, Contract, Customer, Product
from apps.contracts.queries import grid_operators
from apps.metering.queries import Direction
from kestrel.core.periods import Period, add_months
from kestrel.core.refusals import Refusal

# With fewer days of market prices than this, a quote says so.
ENOUGH_PRICE_DAYS = 330


class CannotQuote(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Home:
    """What is known of whoever asks. All of it may be left out."""

    # Taken from the grid and fed into it, in kWh or m³.
    yearly_use: int | None = None
    yearly_export: int | None = None
    grid_operator: str | None = None
    capacity: str | None = None
    household: bool = True
    # One that Kestrel has, whose own fees, hours and expected use then count.
    connection: Connection | None = None
    # The contract that it would follow: its own extras go on, and a newcomer's are not given.
    follows: Contract | None = None
    # Stands in for the typical profile, and for the yearly volumes where those are left out.
    own_year: OwnYear | None = None
    sharing: Joining | None = None


@dataclass(frozen=True, kw_only=True)
class Quote:
    """`total` and `instalment` include VAT."""

    product: Product
    period: Period
    lines: list[Line]
    caveats: list[Caveat]
    # In kWh or m³.
    yearly_use: int
    yearly_export: int
    tariff: Tariff
    is_own_year: bool

    @property
    def net(self) -> Decimal:
        return Rating(self.lines).net

    @property
    def vat(self) -> Decimal:
        return Rating(self.lines).vat

    @property
    def total(self) -> Decimal:
        return Rating(self.lines).total

    @property
    def instalment(self) -> Decimal:
        return instalments.proposed(Rating(self.lines))

    @property
    def fixed_until(self) -> date | None:
        return self.product.fixed_until(self.period.start)


def quote(product: Product, home: Home, *, starts_on: date, today: date) -> Quote:
    """The first settlement year, rated as its invoice will be. What is unknown is a caveat."""
    period = Period(starts_on, add_months(starts_on, 12))
    connection, assumed = _connection(product, home, starts_on)
    customer = Customer(kind=Customer.Kind.HOUSEHOLD if home.household else Customer.Kind.BUSINESS)
    contract = Contract(
        id=home.follows.pk if home.follows else "",
        follows=home.follows,
        customer=customer,
        connection=connection,
        product=product,
        starts_on=starts_on,
        signed_on=today,
    )
    terms = terms_of([contract])[contract.pk]

    use, export = _yearly(home, connection)
    imported, exported = volumes(
        product.commodity, period, use=use, export=export, own=home.own_year
    )
    if home.sharing:
        if terms.gas:
            raise CannotQuote("Only electricity is shared.")
        profile = partial(volumes, product.commodity, use=use, export=export, own=home.own_year)
        joined = membership_of_newcomer(home.sharing, profile, starts_on=starts_on, today=today)
        terms = replace(terms, sharing=joined)
    spans = [replace(span, pool=None) for span in spans_of(terms.for_estimates(), period)]
    past = PastPrices(today)
    market, usage = Market(spans, past), {}
    for span in spans:
        at = (np.newaxis, columns(period, span.period))
        [sums] = market.sums(span, imported[at], exported[at])
        usage[span.period] = as_expected(sums, terms.sharing_on(span.period.start))
    rating, caveats = estimate(terms, period, usage)
    if past.known_days is not None and past.known_days < ENOUGH_PRICE_DAYS:
        detail = f"Market prices are known for {past.known_days} of the last {past.past.days} days."
        assumed.append(Caveat("few_market_prices", f"{detail} The others are assumed."))
    return Quote(
        product=product,
        period=period,
        lines=rating.lines,
        caveats=caveats + assumed,
        yearly_use=round(use / 1000),
        yearly_export=round(export / 1000),
        tariff=Tariff(contract),
        is_own_year=home.own_year is not None,
    )


def _connection(product: Product, home: Home, day: date) -> tuple[Connection, list[Caveat]]:
    """Where the operator's fee is not known, that of the operator in the middle stands in."""
    if home.connection:
        return home.connection, []
    gas = product.commodity == Commodity.GAS
    capacity = home.capacity or ("G4" if gas else "3x25A")
    if capacity.startswith("G") != gas:
        raise CannotQuote(f"{product.code} is for {product.commodity}, unlike a {capacity}.")
    operator, known, assumed = home.grid_operator or "", grid_operators(capacity, day), []
    if known and operator not in known:
        whose = f"{operator} has no fee for {capacity}" if operator else "No grid operator is given"
        operator = known[len(known) // 2]
        assumed = [Caveat("grid_fee_assumed", f"{whose}, so the fee is that of {operator}.")]
    found = Connection(
        ean="", commodity=product.commodity, capacity=capacity, grid_operator=operator
    )
    return found, assumed


def _yearly(home: Home, connection: Connection) -> tuple[int, int]:
    """In Wh or litres."""
    gas = connection.commodity == Commodity.GAS
    if gas and home.yearly_export:
        raise CannotQuote("Gas is not fed into the grid, so it has no yearly export.")

    def first_known(said: int | None, direction: Direction, stated: int | None, usual: int) -> int:
        if said is not None:
            return said * 1000
        if home.own_year:
            return home.own_year.yearly(direction)
        return usual if stated is None else stated * 1000

    usual = TYPICAL_GAS if gas else TYPICAL_ELECTRICITY
    return (
        first_known(home.yearly_use, Direction.IMPORT, connection.expected_yearly_use, usual),
        first_known(home.yearly_export, Direction.EXPORT, connection.expected_yearly_export, 0),
    )
