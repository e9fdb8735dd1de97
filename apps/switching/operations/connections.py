"""Master data and agreed readings, passed on to the connection and its meter."""

from datetime import date, datetime
from typing import Any

from django.db.models import QuerySet

from apps.contracts import operations as contracts
from apps.contracts.models import Commodity, Connection
from apps.contracts.queries import grid_fees
from apps.contracts.schemas import ConnectionChange
from apps.metering import operations as metering
from apps.metering.models import RegisterReading
from apps.metering.queries import ReadingRefused
from apps.metering.schemas import Registers
from apps.switching.models import MarketNotice
from apps.switching.schemas import AgreedReading, MasterData
from kestrel.core import notation
from kestrel.core.periods import midnight
from kestrel.core.refusals import Conflict, Refusal

Kind, Status = MarketNotice.Kind, MarketNotice.Status


class WrongCapacity(Refusal):
    pass


class NoGridFees(Conflict):
    pass


class InvalidReading(Refusal):
    pass


def check_capacity(capacity: str | None, commodity: str) -> None:
    if capacity and capacity.startswith("G") != (commodity == Commodity.GAS):
        raise WrongCapacity(f"{capacity} is not a capacity for {commodity}.")


def apply_master_data(notice: MarketNotice, now: datetime) -> None:
    """What a notice of a later date has said already stays."""
    connection = Connection.objects.filter(pk=notice.ean).first()
    if connection is None:
        notice.outcome = "Kestrel does not know this connection yet."
        return
    later = _master_data(notice.ean).filter(on__gt=notice.on, status=Status.APPLIED)
    overruled = {name for each in later for name in each.content}
    told = {name: value for name, value in notice.content.items() if name not in overruled}
    data = MasterData.model_validate(told)
    check_capacity(data.capacity, connection.commodity)
    change = {name: value for name, value in told.items() if name in ConnectionChange.model_fields}
    notice.status = Status.APPLIED
    notice.outcome = "The connection is up to date." if told else "Later master data came first."
    if fees := _fees_across(connection, data, notice.on):
        change["grid_fees"], notice.needs_attention = fees, True
        notice.outcome = (
            f"Its grid fees change on {notation.day(notice.on)}. To leave the days before that "
            "alone it now has fees of its own, which do not follow new shared ones."
        )
    contracts.change_connection(notice.ean, ConnectionChange.model_validate(change))
    if data.meter:
        metering.note_meter(
            notice.ean,
            commodity=connection.commodity,
            serial=data.meter,
            digits=data.digits,
            multiplier=data.multiplier,
        )


def apply_reading(notice: MarketNotice, now: datetime) -> None:
    """It bounds the use on both sides of its day, whichever contract that is billed to."""
    told = AgreedReading.model_validate(notice.content)
    read_at = told.read_at or midnight(notice.on)
    meter = told.meter or _first_meter(notice, read_at)
    registers: dict[str, Any] = vars(told) | {"read_at": read_at, "meter": meter}
    try:
        result = metering.enter_agreed_reading(Registers(ean=notice.ean, **registers), now=now)
    except ReadingRefused as refusal:
        raise InvalidReading(str(refusal)) from None
    notice.status = Status.APPLIED
    notice.outcome = " ".join(["It is stored.", *(each.detail for each in result.warnings)])


def _master_data(ean: str) -> QuerySet[MarketNotice]:
    return MarketNotice.objects.filter(ean=ean, kind=Kind.MASTER_DATA).order_by("on", "pk")


def _first_meter(notice: MarketNotice, read_at: datetime) -> str:
    """That of the master data. After another reading, metering knows whose this one is."""
    if RegisterReading.objects.filter(meter__point=notice.ean, read_at__lt=read_at).exists():
        return ""
    named = _master_data(notice.ean).filter(content__has_key="meter")
    told = named.filter(on__lte=notice.on).last() or named.first()
    return str(told.content["meter"]) if told else ""


def _fees_across(connection: Connection, data: MasterData, on: date) -> list[dict[str, Any]]:
    """The old shared fees up to that day and the new ones from it, if earlier days were supplied.

    An operator and a capacity have no date, so a change would otherwise reprice the past.
    """
    changed = Connection(
        ean=connection.ean,
        grid_operator=data.grid_operator or connection.grid_operator,
        capacity=data.capacity or connection.capacity,
    )
    if connection.own_grid_fees or not connection.contracts.filter(starts_on__lt=on).exists():
        return []
    [old], [new] = grid_fees([connection]).values(), grid_fees([changed]).values()
    if not old or old == new:
        return []
    in_force = [fee for fee in new or [] if fee.starts_on <= on]
    if not (new and in_force):
        raise NoGridFees(
            f"Enter the grid fees of {changed.grid_operator} {changed.capacity} from "
            f"{notation.day(on)}, and try it again."
        )
    fees = [
        *(fee for fee in old if fee.starts_on < on),
        in_force[-1]._replace(starts_on=on),
        *new[len(in_force) :],
    ]
    return [{"from": fee.starts_on, "per_day": fee.value} for fee in fees]
