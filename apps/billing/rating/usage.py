"""A part of a period, what was used in it, and which export is netted against which import."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from msgspec import Struct

from apps.billing.rating.kinds import LineType, VatRule
from apps.billing.rating.lines import PLAIN, ZERO, Detail, Line
from apps.billing.rating.sums import Sums
from apps.billing.rating.terms import Extra, Price, Tax, Terms
from kestrel.core.money import rounded
from kestrel.core.periods import Period

MILLI = Decimal("0.001")

Exact = Decimal | Fraction


class Part(Struct, frozen=True):
    """Days of one calendar year with one price, one grid fee and one tax row."""

    terms: Terms
    period: Period
    price: Price
    tax: Tax
    grid_fee: Decimal | None
    # Each band's limit, scaled to the whole period that this is a part of.
    limits: tuple[Fraction, ...]
    # The lines that do not depend on usage.
    fixed: tuple[Line, ...] = ()
    extras: tuple[tuple[Extra, Detail], ...] = ()

    def vat_rate(self, of: LineType) -> Decimal:
        is_exempt = of.vat is VatRule.NOT_FOR_HOUSEHOLDS and self.terms.household
        return ZERO if is_exempt else self.tax.vat

    def line(
        self,
        of: LineType,
        quantity: Exact | int,
        amount: Exact,
        price: Decimal | None = None,
        band: int = 0,
        places: int = 2,
        detail: Detail = PLAIN,
    ) -> Line:
        """The one place where a rated line is rounded."""
        if isinstance(amount, float):
            raise TypeError(f"{of.code} is priced with a float, which is not exact. Use a Decimal.")
        days, vat = self.period, self.vat_rate(of)
        quantity, amount = rounded(quantity, 3), rounded(amount, places)
        return Line(of.kind, days.start, days.end, quantity, amount, vat, price, band, None, detail)


class Bucket(Struct):
    """One rate in one part. Volumes are in kWh or m³; netting lowers `imported`."""

    type: LineType
    rate: Decimal
    imported: Decimal
    exported: Decimal
    detail: Detail = PLAIN


class Usage(Struct):
    """What was used in a part. Its pricing and the charges add their `lines` to it."""

    part: Part
    spans: list[tuple[Period, Sums]]
    sums: Sums
    # In kWh, or in m³ times the correction factor.
    imported: Decimal
    exported: Decimal
    places: int = 2
    buckets: list[Bucket] = []
    lines: list[Line] = []

    @property
    def taxed(self) -> Decimal:
        """The import that netting has left, shared or not."""
        return sum([bucket.imported for bucket in self.buckets], self.taken)

    @property
    def taken(self) -> Decimal:
        """From a sharing group. It is no part of `imported`."""
        return self.sums.import_shared * MILLI if self.sums.import_shared else ZERO

    def charge(
        self,
        of: LineType,
        quantity: Exact,
        amount: Exact,
        price: Decimal | None,
        band: int = 0,
        detail: Detail = PLAIN,
    ) -> None:
        """A quantity of zero gives no line."""
        if quantity:
            line = self.part.line(of, quantity, amount, price, band, self.places, detail)
            self.lines.append(line)


class Netting(Struct, frozen=True):
    """How it came out over the whole period."""

    # The export of all parts with netting, what is left of that, and the last of those parts.
    exported: Decimal
    surplus: Decimal
    last: Usage | None
    # The import that is left, in all parts.
    taxed: Decimal


def net(used: Sequence[Usage], *, dearest_first: bool) -> Netting:
    """Takes the export off the import. Ties go to the earliest part, and its first bucket."""
    netted = [each for each in used if each.part.tax.netting]
    buckets = [bucket for each in netted for bucket in each.buckets]
    exported = pool = ZERO
    for bucket in buckets:
        own = min(bucket.imported, bucket.exported)
        bucket.imported -= own
        exported += bucket.exported
        pool += bucket.exported - own
    if pool:
        for bucket in sorted(buckets, key=lambda each: -each.rate) if dearest_first else buckets:
            taken = min(bucket.imported, pool)
            bucket.imported -= taken
            pool -= taken
    taxed = sum([each.taxed for each in used], ZERO)
    return Netting(exported, pool, netted[-1] if netted else None, taxed)
