"""Groups and their members."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from django.db.models import F, QuerySet
from django.db.models.functions import Greatest, Least
from msgspec.structs import replace

from apps.billing.models.taxes import trimmed
from apps.billing.rating.terms import Membership, in_force
from apps.billing.sharing import checks, typical
from apps.billing.sharing.division import WHOLE
from apps.billing.sharing.models import Member, SharingGroup
from apps.billing.sharing.schemas import Joining
from apps.contracts.models import Connection, Contract
from kestrel.core.money import rounded
from kestrel.core.refusals import NotFound
from kestrel.core.sql import one_of


class NoSuchGroup(NotFound):
    pass


class Seat(NamedTuple):
    """Days on which a member has one share, in millionths, and is supplied."""

    ean: str
    starts_on: date
    ends_on: date
    share: int
    capacity: str

    @property
    def may_net(self) -> bool:
        return _is_small(self.capacity)


def groups() -> QuerySet[SharingGroup]:
    return SharingGroup.objects.prefetch_related("prices", "members")


def group(group_id: str) -> SharingGroup:
    try:
        return groups().get(pk=group_id)
    except SharingGroup.DoesNotExist:
        raise NoSuchGroup(f"There is no sharing group {group_id}.") from None


def memberships(eans: Collection[str]) -> dict[tuple[str, str], tuple[Membership, ...]]:
    """By EAN and customer, as rating takes them: a row wherever a share or a price changes."""
    members = Member.objects.filter(connection__in=one_of(eans)).select_related("group")
    found: dict[tuple[str, str], dict[date, Membership]] = defaultdict(dict)
    for member in members.prefetch_related("group__prices"):
        if member.starts_on < member.until:
            rows = found[member.connection_id, member.customer_id]
            rows |= {row.starts_on: row for row in _rows_of(member)}
    return {key: tuple(rows.values()) for key, rows in found.items()}


def membership_of_newcomer(
    joining: Joining, profile: typical.Profile, *, starts_on: date, today: date
) -> tuple[Membership, ...]:
    """For a quote: as it would be if a home with this usage joined."""
    joined = group(joining.group)
    day = max(starts_on, joined.starts_on)
    new = Member(group=joined, connection_id="", share=joining.share, starts_on=day)
    if new.until <= day:
        raise checks.InvalidGroup(f"{joined.id} ends on {joined.ends_on}.")
    checks.check_shares([new, *joined.members.all()])
    others = [each for each in joined.members.all() if each.starts_on <= day < each.until]
    typical.work_out([new, *others], today=today, profile=profile)
    return tuple(_rows_of(new))


def seats(group_ids: Collection[str]) -> dict[str, list[Seat]]:
    """By group, in order of EAN."""
    supplied = Member.objects.filter(
        group__in=group_ids,
        connection__contracts__customer=F("customer"),
        connection__contracts__status=Contract.Status.SIGNED,
    )
    rows = supplied.values_list(
        "group",
        "connection",
        Greatest("starts_on", "connection__contracts__starts_on"),
        Least("ends_on", "group__ends_on", "connection__contracts__ends_on"),
        "share",
        "connection__capacity",
    )
    found: dict[str, list[Seat]] = {pk: [] for pk in group_ids}
    for pk, ean, start, end, share, capacity in rows.order_by():
        if start < (end := end or date.max):
            found[pk].append(Seat(ean, start, end, int(share * WHOLE), capacity))
    return {pk: sorted(each) for pk, each in found.items()}


def _rows_of(member: Member) -> Iterator[Membership]:
    prices = list(member.group.prices.all())
    first = Membership(
        starts_on=member.starts_on,
        group=member.group_id,
        name=member.group.name,
        share=trimmed(member.share),
        price=trimmed((in_force(prices, member.starts_on) or prices[0]).price),
        takes=_part(member.typical_taken, member.typical_import),
        gives=_part(member.typical_given, member.typical_export),
    )
    yield first
    for each in prices:
        if member.starts_on < each.starts_on < member.until:
            yield replace(first, starts_on=each.starts_on, price=trimmed(each.price))
    if member.until < date.max:
        yield Membership(member.until)


def _part(some: int, whole: int) -> Decimal:
    return rounded(Fraction(some, whole or 1), 3)


@cache
def _is_small(capacity: str) -> bool:
    return Connection(capacity=capacity).is_small
