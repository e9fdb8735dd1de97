"""The one way to a price."""

from collections.abc import Mapping
from operator import attrgetter

from apps.billing.rating.charges import usage_charges
from apps.billing.rating.extras import extra_lines
from apps.billing.rating.lines import Line, Rating
from apps.billing.rating.parts import parts_of
from apps.billing.rating.pricings import pricing_of
from apps.billing.rating.sums import Sums, added
from apps.billing.rating.terms import Terms
from apps.billing.rating.usage import MILLI, Part, Usage, net
from kestrel.core.periods import Period


def rate(terms: Terms, period: Period, usage: Mapping[Period, Sums], *, places: int = 2) -> Rating:
    """`usage` has the sums of each of the period's spans. More `places` are for charts."""
    pricing = pricing_of(terms)
    used = [usage_in(part, usage, places) for part in parts_of(terms, period)]
    for each in used:
        each.buckets = pricing.buckets(each)
    netting = net(used, dearest_first=not pricing.follows_market)

    lines: list[Line] = []
    for each in used:
        pricing.charge(each, netting)
        if each.part.extras:
            lines += extra_lines(each)
        for charge in usage_charges():
            charge.charge(each, netting)
        lines += each.lines
        lines += each.part.fixed

    provisional = {each.part.tax.starts_on for each in used if each.part.tax.provisional}
    warnings = [f"The tax row of {day} is provisional." for day in sorted(provisional)]
    return Rating(sorted(lines, key=attrgetter("key")), warnings)


def usage_in(part: Part, usage: Mapping[Period, Sums], places: int = 2) -> Usage:
    terms, start, end = part.terms, part.period.start, part.period.end
    spans = [(days, sums) for days, sums in usage.items() if start <= days.start < end]
    sums = spans[0][1] if len(spans) == 1 else added([sums for _, sums in spans])
    imported = sums.imported * MILLI
    if terms.gas_factors:
        imported = MILLI * sum(each.imported * terms.factor_on(days.start) for days, each in spans)
    return Usage(part, spans, sums, imported, sums.exported * MILLI, places)
