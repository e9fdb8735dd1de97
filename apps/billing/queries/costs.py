"""Every cost that is shown: what a stretch of time adds to its settlement year.

That is the year's total at its end less the total at its start. So stretches of any length add up
to each other, and to the invoices.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise

from django.conf import settings
from django.utils import timezone
from msgspec.structs import replace

from apps.billing.cycle.account import ContractAccount
from apps.billing.cycle.estimates import Caveat
from apps.billing.cycle.running_total import RunningTotal
from apps.billing.models import Hold, Invoice, Kind
from apps.billing.queries.accounts import accounts_of, sums_of
from apps.billing.queries.measuring import measure_within_days
from apps.billing.rating.lines import ZERO, Vat, vat_on
from apps.billing.rating.parts import spans_of
from apps.billing.rating.rate import rate
from apps.billing.rating.terms import CannotRate
from apps.contracts.models import Contract
from apps.metering import queries as metering
from kestrel.core.money import cents
from kestrel.core.periods import DAY, Period, midnight

# The holds that only a bill run finds, and that can change what is charged for days that are shown.
HOLDS_OF_BILL_RUNS = ("old_extra_charge", "awaits_credit_note")


@dataclass(frozen=True, slots=True)
class CostPoint:
    cost: Decimal = ZERO
    # Within a day this is not rounded to cents, which would make a chart of quarter-hours jagged.
    exact: Decimal = ZERO


@dataclass
class Costs:
    """With tax and VAT."""

    # By their start. A stretch outside the contracts, or beyond `until`, is not among them.
    points: dict[datetime, CostPoint] = field(default_factory=dict)
    # What the same time would have cost with no use at all.
    fixed: Decimal = ZERO
    # Where the figures stop; None when there are none.
    until: datetime | None = None
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def total(self) -> Decimal:
        return sum([point.cost for point in self.points.values()], ZERO)


def costs(
    contracts: Sequence[Contract],
    bounds: Sequence[datetime],
    *,
    today: date,
    read_until: datetime | None = None,
) -> Costs:
    """Of each stretch from one bound to the next, over contracts that follow one another.

    The first and the last bound are midnights. `read_until` leaves later readings out, unless they
    have been billed.
    """
    asked = Period(timezone.localdate(bounds[0]), timezone.localdate(bounds[-1]))
    contracts = [each for each in contracts if asked.within(each.starts_on, each.ends_on)]
    found = Costs()
    if not contracts:
        return found
    accounts = accounts_of(contracts)
    for contract in contracts:
        account = accounts[contract.pk]
        until = min(_reach(contract, account, today, read_until), bounds[-1])
        for year in _years(account, timezone.localdate(until)):
            start, end = max(year.starts_at, bounds[0]), min(year.ends_at, until)
            if start < end:
                first, last = bisect_right(bounds, start), bisect_left(bounds, end)
                instants = [start, *bounds[first:last], end]
                _add_year(found, contract, account, year, instants, bounds[first - 1 : last])
    if found.points:
        holds = Hold.objects.filter(contract__in=contracts, code__in=HOLDS_OF_BILL_RUNS)
        found.caveats += [Caveat(*each) for each in holds.values_list("code", "reason")]
    found.caveats = _one_per_code(found.caveats)
    return found


def _reach(
    contract: Contract, account: ContractAccount, today: date, read_until: datetime | None
) -> datetime:
    """As far as there are readings or estimates. A silent meter's fixed costs run to today."""
    if read_until is None:
        extents = metering.extents([contract.connection_id]).values()
        read_until = max([midnight(contract.starts_on), *(each.ends_at for each in extents)])
        if (today - timezone.localdate(read_until)).days > settings.KESTREL_SILENT_AFTER_DAYS:
            read_until = midnight(today)
    billed = [year.billed_until for year in account.years.values() if year.billed]
    return max([read_until, *map(midnight, billed)])


def _years(account: ContractAccount, until: date) -> Iterator[Period]:
    """Also those from before a takeover, which Kestrel shows and does not bill."""
    for year in replace(account, years={}).year_periods(until):
        if days := year.within(year.start, account.ends_on):
            yield days


def _add_year(
    found: Costs,
    contract: Contract,
    account: ContractAccount,
    year: Period,
    instants: Sequence[datetime],
    starts: Sequence[datetime],
) -> None:
    """What lies between each two instants goes to the point with that start."""
    try:
        totals, caveats = _totals(contract, account, year, instants)
    except CannotRate as lack:
        # There is not one price or tax row to go by.
        found.caveats.append(Caveat(lack.code, str(lack)))
        return
    for start, (before, after) in zip(starts, pairwise(totals), strict=True):
        point = found.points.get(start, CostPoint())
        cost = point.cost + cents(after) - cents(before)
        found.points[start] = CostPoint(cost, point.exact + after - before)
    found.fixed += _fixed(account, instants[0], instants[-1])
    found.until = instants[-1]
    found.caveats += caveats


def _totals(
    contract: Contract, account: ContractAccount, year: Period, instants: Sequence[datetime]
) -> tuple[list[Decimal], list[Caveat]]:
    """The year's total at each instant. At a midnight it is in whole cents.

    Within a day, usage counts when it happens, and the fixed costs are spread evenly.
    """
    quarters: dict[date, list[int]] = defaultdict(list)
    for instant in instants:
        day = timezone.localdate(instant)
        quarters[day].append((instant - midnight(day)) // metering.QUARTER)
    within = {day: each for day, each in quarters.items() if any(each)}
    days = {*quarters, *(day + DAY for day in within)}
    invoice_days = _invoice_days(account, year)
    cuts = days | invoice_days

    spans = spans_of(account.terms.for_estimates(), Period(year.start, max(days)))
    pieces = {
        replace(span, period=piece): span for span in spans for piece in span.period.cut_at(cuts)
    }
    whole = [piece for piece in pieces if piece.period.start not in within]
    summed = sums_of([contract], {contract.pk: account}, {contract.pk: whole}).get(contract.pk, {})
    detailed = measure_within_days(
        contract.connection_id,
        {each: within[each.period.start] for each in pieces if each.period.start in within},
        until=instants[-1],
    )

    running = RunningTotal(account.terms, year.start, _invoiced_vat(contract, year))
    totals = {year.starts_at: ZERO}
    gaps: list[tuple[Period, CannotRate]] = []
    for piece, span in pieces.items():
        period = piece.period
        if period in detailed:
            so_far, own_gaps = detailed[period]
            *used, all_used = running.added_by(span.period, period, so_far)
            running.add(span.period, period, so_far[-1])
        else:
            own_gaps = summed[period].gaps
            running.add(span.period, period, summed[period].measured.sums)
        gaps += [(period, gap) for gap in own_gaps]
        if period.end in cuts:
            totals[period.ends_at] = running.total(is_invoiced=period.end in invoice_days)
        if period in detailed:
            opening = totals[starts_at := period.starts_at]
            each = (totals[period.ends_at] - opening - all_used) / len(metering.slots_of(period))
            for count, use in zip(within[period.start], used, strict=True):
                totals[starts_at + metering.QUARTER * count] = opening + use + each * count

    caveats = [Caveat(gap.code, str(gap), days.end <= min(quarters)) for days, gap in gaps]
    return [totals[instant] for instant in instants], caveats + running.caveats


def _invoice_days(account: ContractAccount, year: Period) -> set[date]:
    """Up to which the invoices that are still to come will rate: a correction, each settlement."""
    billed_until = account.years[year.start].billed_until if year.start in account.years else None
    ends = [days.end for days in account.settlements_of(year)]
    first = billed_until or year.start
    return {first, *(day for day in ends if day > first)}


def _invoiced_vat(contract: Contract, year: Period) -> list[tuple[date, Vat]]:
    """Without that of instalments and an exit fee, which are no costs of any day.

    A contract's last year also has the invoices of days after its end, and what took those back.
    """
    until = date.max if year.end == contract.ends_on else year.end
    invoices = Invoice.objects.filter(
        contract=contract, year_starts_on__gte=year.start, year_starts_on__lt=until
    ).exclude(kind=Kind.INSTALMENT)
    found = []
    for ends_on, lines in invoices.values_list("ends_on", "lines"):
        charges = [line for line in lines if not line.is_instalment]
        fees = vat_on(line for line in charges if not line.is_rated)
        found += [(min(ends_on, year.end), vat) for vat in [*vat_on(charges), *(-x for x in fees)]]
    return found


def _fixed(account: ContractAccount, start: datetime, end: datetime) -> Decimal:
    terms = account.terms.for_estimates()
    last = Period.day(timezone.localdate(end - metering.QUARTER))
    to_come = Decimal((last.ends_at - end) // metering.QUARTER) / len(metering.slots_of(last))
    whole = rate(terms, Period(timezone.localdate(start), last.end), {}).total
    return cents(whole - to_come * rate(terms, last, {}).total) if to_come else whole


def _one_per_code(caveats: Sequence[Caveat]) -> list[Caveat]:
    """The first of each, and one of the days that were asked for if there is one."""
    found: dict[str, Caveat] = {}
    for caveat in sorted(caveats, key=lambda each: each.is_earlier):
        found.setdefault(caveat.code, caveat)
    return list(found.values())
