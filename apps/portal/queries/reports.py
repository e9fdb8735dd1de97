"""For the API: an EAN's usage, whoever had the connection, and a contract's costs."""

from datetime import date, datetime

from django.db.models import Max, Min
from django.utils import timezone

from apps.billing import queries as billing
from apps.contracts.models import Connection, Contract
from apps.metering.models import Point as MeteringPoint
from apps.portal.models import DaySummary
from apps.portal.queries.usage import Point, Window, ean_up_to
from apps.portal.schemas import (
    CaveatOut,
    CostPointOut,
    CostsOut,
    EstimatedPoint,
    EstimatesBeyond,
    Totals,
    UsageOut,
    UsagePoint,
)
from apps.portal.sums import Sums, Volumes
from apps.portal.zooms import Resolution
from kestrel.core.limits import DAYS_IN_DETAIL
from kestrel.core.notation import in_units
from kestrel.core.periods import DAY, Period
from kestrel.core.refusals import NotFound, Refusal


class UnknownEan(NotFound):
    pass


class PeriodTooLong(Refusal):
    pass


def usage_report(
    ean: str, *, start: date | None, end: date | None, resolution: Resolution, today: date
) -> UsageOut:
    unit = _unit_of(ean)
    period = Period(start, end) if start and end else _days_with_data(ean, start, end, today)
    _check_length(period, resolution)
    window = Window(ean, period, [period], ean_up_to(ean))
    read = window.detailed if resolution.is_within_day else window.summarised
    points = read(resolution)
    total = Sums.total(point.tally for point in points)
    return UsageOut(
        ean=ean,
        unit=unit,
        from_=period.start,
        to=period.end,
        resolution=resolution,
        usage_up_to=window.up_to,
        totals=_totals(total.counted),
        missing_intervals=sum(point.missing for point in points),
        estimated_intervals=total.estimated.intervals,
        points=[_shown(point) for point in points if point.due],
        estimates_beyond=EstimatesBeyond(
            totals=_totals(total.beyond),
            intervals=total.beyond.intervals,
            points=[
                EstimatedPoint(start=point.starts_at, **dict(_totals(point.tally.beyond)))
                for point in points
                if point.tally.beyond.intervals
            ],
        ),
    )


def cost_report(
    contract: Contract, *, start: date | None, end: date | None, resolution: Resolution, today: date
) -> CostsOut:
    so_far = min(today + DAY, contract.ends_on or date.max)
    end = end or max(so_far, (start or contract.starts_on) + DAY)
    period = Period(start or min(contract.starts_on, end - DAY), end)
    _check_length(period, resolution)
    found = billing.costs([contract], resolution.bounds(period), today=today)
    caveats = {each.code: each.detail for each in found.caveats}
    return CostsOut(
        contract=contract.pk,
        from_=period.start,
        to=period.end,
        resolution=resolution,
        costs_up_to=found.until,
        total=found.total,
        points=[CostPointOut(start=at, cost=point.cost) for at, point in found.points.items()],
        caveats=[
            CaveatOut(code=code, detail=detail)
            for code, detail in (_left_out(contract, period, found.until) | caveats).items()
        ],
    )


def _left_out(contract: Contract, asked: Period, until: datetime | None) -> dict[str, str]:
    """Why the figures stop short of what was asked, if they do."""
    days = asked.within(contract.starts_on, contract.ends_on)
    if days is None:
        return {"outside_contract": f"{contract} has no day from {asked}."}
    if until == days.ends_at:
        return {}
    since = f"{timezone.localtime(until or days.starts_at):%Y-%m-%d %H:%M}"
    return {"missing_readings": f"There are no readings from {since} on; the figures stop there."}


def _check_length(period: Period, resolution: Resolution) -> None:
    if resolution.is_within_day:
        DAYS_IN_DETAIL.check(period.days, PeriodTooLong)


def _unit_of(ean: str) -> str:
    for model in (Connection, MeteringPoint):
        if commodity := model.objects.filter(pk=ean).values_list("commodity", flat=True).first():
            return "m3" if commodity == "gas" else "kWh"
    raise UnknownEan(f"There is no connection {ean}, and it has no readings.")


def _days_with_data(ean: str, start: date | None, end: date | None, today: date) -> Period:
    known = DaySummary.objects.filter(ean=ean).aggregate(first=Min("day"), last=Max("day"))
    end = end or max(known["last"] or today, start or date.min) + DAY
    return Period(start or min(known["first"] or today, end - DAY), end)


def _totals(volumes: Volumes) -> Totals:
    return Totals(import_=in_units(volumes.imported), export=in_units(volumes.exported))


def _shown(point: Point) -> UsagePoint:
    return UsagePoint(
        start=point.starts_at,
        import_=in_units(point.imported),
        export=in_units(point.exported),
        missing_intervals=point.missing,
        estimated_intervals=point.tally.estimated.intervals,
        complete=point.is_complete,
    )
