"""What members of a sharing group took and gave, and what a typical year of that is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from django.utils import timezone
from msgspec.structs import replace
from numpy.typing import NDArray

from apps.billing.cycle.forecast import Forecast
from apps.billing.queries.effects import SAMPLE
from apps.billing.queries.measuring import columns, hull
from apps.billing.queries.terms import terms_of
from apps.billing.rating.parts import spans_of
from apps.billing.rating.sums import Sums
from apps.billing.rating.terms import Membership, Terms, in_force
from apps.billing.sharing.models import Member, SharingGroup
from apps.billing.sharing.pools import Pools
from apps.billing.sharing.queries import memberships
from apps.contracts.models import Contract
from apps.contracts.queries import contracts_on
from apps.metering import queries as metering
from kestrel.core.periods import DAY, Period, add_months


class Shared(NamedTuple):
    """In Wh."""

    taken: int
    given: int
    # What was taken at the times of each of the product's rates, and so not at that rate.
    taken_at: Mapping[str, int]

    @classmethod
    def total(cls, parts: Sequence["Shared"]) -> "Shared":
        by_rate = {name: sum(x.taken_at[name] for x in parts) for name in parts[0].taken_at}
        return cls(sum(x.taken for x in parts), sum(x.given for x in parts), by_rate)


@dataclass(frozen=True)
class MembersYear:
    member: Member
    contract: Contract | None
    is_netted: bool = False
    # What a year costs less than without the group, with VAT.
    gain: Decimal | None = None


@dataclass(frozen=True)
class GroupsYear:
    """At the shares and the price of `day`. Only the first of a large group's members are rated."""

    day: date
    price: Decimal
    count: int
    shares: Decimal
    exported: int
    shared: int
    members: list[MembersYear]


def shared_volumes(
    contracts: Sequence[Contract],
    bounds: Sequence[datetime],
    *,
    until: datetime,
    rates: Mapping[str, NDArray[np.bool_]],
) -> dict[datetime, Shared]:
    """Of one connection, from each bound to the next. Empty if it shared on none of those days.

    `rates` has the quarter-hours of each rate, from the first bound on.
    """
    until = min(until, bounds[-1])
    if until <= bounds[0] or not memberships([contracts[0].connection_id]):
        return {}
    asked = Period(
        timezone.localdate(bounds[0]), timezone.localdate(until - metering.QUARTER) + DAY
    )
    terms, ean = terms_of(contracts), contracts[0].connection_id
    spans = [
        span
        for each in contracts
        if (days := asked.within(each.starts_on, each.ends_on)) and terms[each.pk].taxes
        for span in spans_of(terms[each.pk].for_estimates(), days)
        if span.pool
    ]
    if not spans:
        return {}
    pools, usage = Pools(spans), metering.read_usage([ean], hull([x.period for x in spans]))
    quarters = np.zeros((2, len(metering.slots_of(asked))), np.int64)
    for span in spans:
        at = columns(usage.period, span.period)
        parts = pools.divide(span, [ean], usage.imports.values[:, at], usage.exports.values[:, at])
        quarters[:, columns(asked, span.period)] = np.vstack(parts)
    taken = quarters[0]
    quarters = np.vstack([quarters, *(taken * mask[: len(taken)] for mask in rates.values())])
    edges = [(min(each, until) - asked.starts_at) // metering.QUARTER for each in bounds]
    totals = np.diff(np.pad(quarters.cumsum(axis=1), [(0, 0), (1, 0)])[:, edges])
    return {
        start: Shared(took, gave, dict(zip(rates, by_rate, strict=True)))
        for start, (took, gave, *by_rate) in zip(bounds, totals.T.tolist(), strict=False)
    }


def memberships_from(contract: Contract, day: date) -> list[Membership]:
    """The one of that day and those to come, each from the first day on which it does share."""
    if not memberships([contract.connection_id]):
        return []
    terms, found = terms_of([contract])[contract.pk], []
    later = [on for on in terms.sharing_edges if on > day]
    before = None
    for on in [day, *filter(contract.supplies_on, later)]:
        if (member := terms.sharing_on(on)) != before:
            found.append(replace(member, starts_on=on) if member else Membership(on))
        before = member
    return found


def typical_years(group: SharingGroup, *, today: date) -> GroupsYear:
    """As the group will be once all its known changes have been made."""
    everyone, prices = list(group.members.select_related("customer")), list(group.prices.all())
    day = max([today, *(each.starts_on for each in everyone), prices[-1].starts_on])
    day = min(day, (group.ends_on or date.max) - DAY)
    members = [each for each in everyone if each.starts_on <= day < each.until]
    supplied = contracts_on(day).filter(connection__in=[x.connection_id for x in members[:SAMPLE]])
    contracts = {(each.connection_id, each.customer_id): each for each in supplied}
    terms = terms_of(contracts.values())
    years = [
        _year_of(each, contract, terms[contract.pk], day)
        if (contract := contracts.get((each.connection_id, each.customer_id)))
        else MembersYear(each, None)
        for each in members[:SAMPLE]
    ]
    return GroupsYear(
        day=day,
        price=(in_force(prices, day) or prices[0]).price,
        count=len(members),
        shares=sum((each.share for each in members), Decimal()),
        exported=sum(each.typical_export for each in members),
        shared=sum(each.typical_taken for each in members),
        members=years,
    )


def _year_of(member: Member, contract: Contract, terms: Terms, day: date) -> MembersYear:
    is_netted = terms.sharing_on(day) is None
    if not (terms.taxes and (member.typical_import or member.typical_export)):
        return MembersYear(member, contract, is_netted)
    within, year = terms.with_netting(False).as_on(day), Period(day, add_months(day, 12))
    use = Sums(member.typical_import or 1, member.typical_export)
    alone, shared = (
        Forecast(x, (), use).rating(year).total for x in (replace(within, sharing=()), within)
    )
    return MembersYear(member, contract, is_netted, alone - shared)
