"""Parts of the portal for the admin's pages."""

from django.urls import reverse
from django.utils.safestring import SafeString

from apps.portal.charts import usage as charts
from apps.portal.charts.rows import Row
from apps.portal.queries.costs import Cost, cost_so_far
from apps.portal.queries.supplies import Supply
from apps.portal.zooms import Zoom
from kestrel.core.periods import DAY, Period


def usage_chart(supply: Supply) -> SafeString:
    """A bar for each of the 31 days up to the last one with readings."""
    period = Period(supply.latest_day - 30 * DAY, supply.latest_day + DAY)
    points = supply.window(period).summarised(Zoom.MONTH.resolution)
    return charts.usage_chart([Row(Zoom.MONTH, each) for each in points], supply.connection, period)


def recent_costs(supply: Supply) -> list[tuple[Period, Cost]]:
    """Of the last month and year with figures, as the customer sees them."""
    periods = Period.month_of(supply.latest_day), Period.year_of(supply.latest_day)
    return [(days, cost) for days in periods if (cost := cost_so_far(supply, supply.window(days)))]


def staff_view_url(customer_id: str) -> str:
    """Opens the customer's portal, read-only, for staff who may see customers and invoices."""
    return reverse("portal:view_as", args=[customer_id])
