"""One EAN's usage for the API, whoever had the connection."""

from datetime import date

from django.db.models import Max, Min

from apps.contracts.models import Connection
from apps.metering.models import Point as MeteringPoint
from apps.portal.models import DaySummary
from apps.portal.queries.usage import Point, Window, ean_up_to
from apps.portal.schemas import EstimatedPoint, EstimatesBeyond, Totals, UsageOut, UsagePoint
from apps.portal.sums import Sums, Volumes
from apps.portal.zooms import Resolution
from kestrel.core.notation import in_units
from kestrel.core.periods import DAY, Period
from kestrel.core.refusals import NotFound, Refusal

MOST_DAYS_IN_DETAIL = 800


class UnknownEan(NotFound):
    pass


class PeriodTooLong(Refusal):
    pass


def usage_report(
    ean: str, *, start: date | None, end: date | None, resolution: Resolution, today: date
) -> UsageOut:
    unit = _unit_of(ean)
    period = Period(start, end) if start and end else _days_with_data(ean, start, end, today)
    if resolution.is_within_day and period.days > MOST_DAYS_IN_DETAIL:
        raise PeriodTooLong(
            f"Per {resolution}, ask for at most {MOST_DAYS_IN_DETAIL} days, not {period.days}."
        )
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
    counted = point.tally.counted
    return UsagePoint(
        start=point.starts_at,
        import_=in_units(counted.imported) if counted.intervals or counted.imported else None,
        export=in_units(counted.exported) if point.has_figures else None,
        missing_intervals=point.missing,
        estimated_intervals=point.tally.estimated.intervals,
        complete=point.is_complete,
    )
