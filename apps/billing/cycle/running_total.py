"""What a settlement year has cost so far, day after day, with VAT as its invoices round it."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from apps.billing.cycle.estimates import Caveat, estimate
from apps.billing.rating.lines import ZERO, Vat, combined_vat, vat_on
from apps.billing.rating.rate import rate
from apps.billing.rating.sums import Sums, added
from apps.billing.rating.terms import Terms
from kestrel.core.money import cents
from kestrel.core.periods import Period


class RunningTotal:
    """Takes the year's usage in order. What the terms lack is filled in, and in `caveats`.

    Each invoice rounds its own VAT. The total therefore has the VAT of the invoices up to its day
    as they state it, and rounds only what those have not charged.
    """

    def __init__(
        self, terms: Terms, starts_on: date, invoiced: Sequence[tuple[date, Vat]] = ()
    ) -> None:
        """`invoiced` has the VAT on each invoice's rated lines, with the day that it reaches."""
        self.caveats: list[Caveat] = []
        self._terms, self._filled_in = terms, terms.for_estimates()
        self._invoiced = list(invoiced)
        self._starts_on = self._until = starts_on
        self._usage: dict[Period, Sums] = {}

    def add(self, span: Period, days: Period, sums: Sums) -> None:
        """The days are the next of this span."""
        self._usage, self._until = self._with(span, sums), days.end

    def total(self, *, is_invoiced: bool = False) -> Decimal:
        """With `is_invoiced`, later totals count on an invoice for what is still open now."""
        if self._until == self._starts_on:
            return ZERO
        rating, caveats = estimate(self._terms, Period(self._starts_on, self._until), self._usage)
        self.caveats += caveats
        charged = [vat for day, vat in self._invoiced if day <= self._until]
        left = combined_vat([*vat_on(rating.lines), *(-vat for vat in charged)])
        to_charge = [Vat(vat.rate, vat.base, cents(vat.base * vat.rate)) for vat in left]
        if is_invoiced:
            self._invoiced += [(self._until, vat) for vat in to_charge]
        return sum((vat.amount for vat in charged + to_charge), rating.net)

    def added_by(self, span: Period, day: Period, so_far: Sequence[Sums]) -> list[Decimal]:
        """What each of these sums of the next day would add; with VAT, and not rounded."""
        period, totals = Period(self._starts_on, day.end), {}
        for sums in {Sums(), *so_far}:
            lines = rate(self._filled_in, period, self._with(span, sums), places=6).lines
            totals[sums] = sum([line.amount * (1 + line.vat_rate) for line in lines], ZERO)
        return [totals[sums] - totals[Sums()] for sums in so_far]

    def _with(self, span: Period, sums: Sums) -> dict[Period, Sums]:
        return self._usage | {span: added([self._usage.get(span, Sums()), sums])}
