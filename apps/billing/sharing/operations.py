"""Setting up groups. Any of it may be backdated: the next bill run corrects the members' bills."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

from django.db import IntegrityError, transaction
from django.db.models import Count, Exists, OuterRef

from apps.billing.operations.takeover import rate_openings_again
from apps.billing.sharing import checks, pools, queries, typical
from apps.billing.sharing.checks import InvalidGroup
from apps.billing.sharing.models import GroupPrice, InvoicedPool, Member, SharingGroup, StoredPool
from apps.billing.sharing.schemas import GroupChange, GroupForm, MemberForm, SharesForm
from apps.contracts.models import Connection, Contract
from apps.contracts.operations.rows import AlreadyExists
from apps.contracts.queries import contracts_on
from kestrel.core.limits import GROUP_SHARES
from kestrel.core.periods import DAY

# Longer than any bill run holds a pool before it commits the invoices.
REPLACED_POOL_IS_KEPT = timedelta(hours=2)


@dataclass(frozen=True)
class TakenOverShare:
    group_id: str
    name: str
    starts_on: date
    # The group's, from that day.
    price: Decimal
    member: MemberForm


@transaction.atomic
def add_groups(forms: Sequence[GroupForm], *, today: date) -> list[SharingGroup]:
    for form in forms:
        group = SharingGroup(form.id, form.name, form.starts_on, form.ends_on)
        _check_days(group)
        try:
            group.save(force_insert=True)
        except IntegrityError:
            raise AlreadyExists(f"The sharing group {form.id} exists already.") from None
        _set_prices(
            group, {form.starts_on: form.price} | {x.starts_on: x.price for x in form.prices}
        )
        _set_members(group, [_member(group, each) for each in form.members], today)
    return [queries.group(form.id) for form in forms]


@transaction.atomic
def change_group(group_id: str, change: GroupChange, *, today: date) -> SharingGroup:
    group = _locked(group_id)
    group.name = change.name or group.name
    if "ends_on" in change.model_fields_set:
        group.ends_on = change.ends_on
    _check_days(group)
    group.save()
    if change.prices is not None:
        _set_prices(group, {each.starts_on: each.price for each in change.prices})
    if change.members is None:
        _set_members(group, list(group.members.all()), today)
    else:
        _set_members(group, [_member(group, each) for each in change.members], today)
    return queries.group(group_id)


@transaction.atomic
def set_shares(group_id: str, form: SharesForm, *, today: date) -> SharingGroup:
    """Each takes the place of what its connection had from that day, up to a next occupant's."""
    group, day = _locked(group_id), form.starts_on
    named, members = {each.ean for each in form.members}, list(group.members.all())
    leaving = {each.ean for each in form.members if each.share is None}
    if strangers := leaving - {each.connection_id for each in members}:
        raise InvalidGroup(f"{min(strangers)} is no member of {group_id}, so it cannot leave.")
    occupants = dict(
        contracts_on(day).filter(connection__in=named).values_list("connection", "customer")
    )
    kept: list[Member] = []
    until: dict[str, date] = {}
    for each in members:
        if each.connection_id in named:
            if each.starts_on < day:
                each.ends_on = min(each.ends_on or day, day)
            elif each.starts_on > day and occupants.get(each.connection_id) not in (
                None,
                each.customer_id,
            ):
                until.setdefault(each.connection_id, each.starts_on)
            else:
                continue
        kept.append(each)
    members = kept + [
        _member(
            group, MemberForm(ean=x.ean, share=x.share, starts_on=day, ends_on=until.get(x.ean))
        )
        for x in form.members
        if x.share is not None
    ]
    _set_members(group, members, today)
    return queries.group(group_id)


@transaction.atomic
def remove_group(group_id: str) -> None:
    """For one that was entered by mistake: as if it had never been."""
    _locked(group_id).delete()


@transaction.atomic
def take_over_shares(shares: Sequence[TakenOverShare], *, today: date, has_readings: bool) -> None:
    """What the other system settled is taken to have been shared in the same way."""
    for group_id in sorted({each.group_id for each in shares}):
        own = [each for each in shares if each.group_id == group_id]
        first = {"name": own[0].name, "starts_on": min(each.starts_on for each in own)}
        group, _ = SharingGroup.objects.select_for_update().get_or_create(first, pk=group_id)
        if other := next((each.name for each in own if each.name != group.name), None):
            raise InvalidGroup(f"{group_id} is called {group.name}, not {other}.")
        group.starts_on = min(group.starts_on, *(each.starts_on for each in own))
        group.save()
        prices = {each.starts_on: each.price for each in group.prices.all()}
        for each in sorted(own, key=lambda each: each.starts_on):
            earlier = [prices[day] for day in sorted(prices) if day <= each.starts_on]
            is_new = earlier[-1:] != [each.price]
            if is_new and prices.setdefault(each.starts_on, each.price) != each.price:
                raise InvalidGroup(f"{group_id} has another price from {each.starts_on}.")
        _set_prices(group, prices)
        members = [*group.members.all(), *(_member(group, each.member) for each in own)]
        _set_members(group, members, today, check_readings=has_readings)
        theirs = Contract.objects.filter(connection__in={x.connection_id for x in members})
        rate_openings_again([each.pk for each in theirs.exclude(taken_over_on=None)])


def divide_large_groups(*, today: date) -> None:
    """Their running month, so that a member's page finds it done."""
    running = SharingGroup.objects.filter(starts_on__lte=today).exclude(ends_on__lt=today)
    large = running.alias(size=Count("members")).filter(size__gt=pools.LARGE_GROUP)
    for group_id in large.values_list("pk", flat=True):
        pools.current({(group_id, day.replace(day=1)) for day in (today - DAY, today)})


def forget_replaced_pools(*, now: datetime) -> None:
    """But for those that an invoice is explained from."""
    later = StoredPool.objects.filter(
        group=OuterRef("group"),
        month=OuterRef("month"),
        pk__gt=OuterRef("pk"),
        made_at__lt=now - REPLACED_POOL_IS_KEPT,
    )
    invoiced = InvoicedPool.objects.filter(group=OuterRef("group"), stamp=OuterRef("stamp"))
    StoredPool.objects.filter(Exists(later), ~Exists(invoiced)).delete()


def _locked(group_id: str) -> SharingGroup:
    if group := SharingGroup.objects.select_for_update().filter(pk=group_id).first():
        return group
    raise queries.NoSuchGroup(f"There is no sharing group {group_id}.")


def _check_days(group: SharingGroup) -> None:
    if group.ends_on and group.ends_on <= group.starts_on:
        raise InvalidGroup(f"{group.id} must end after its start on {group.starts_on}.")


def _set_prices(group: SharingGroup, prices: dict[date, Decimal]) -> None:
    if min(prices, default=None) != group.starts_on:
        raise InvalidGroup(
            f"The first price of {group.id} must start with it, on {group.starts_on}."
        )
    group.prices.all().delete()
    GroupPrice.objects.bulk_create(
        GroupPrice(group=group, starts_on=day, price=price) for day, price in prices.items()
    )


def _member(group: SharingGroup, form: MemberForm) -> Member:
    member = Member(
        group=group,
        connection_id=form.ean,
        customer_id=form.customer or "",
        share=form.share,
        starts_on=form.starts_on or group.starts_on,
        ends_on=form.ends_on,
    )
    if member.starts_on < group.starts_on:
        raise InvalidGroup(
            f"{form.ean} cannot join before {group.id} starts, on {group.starts_on}."
        )
    if member.until <= member.starts_on:
        raise InvalidGroup(
            f"The share of {form.ean} starts on {member.starts_on}, and is over by then."
        )
    return member


def _set_members(
    group: SharingGroup, members: Sequence[Member], today: date, *, check_readings: bool = True
) -> None:
    GROUP_SHARES.check(len(members), InvalidGroup)
    eans = {each.connection_id for each in members}
    # So that two groups cannot take one connection at the same moment.
    list(Connection.objects.filter(pk__in=eans).order_by("pk").select_for_update(no_key=True))
    new = [each for each in members if each.pk is None]
    contracts = checks.supplying(new)
    elsewhere = Member.objects.filter(connection__in=eans).exclude(group=group)
    checks.check_apart([*elsewhere.select_related("group"), *members])
    checks.check_shares(members)
    known = set(group.members.values_list("connection", flat=True))
    pairs = list(zip(new, contracts, strict=True))
    if check_readings:
        checks.check_quarter_hours(
            [x for x in pairs if x[0].connection_id not in known], today=today
        )
    for member, contract in pairs:
        member.customer_id = contract.customer_id

    # The shares as they will end up, and then as they are now.
    last = max((each.starts_on for each in members), default=today)
    for day in dict.fromkeys([max(last, today), max(group.starts_on, today)]):
        day = min(day, (group.ends_on or date.max) - DAY)
        typical.work_out([x for x in members if x.starts_on <= day < x.until], today=today)
    group.members.all().delete()
    Member.objects.bulk_create(members)
