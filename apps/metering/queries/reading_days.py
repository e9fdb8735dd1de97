"""The days on which a bill is cut, and the contracts whose meters say nothing of them."""

from datetime import date, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    DateField,
    DateTimeField,
    Exists,
    F,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Value,
)
from django.db.models.functions import Cast, Least, TruncDate

from apps.contracts.models import Contract, Ending, MoveLeg
from apps.metering.models import Channel, CustomerReading, Day, RegisterReading
from kestrel.core.periods import DAY

# A reading from this long before a day to this long after it will do for that day.
BEFORE, AFTER = timedelta(days=5), timedelta(days=14)
ASKED_AHEAD = timedelta(days=3)
NETTING_ENDS = date(2027, 1, 1)
# A date in SQL starts at midnight UTC, which is this much after the local one at most.
LARGEST_OFFSET = timedelta(hours=2)


class Occasion(StrEnum):
    """Of two on one day, the first in the alphabet is named."""

    LEAVING = "leaving"
    MOVING_IN = "moving_in"
    NEW_YEAR = "new_year"
    SETTLEMENT = "settlement"  # the contract's anniversary


class WantedReading(NamedTuple):
    customer_id: str
    day: date
    occasion: str
    ean: str


class _Anniversary(Func):
    """Of a start, the last one up to a day."""

    arity = 2
    output_field = DateField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> Any:
        (start, _), (day, values) = map(compiler.compile, self.get_source_expressions())
        years = f"extract(year FROM age({day}::date, {start}))::int"
        return f"({start} + make_interval(years => {years}))::date", values


def year_end(today: date) -> date:
    """The 1 January that matters now: from December the next, and none before netting ends."""
    return max(date(today.year + (today.month == 12), 1, 1), NETTING_ENDS)


def contracts_without_reading(day: date, *, today: date) -> QuerySet[Contract]:
    """Those supplied up to or across this day with no interval data or register reading near it.

    For a day to come, a meter that sends intervals now is trusted to go on.
    """
    return _unread(_supplied_until(Value(day)), today)


def wanted_readings(
    customer_id: str | None = None, *, today: date, days_back: timedelta = AFTER
) -> list[WantedReading]:
    """What customers should be asked for now. Who has sent one that waits for staff is not."""
    first, last = today - days_back, today + ASKED_AHEAD
    signed, leaving = Contract.objects, Q(move_legs__under_way=True)
    going_on = [Ending.Cause.PRODUCT_CHANGE, Ending.Cause.ROLLOVER]
    final = Ending.objects.filter(contract=OuterRef("pk"), revoked_at=None).exclude(
        cause__in=going_on
    )
    moved_in = Contract.of_any_status.filter(
        status__in=[Contract.Status.SIGNED, Contract.Status.RESERVED],
        pk__in=MoveLeg.objects.values("new_contract"),
        starts_on__lte=today,
    )
    anniversary = _Anniversary("starts_on", Value(last + DAY))  # SQL ages 29 February late
    occasions: list[tuple[Occasion, QuerySet[Any]]] = [
        (Occasion.LEAVING, signed.filter(Exists(final)).annotate(day=F("ends_on"))),
        (Occasion.LEAVING, signed.filter(leaving).annotate(day=F("move_legs__move__move_out_on"))),
        (Occasion.MOVING_IN, moved_in.annotate(day=F("starts_on"))),
        (Occasion.NEW_YEAR, _supplied_until(Value(date(last.year, 1, 1)))),
        (Occasion.SETTLEMENT, _supplied_until(anniversary)),
    ]
    sent = CustomerReading.objects.filter(
        contract=OuterRef("pk"),
        status=CustomerReading.Status.WAITING,
        read_at__gte=OuterRef("day") - BEFORE - LARGEST_OFFSET,
    )
    own = Q(customer=customer_id) if customer_id else Q()
    one, *others = (
        _unread(contracts.filter(own, ~Exists(sent), day__range=(first, last)), today)
        .annotate(occasion=Value(occasion.value))
        .values_list("customer", "day", "occasion", "connection")
        for occasion, contracts in occasions
    )
    found: dict[tuple[str, date, str], WantedReading] = {}
    for wanted in sorted(map(WantedReading._make, one.union(*others))):
        found.setdefault((wanted.customer_id, wanted.day, wanted.ean), wanted)
    return list(found.values())


def _supplied_until(day: Value | Func) -> QuerySet[Contract]:
    """With `day`, which lies after their start."""
    contracts = Contract.objects.annotate(day=day)
    return contracts.filter(Q(ends_on=None) | Q(ends_on__gte=F("day")), starts_on__lt=F("day"))


def _unread(contracts: QuerySet[Any], today: date) -> QuerySet[Contract]:
    """Each has a `day`."""
    channel, day = Cast(OuterRef("connection_id"), BigIntegerField()) * 2, OuterRef("day")
    near = Q(day__gte=Cast(Least(day, Value(today)), DateField()) - BEFORE, day__lte=day + AFTER)
    intervals = Day.objects.filter(near, channel=channel, peak__isnull=False)
    ends_at = Func(F("end_slot") * 900.0, function="to_timestamp", output_field=DateTimeField())
    tails = Channel.objects.exclude(tail=b"").annotate(day=TruncDate(ends_at))
    readings = RegisterReading.objects.filter(
        channel=channel,
        status=RegisterReading.Status.COUNTED,
        read_at__gte=day - BEFORE - LARGEST_OFFSET,
        read_at__lte=day + AFTER,
    )
    return contracts.filter(
        ~Exists(intervals), ~Exists(tails.filter(near, pk=channel)), ~Exists(readings)
    )
