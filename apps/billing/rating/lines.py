"""The lines of a bill, and how they add up and subtract."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from msgspec import Struct
from msgspec.structs import replace

from apps.billing.ledger.models import Role
from apps.billing.rating.kinds import LINE_TYPES, Counts, Group, LineKind, LineType
from apps.billing.rating.windows import window_label
from kestrel.core.money import cents
from kestrel.core.periods import Period

ZERO = Decimal("0.00")


class Detail(Struct, frozen=True, order=True, omit_defaults=True, gc=False):
    """What tells apart the lines of one kind in one part."""

    # Keeps windows in their order, and extras that are alike apart.
    place: int = 0
    # The window's name, or the extra's text.
    name: str = ""
    variant: str = ""
    # In the ledger, where it is not that of its kind.
    role: str = ""


PLAIN = Detail()

Key = tuple[date, int, int, Decimal, Detail]


class Line(Struct, frozen=True, omit_defaults=True, gc=False):
    """Its type says what the quantity counts. Volumes are in kWh or m³."""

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
    detail: Detail = PLAIN

    @property
    def period(self) -> Period:
        return Period(self.starts_on, self.ends_on)

    @property
    def type(self) -> LineType:
        of, variant = LINE_TYPES[self.kind], self.detail.variant
        return of.variants[variant] if variant else of

    @property
    def role(self) -> Role:
        return Role(self.detail.role) if self.detail.role else LINE_TYPES[self.kind].role

    @property
    def window(self) -> str | None:
        return self.detail.name if self.type.counts is Counts.WINDOW_IMPORT else None

    @property
    def text(self) -> str | None:
        """The supplier's own words for it."""
        return None if self.window else self.detail.name or None

    @property
    def group(self) -> Group:
        return self.type.group

    @property
    def is_rated(self) -> bool:
        return self.type.is_rated

    @property
    def is_instalment(self) -> bool:
        return self.type.counts is Counts.INSTALMENTS

    @property
    def key(self) -> Key:
        """What makes it the same line in two ratings of one year."""
        starts_on = self.part_starts_on or self.starts_on
        return (starts_on, LINE_TYPES[self.kind].place, self.band, self.vat_rate, self.detail)

    @property
    def label(self) -> str:
        if self.band > 1:
            return _("%(label)s, band %(band)s") % {"label": self.type.label, "band": self.band}
        return label_of(self.type, self.detail.name)

    def unit(self, commodity: str) -> str:
        """Of the quantity; empty for what is simply counted."""
        if self.type.counts is Counts.DAYS:
            return ngettext("day", "days", int(abs(self.quantity)))
        if self.type.counts is Counts.EUROS:
            return "€"
        if self.type.counts is Counts.TIMES:
            return ""
        if self.is_instalment or (not self.is_rated and self.price is None):
            return ""
        return "m³" if commodity == "gas" else "kWh"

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


def label_of(of: LineType, name: str = "") -> str:
    """An extra goes by its text alone."""
    if name and not of.variant:
        return f"{of.label}, {window_label(name)}"
    return name or str(of.label)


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
    return [line for _key, line in sorted(left.items()) if line.quantity or line.amount]
