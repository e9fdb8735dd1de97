"""What a group's members must be, and the refusals that say where they are not."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import combinations

from django.utils import timezone

from apps.billing.sharing.models import Member
from apps.contracts.models import Commodity, Connection, Contract
from apps.contracts.operations import ConsentNeeded
from apps.metering import queries as metering
from kestrel.core.periods import DAY
from kestrel.core.refusals import Refusal

DAYS_LOOKED_AT = 7


class InvalidGroup(Refusal):
    pass


class SharesOverOne(Refusal):
    pass


class MemberTwice(Refusal):
    pass


class NotElectricity(Refusal):
    pass


class NotSupplied(Refusal):
    pass


class NoQuarterHourData(Refusal):
    pass


def check_shares(members: Iterable[Member]) -> None:
    """A member that is no longer supplied counts too, since its contract can be reopened."""
    changes: dict[date, Decimal] = defaultdict(Decimal)
    for each in members:
        if each.starts_on < each.until:
            changes[each.starts_on] += each.share
            changes[each.until] -= each.share
    total = Decimal(0)
    for day, change in sorted(changes.items()):
        if (total := total + change) > 1:
            raise SharesOverOne(
                f"The shares add up to {total.normalize():f} on {day}; 1 is the most."
            )


def check_apart(members: Iterable[Member]) -> None:
    by_ean = defaultdict(list)
    for each in members:
        by_ean[each.connection_id].append(each)
    for ean, own in by_ean.items():
        for one, other in combinations(own, 2):
            if (day := max(one.starts_on, other.starts_on)) < min(one.until, other.until):
                where = f"both {one.group_id} and {other.group_id}"
                where = f"{one.group_id} twice" if one.group_id == other.group_id else where
                raise MemberTwice(f"{ean} would be in {where} on {day}.")


def supplying(members: Sequence[Member]) -> list[Contract]:
    """For each, the first contract on its days: of its customer, if it names one."""
    eans = {each.connection_id for each in members}
    for ean in Connection.objects.filter(pk__in=eans, commodity=Commodity.GAS).values_list(
        "pk", flat=True
    ):
        raise NotElectricity(f"{ean} is a gas connection, and only electricity is shared.")
    contracts = defaultdict(list)
    for contract in Contract.objects.filter(connection__in=eans).order_by("starts_on"):
        contracts[contract.connection_id].append(contract)
    return [_first_of(each, contracts[each.connection_id]) for each in members]


def check_quarter_hours(joining: Sequence[tuple[Member, Contract]], *, today: date) -> None:
    """By a meter's latest days. One whose supply has yet to begin need not have sent anything."""
    extents = metering.extents([member.connection_id for member, _ in joining])
    days = []
    for member, contract in joining:
        ean = member.connection_id
        extent = extents.get((ean, metering.Direction.IMPORT))
        if extent and extent.measured_until:
            last = min(timezone.localdate(extent.measured_until), member.until)
            days += [(ean, last - DAY * back) for back in range(DAYS_LOOKED_AT)]
        elif contract.starts_on < today:
            raise NoQuarterHourData(
                f"{ean} has sent no import readings, and a member needs them per quarter-hour."
                " Upload some first."
            )
    if days:
        finest = metering.read_days(days)[0].qualities.reshape(len(days) // DAYS_LOOKED_AT, -1)
        for (ean, _), quality in zip(days[::DAYS_LOOKED_AT], finest.max(axis=1), strict=True):
            if quality < metering.Quality.MEASURED:
                raise NoQuarterHourData(
                    f"The latest readings of {ean} are not per quarter-hour, which a member needs."
                )


def refuse_to_stop_reading(running: Iterable[Contract], today: date, **signal: object) -> None:
    """Without one member's quarter-hours, no member could be billed."""
    for contract in running:
        own = Member.objects.filter(
            connection=contract.connection_id, customer=contract.customer_id
        )
        if member := next((each for each in own if each.until > today), None):
            raise ConsentNeeded(
                f"{member.connection_id} has a share in {member.group_id}, which needs "
                "quarter-hour data. End the share first."
            )


def _first_of(member: Member, contracts: Sequence[Contract]) -> Contract:
    for each in contracts:
        overlaps = each.starts_on < member.until and member.starts_on < (each.ends_on or date.max)
        if overlaps and member.customer_id in (None, "", each.customer_id):
            return each
    whom = f" to {member.customer_id}" if member.customer_id else ""
    raise NotSupplied(
        f"We do not supply {member.connection_id}{whom} from {member.starts_on},"
        " and only connections that we supply can share."
    )
