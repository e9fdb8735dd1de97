"""One connection's usage: the chart, its table and its download."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from urllib.parse import urlencode

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.dateparse import parse_date
from django.utils.translation import gettext as _

from apps.contracts.models import Commodity
from apps.portal.charts.rows import Row, beside, percent_more_than_earlier, remarks_on, total_of
from apps.portal.charts.usage import usage_chart
from apps.portal.queries.costs import cost_so_far, costs_per_point
from apps.portal.queries.supplies import Supply
from apps.portal.queries.usage import Point, Window
from apps.portal.visits import Visit, portal_page
from apps.portal.zooms import Resolution, Zoom
from kestrel.core import notation
from kestrel.core.periods import DAY, Period
from kestrel.core.spreadsheets import csv_download

CSV_HEADER = [
    "start", "end", "unit", "import", "import_normal", "import_off_peak", "export",
    "missing_intervals", "estimated_intervals",
]  # fmt: skip


@dataclass(frozen=True)
class Choice:
    """What the address asks for. A part that makes no sense falls back to the latest month."""

    supply: Supply
    zoom: Zoom
    day: date
    in_euros: bool

    @classmethod
    def of(cls, visit: Visit, ean: str | None) -> "Choice":
        supply, asked = visit.supply(ean) if ean else visit.supplies[0], visit.request.GET
        zoom = Zoom(asked["view"]) if asked.get("view") in Zoom.values else Zoom.MONTH
        try:
            day = parse_date(asked.get("on", "")) or supply.latest_day
        except ValueError:
            day = supply.latest_day
        day = min(max(day, supply.so_far.start), supply.so_far.last_day)
        return cls(supply, zoom, day, asked.get("unit") == "eur" and zoom != Zoom.YEARS)

    @property
    def period(self) -> Period:
        period = self.zoom.around(self.day)
        if self.zoom == Zoom.YEARS:
            return Period(
                max(period.start, Period.year_of(self.supply.so_far.start).start), period.end
            )
        return period

    def url(self, page: str = "usage", **more: str) -> str:
        query = {"view": self.zoom.value, "on": self.day} | (
            {"unit": "eur"} if self.in_euros else {}
        )
        return f"{reverse(f'portal:{page}', args=[self.supply.ean])}?{urlencode(query | more)}"

    def url_on(self, day: date) -> str:
        return replace(self, day=day).url() if day in self.supply.so_far else ""

    def url_into(self, row: Row) -> str:
        return replace(self, zoom=self.zoom.closer, day=row.day).url() if self.zoom.closer else ""

    def points(self, window: Window, resolution: Resolution) -> list[Point]:
        if resolution == Resolution.YEAR:
            return window.summarised(resolution)
        connection = self.supply.connection
        is_gas = connection.commodity == Commodity.GAS
        return window.detailed(resolution, None if is_gas else connection.off_peak_from)

    def rows(self, window: Window) -> list[Row]:
        points = self.points(window, self.zoom.resolution)
        each = costs_per_point(self.supply, window, points) if self.in_euros else {}
        return [Row(self.zoom, point, each.get(point.starts_at)) for point in points]


@portal_page
def usage(visit: Visit, ean: str | None = None) -> HttpResponse:
    if not ean and not visit.supplies:
        return visit.page("no_contract", "usage")
    stamp, choice = visit.stamp, Choice.of(visit, ean)
    supply, zoom, period = choice.supply, choice.zoom, choice.period
    window, earlier_total, cost = supply.window(period), None, None
    rows = choice.rows(window)
    if zoom != Zoom.YEARS:
        year_before = zoom.year_before(period)
        earlier = choice.rows(supply.window(year_before))
        rows, earlier_total = beside(rows, earlier), total_of(earlier, year_before)
        cost = cost_so_far(supply, window) if any(row.point.has_figures for row in rows) else None
    total = total_of(rows, period)
    return visit.page(
        "usage",
        "usage",
        stamp=stamp,
        supply=supply,
        unit=supply.connection.unit,
        freshness=visit.freshness[supply.ean],
        period_name=notation.day(choice.day, "D j F Y")
        if zoom == Zoom.DAY
        else notation.days(period),
        chart=usage_chart(
            rows, supply.connection, period, in_euros=choice.in_euros, link=choice.url_into
        ),
        rows=[(row, choice.url_into(row)) for row in rows if row.is_shown],
        total=total,
        earlier_total=earlier_total,
        percent_more=percent_more_than_earlier(rows),
        cost=cost,
        in_euros=choice.in_euros,
        remarks=list(_remarks(choice, total, has_cost=cost is not None)),
        **_links(visit, choice),
    )


def _links(visit: Visit, choice: Choice) -> dict[str, object]:
    units = [(choice.supply.connection.unit, False), ("€", True)]
    return {
        "connections": visit.switch(choice.supply, lambda to: replace(choice, supply=to).url()),
        "zooms": [(z.label, replace(choice, zoom=z).url(), z == choice.zoom) for z in Zoom],
        "units": [
            (text, replace(choice, in_euros=in_euros).url(), in_euros == choice.in_euros)
            for text, in_euros in units
            if choice.zoom != Zoom.YEARS
        ],
        "before": choice.url_on(choice.period.start - DAY),
        "after": choice.url_on(choice.period.end),
        "download": choice.url("usage_csv"),
        "download_quarters": choice.zoom not in (Zoom.DAY, Zoom.YEARS)
        and choice.url("usage_csv", per="quarter"),
    }


def _remarks(choice: Choice, total: Row, *, has_cost: bool) -> Iterator[str]:
    yield from remarks_on(total, choice.supply.connection.unit)
    if choice.in_euros and has_cost:
        yield _("The bars include tax and VAT, and leave out the fixed costs per day.")
    if choice.in_euros and has_cost and total.exported:
        yield _("Any net metering counts within this period only, so an invoice can differ.")
    if total.point.has_figures and choice.zoom != Zoom.YEARS and not has_cost:
        yield _("Some prices of this period are not known yet, so it has no cost.")


@portal_page
def usage_csv(visit: Visit, ean: str) -> HttpResponseBase:
    choice = Choice.of(visit, ean)
    per_quarter = visit.request.GET.get("per") == "quarter" and choice.zoom != Zoom.YEARS
    resolution = Resolution.QUARTER if per_quarter else choice.zoom.resolution
    points = choice.points(choice.supply.window(choice.period), resolution)
    unit = choice.supply.connection.unit.replace("³", "3")
    lines = (
        [
            *(point.starts_at, point.ends_at, unit),
            *(row.imported, row.normal, row.off_peak, row.exported),
            *(point.missing, point.tally.estimated.intervals),
        ]
        for point in points
        if point.due
        for row in [Row(choice.zoom, point)]
    )
    return csv_download(f"usage-{ean}-{choice.period.start}-{resolution}.csv", CSV_HEADER, lines)
