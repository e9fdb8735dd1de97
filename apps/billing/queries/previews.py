"""Costs that are shown and not invoiced."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from apps.billing.cycle.estimates import Caveat, estimate
from apps.billing.cycle.forecast import as_expected
from apps.billing.queries.measuring import Market, columns, measure
from apps.billing.queries.terms import terms_of
from apps.billing.rating.lines import ZERO, Rating
from apps.billing.rating.parts import spans_of
from apps.billing.rating.rate import rate
from apps.billing.rating.sums import Span, Sums
from apps.billing.rating.terms import CannotRate, Terms
from apps.contracts.models import Contract, Product
from kestrel.core.limits import PREVIEW_YEARS
from kestrel.core.periods import Period
from kestrel.core.refusals import Refusal

Volumes = NDArray[np.integer]


class OutsideContract(CannotRate):
    pass


class PeriodTooLong(Refusal):
    pass


def preview(contract: Contract, period: Period) -> Rating:
    """What one invoice for these days would charge, before instalments."""
    [found] = previews([(contract, period)])
    if isinstance(found, Refusal):
        raise found
    return found


def previews(asked: Sequence[tuple[Contract, Period]]) -> Iterator[Rating | Refusal]:
    """Many at once, each with its rating or with why it has none."""
    terms = terms_of({contract for contract, _ in asked})
    wanted = [_spans(contract, terms[contract.pk], period) for contract, period in asked]
    found = measure([key for keys in wanted if isinstance(keys, list) for key in keys])
    for (contract, period), keys in zip(asked, wanted, strict=True):
        try:
            if isinstance(keys, Refusal):
                raise keys
            if gap := next((found[key].gap for key in keys if found[key].gap), None):
                raise gap
            usage = {key[1].period: found[key].measured.sums for key in keys}
            yield rate(terms[contract.pk], period, usage)
        except Refusal as refusal:
            yield refusal


def _spans(contract: Contract, terms: Terms, period: Period) -> list[tuple[str, Span]] | Refusal:
    if period.days > 366 * PREVIEW_YEARS.most:
        return PeriodTooLong(str(PREVIEW_YEARS))
    if period.within(contract.starts_on, contract.ends_on) != period:
        until = f" to {contract.ends_on}" if contract.ends_on else ""
        return OutsideContract(
            f"{contract} runs from {contract.starts_on}{until}, which does not cover {period}."
        )
    try:
        return [(contract.connection_id, span) for span in spans_of(terms, period)]
    except CannotRate as lack:
        return lack


class Estimator:
    """Rates any usage of a period, as often as needed and with no further queries.

    It never refuses: what the terms lack is filled in, and a missing market price counts as zero.
    `product` stands in for the contract's own, `netting` picks the tax rows, and `prices_on`
    applies that day's prices, fees and taxes to the whole period.
    """

    def __init__(
        self,
        contract: Contract,
        period: Period,
        *,
        product: Product | None = None,
        netting: bool | None = None,
        prices_on: date | None = None,
    ) -> None:
        self._ean = contract.connection_id
        self._real = terms = terms_of([contract], product=product)[contract.pk]
        terms = terms if netting is None else terms.with_netting(netting)
        self._known = terms.as_on(prices_on) if prices_on else terms
        self._terms = self._known.for_estimates()
        self._period = period
        spans = [self._as_it_was(span) for span in self._spans(period)]
        self._market = Market(spans)
        self.lacks_market_prices = any(map(self._market.gap, spans))

    def rate(
        self, imported: Volumes, exported: Volumes, *, until: date | None = None, places: int = 2
    ) -> Rating:
        """The volumes are in Wh or litres, one for each quarter-hour of the whole period."""
        period = Period(self._period.start, until or self._period.end)
        return rate(self._terms, period, self._usage(period, imported, exported), places=places)

    def estimate(self, imported: Volumes, exported: Volumes) -> tuple[Rating, list[Caveat]]:
        """The same rating, with what was filled in."""
        return estimate(self._known, self._period, self._usage(self._period, imported, exported))

    def exact_total(
        self, imported: Volumes, exported: Volumes, *, until: date | None = None
    ) -> Decimal:
        """With VAT, and not rounded to cents: for charts of differences between totals."""
        lines = self.rate(imported, exported, until=until, places=6).lines
        return sum((line.amount * (1 + line.vat_rate) for line in lines), ZERO)

    def _usage(self, period: Period, imported: Volumes, exported: Volumes) -> dict[Period, Sums]:
        usage = {}
        for span in self._spans(period):
            at, past = (np.newaxis, columns(self._period, span.period)), self._as_it_was(span)
            [sums] = self._market.sums(past, imported[at], exported[at], [self._ean])
            member = self._terms.sharing_on(span.period.start)
            usage[span.period] = sums if past.pool else as_expected(sums, member)
        return usage

    def _spans(self, period: Period) -> Sequence[Span]:
        return spans_of(self._terms, period, self._real.sharing_edges)

    def _as_it_was(self, span: Span) -> Span:
        """Only days on which the contract did share have a pool to divide."""
        member = span.pool and self._real.sharing_on(span.period.start)
        return replace(span, pool=(member.group, member.share) if member else None)
