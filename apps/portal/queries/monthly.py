"""What the monthly mail says, and who is to get it."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from apps.contracts import queries as contracts
from apps.contracts.models import Connection, Customer
from apps.portal.charts.rows import Row
from apps.portal.models import DaySummary, MonthlyMail
from apps.portal.queries.costs import Cost, cost_so_far
from apps.portal.queries.supplies import Supply
from apps.portal.zooms import Resolution, Zoom
from kestrel.core.periods import Period


@dataclass(frozen=True)
class MonthlyUse:
    connection: Connection
    row: Row
    cost: Cost | None


def wants_monthly_mail(customer: Customer) -> bool:
    return not MonthlyMail.objects.filter(customer=customer, wanted=False).exists()


def awaiting_mail(month: Period) -> QuerySet[Customer]:
    """Those supplied at the month's end, with readings in it, who have not been dealt with."""
    readings = DaySummary.objects.filter(
        ean=OuterRef("connection"), day__gte=month.start, day__lt=month.end
    )
    supplied = contracts.contracts_on(month.last_day).filter(
        Exists(readings), customer=OuterRef("pk")
    )
    return (
        Customer.objects.filter(Exists(supplied))
        .exclude(email="")
        .exclude(monthly_mail__wanted=False)
        .exclude(monthly_mail__done_until__gte=month.end)
        .order_by("pk")
    )


def monthly_use(supply: Supply, month: Period) -> MonthlyUse:
    def point_of(period: Period) -> Row:
        [point] = supply.window(period).summarised(Resolution.MONTH)
        return Row(Zoom.YEAR, point)

    earlier = point_of(Zoom.MONTH.year_before(month))
    row = Row(
        Zoom.YEAR, point_of(month).point, earlier=earlier if earlier.point.is_complete else None
    )
    return MonthlyUse(supply.connection, row, cost_so_far(supply, supply.window(month)))
