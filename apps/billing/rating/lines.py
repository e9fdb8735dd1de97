"""The lines of a bill, and how they add up and subtract."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from kestrel.core.money import cents
from kestrel.core.periods import Period

ZERO = Decimal("0.00")


class Group(StrEnum):
    SUPPLY = "supply"
    GRID = "grid"
    TAXES = "taxes"


class LineKind(StrEnum):
    """In the order in which an invoice lists them."""

    SUPPLY = "supply"
    SUPPLY_NORMAL = "supply_normal"
    SUPPLY_OFF_PEAK = "supply_off_peak"
    SUPPLY_MARKET = "supply_market"
    MARKUP = "markup"
    FEED_IN_NETTED = "feed_in_netted"
    FEED_IN = "feed_in"
    FEED_IN_COST = "feed_in_cost"
    STANDING_CHARGE = "standing_charge"
    GRID_FEE = "grid_fee"
    ENERGY_TAX = "energy_tax"
    TAX_REDUCTION = "tax_reduction"
    EXIT_FEE = "exit_fee"
    INSTALMENT_SUPPLY = "instalment_supply"
    INSTALMENT_GRID = "instalment_grid"
    INSTALMENT_TAXES = "instalment_taxes"


INSTALMENTS = {
    LineKind.INSTALMENT_SUPPLY: Group.SUPPLY,
    LineKind.INSTALMENT_GRID: Group.GRID,
    LineKind.INSTALMENT_TAXES: Group.TAXES,
}
PER_DAY = {LineKind.STANDING_CHARGE, LineKind.GRID_FEE, LineKind.TAX_REDUCTION}
_GROUPS = INSTALMENTS | {
    LineKind.GRID_FEE: Group.GRID,
    LineKind.ENERGY_TAX: Group.TAXES,
    LineKind.TAX_REDUCTION: Group.TAXES,
}
_ORDER = {kind: place for place, kind in enumerate(LineKind)}

Key = tuple[date, int, int, Decimal]


class Line(Struct, frozen=True, omit_defaults=True, gc=False):
    """The quantity is in days for the kinds in `PER_DAY`, in instalments, or else in kWh or m³."""

    kind: LineKind
    starts_on: date
    ends_on: date
    quantity: Decimal
    amount: Decimal
    vat_rate: Decimal
    # Per unit, without VAT; None where it differs per interval.
    price: Decimal | None = None
    # Of the energy tax, counted from 1.
    band: int = 0
    # Set where the line shows only the later days of its part, as on a monthly invoice.
    part_starts_on: date | None = None

    @property
    def period(self) -> Period:
        return Period(self.starts_on, self.ends_on)

    @property
    def group(self) -> Group:
        return _GROUPS.get(self.kind, Group.SUPPLY)

    @property
    def is_rated(self) -> bool:
        """Instalments and exit fees are no part of the rating."""
        return self.kind not in INSTALMENTS and self.kind != LineKind.EXIT_FEE

    @property
    def key(self) -> Key:
        """What makes it the same line in two ratings of one year."""
        return (self.part_starts_on or self.starts_on, _ORDER[self.kind], self.band, self.vat_rate)

    def __neg__(self) -> "Line":
        return replace(self, quantity=-self.quantity, amount=-self.amount)


class Vat(Struct, frozen=True, gc=False):
    rate: Decimal
    base: Decimal
    amount: Decimal

    def __neg__(self) -> "Vat":
        return Vat(self.rate, -self.base, -self.amount)


class Rating(Struct, frozen=True):
    lines: list[Line]
    warnings: list[str] = []

    @property
    def net(self) -> Decimal:
        return net_of(self.lines)

    @property
    def vat(self) -> Decimal:
        return sum((each.amount for each in vat_on(self.lines)), ZERO)

    @property
    def total(self) -> Decimal:
        return self.net + self.vat


def net_of(lines: Iterable[Line]) -> Decimal:
    return sum([line.amount for line in lines], ZERO)


def vat_on(lines: Iterable[Line]) -> list[Vat]:
    """Per rate, on the sum of the rounded lines."""
    bases: dict[Decimal, Decimal] = {}
    for line in lines:
        bases[line.vat_rate] = bases.get(line.vat_rate, ZERO) + line.amount
    return [Vat(rate, base, cents(base * rate)) for rate, base in bases.items()]


def combined_vat(vats: Iterable[Vat]) -> list[Vat]:
    """Adds VAT that has been rounded already, so that a deduction returns what was charged."""
    totals: dict[Decimal, Vat] = {}
    for vat in vats:
        if other := totals.get(vat.rate):
            vat = Vat(vat.rate, vat.base + other.base, vat.amount + other.amount)
        totals[vat.rate] = vat
    return [totals[rate] for rate in sorted(totals, reverse=True)]


def difference(rated: Sequence[Line], charged: Iterable[Line]) -> list[Line]:
    """What is still to be charged, line by line."""
    left = {line.key: line for line in rated}
    for line in charged:
        key = line.key
        if (same := left.get(key)) is None:
            left[key] = -line
        else:
            quantity, amount = same.quantity - line.quantity, same.amount - line.amount
            left[key] = replace(same, quantity=quantity, amount=amount)
    return [line for _, line in sorted(left.items()) if line.quantity or line.amount]
