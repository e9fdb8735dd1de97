"""A class for each kind of extra or discount: what it counts, and at what price."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from msgspec.structs import replace

from apps.billing.ledger.models import Role
from apps.billing.rating.kinds import EXTRA, Counts, LineType
from apps.billing.rating.lines import Detail, Line, net_of
from apps.billing.rating.terms import Extra
from apps.billing.rating.usage import Part, Usage
from apps.contracts.models import EXTRA_KINDS, EXTRA_ROLES, ExtraRules
from kestrel.core import notation

EXTRA_ROLES.update(
    (role.value, role.label)
    for role in (Role.EXTRAS, Role.DISCOUNTS, Role.SUPPLY, Role.GRID_FEES, Role.GOODWILL)
)


class Newcomer(NamedTuple):
    signed_on: date
    starts_on: date


@dataclass(frozen=True, kw_only=True)
class ExtraKind(ExtraRules, ABC):
    """Making one declares it, to contracts too."""

    counts: Counts
    explanation: StrOrPromise
    # For a price list, with %(amount)s and perhaps %(unit)s and %(day)s.
    wording: StrOrPromise
    # A value nearer to zero is more often a slip than meant, such as 0.05 for 5%.
    least_usual: Decimal = Decimal(0)

    def __post_init__(self) -> None:
        EXTRA_KINDS.declare(self.name, self)
        EXTRA.vary(self.name, counts=self.counts, explanation=self.explanation)

    @property
    def type(self) -> LineType:
        return EXTRA.variants[self.name]

    def for_contract(self, extra: Extra, newcomer: Newcomer | None) -> Extra | None:
        """As it holds for one contract, which may be that of a newcomer."""
        return replace(extra, ends_on=None, is_once=True) if self.is_one_day else extra

    def price(self, extra: Extra) -> Decimal:
        """Per unit that it counts."""
        return extra.value

    def amount(self, extra: Extra, vat_rate: Decimal) -> str:
        """Its value as a price list has it."""
        places = 2 if self.counts is Counts.TIMES else 5
        return notation.euros(extra.value * (1 + vat_rate), places)

    def on_top_of(self, rate: Fraction, extra: Extra) -> Fraction:
        """What it adds to a kWh or m³ that is supplied at this rate."""
        return Fraction()

    @abstractmethod
    def quantity(self, used: Usage) -> Decimal:
        """In a part for which it holds. The pricing's lines are there, and no others yet."""


class Once(ExtraKind):
    def quantity(self, used: Usage) -> Decimal:
        return Decimal(1)


class Welcome(Once):
    def for_contract(self, extra: Extra, newcomer: Newcomer | None) -> Extra | None:
        if newcomer is None or not extra.holds_on(newcomer.signed_on):
            return None
        return replace(extra, starts_on=newcomer.starts_on, ends_on=None, is_once=True)


class PerDay(ExtraKind):
    def quantity(self, used: Usage) -> Decimal:
        return Decimal(used.part.period.days)


class PerUnit(ExtraKind):
    def quantity(self, used: Usage) -> Decimal:
        return used.imported + used.taken

    def on_top_of(self, rate: Fraction, extra: Extra) -> Fraction:
        return Fraction(extra.value)


class Percent(ExtraKind):
    def quantity(self, used: Usage) -> Decimal:
        return net_of(line for line in used.lines if line.type.is_supply)

    def price(self, extra: Extra) -> Decimal:
        return extra.value / 100

    def amount(self, extra: Extra, vat_rate: Decimal) -> str:
        return notation.percent(self.price(extra))

    def on_top_of(self, rate: Fraction, extra: Extra) -> Fraction:
        return rate * Fraction(self.price(extra))


def kind_of(name: str) -> ExtraKind:
    kind = EXTRA_KINDS[name]
    assert isinstance(kind, ExtraKind)
    return kind


def extras_from(extras: Sequence[Extra], day: date) -> Iterator[tuple[Extra, Detail]]:
    """Those of the part that starts on this day, each with what its line is known by."""
    seen: Counter[tuple[str, str]] = Counter()
    for each in extras:
        if each.holds_on(day):
            yield each, Detail(seen[each.text, each.kind], each.text, each.kind, each.role)
            seen[each.text, each.kind] += 1


def extra_lines(used: Usage) -> Iterator[Line]:
    part = used.part
    for extra, detail in part.extras:
        kind = kind_of(extra.kind)
        if quantity := kind.quantity(used):
            price = kind.price(extra)
            line = part.line(kind.type, quantity, quantity * price, price, 0, used.places, detail)
            yield replace(line, vat_rate=vat_rate_of(part, extra))


def vat_rate_of(part: Part, extra: Extra) -> Decimal:
    return part.tax.vat if extra.vat_rate is None else extra.vat_rate


def with_extras(part: Part, rate: Fraction, *, vat: bool = False) -> Fraction:
    """What a kWh or m³ at this rate comes to with the part's surcharges and discounts."""
    amounts = [(rate, part.tax.vat)] + [
        (kind_of(extra.kind).on_top_of(rate, extra), vat_rate_of(part, extra))
        for extra, _detail in part.extras
    ]
    return sum((x * Fraction(1 + share if vat else 1) for x, share in amounts), Fraction())


Once(
    name="once",
    label="Once",
    largest=Decimal(100_000),
    is_one_day=True,
    counts=Counts.TIMES,
    explanation=_("A one-off amount."),
    wording=_("%(amount)s once, on %(day)s"),
)
PerDay(
    name="per_day",
    label="Per day",
    largest=Decimal(1000),
    counts=Counts.DAYS,
    explanation=_("A fixed amount per day."),
    wording=_("%(amount)s per day"),
)
PerUnit(
    name="per_unit",
    label="Per kWh or m³",
    largest=Decimal(10),
    counts=Counts.ALL_IMPORT,
    explanation=_("On all that you took from the grid, before any netting."),
    wording=_("%(amount)s per %(unit)s"),
)
Percent(
    name="percent",
    label="Percent of supply",
    largest=Decimal(100),
    least_usual=Decimal(1),
    counts=Counts.EUROS,
    explanation=_("A share of the supply and markup lines of the same days."),
    wording=_("%(amount)s of the supply costs, without energy tax"),
)
Welcome(
    name="welcome",
    label="Once, for a new contract",
    largest=Decimal(100_000),
    is_for_newcomers=True,
    counts=Counts.TIMES,
    explanation=_("A one-off amount, on the first day of your contract."),
    wording=_("%(amount)s once, on %(day)s"),
)
