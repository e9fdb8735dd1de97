"""One connection's usage: the chart, its table and its download."""

from dataclasses import dataclass, replace
from datetime import date
from urllib.parse import urlencode

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.dateparse import parse_date
from django.utils.translation import gettext as _

from apps.billing.queries import shared_volumes
from apps.contracts.models import Commodity
from apps.metering.queries import off_peak_mask
from apps.portal.charts.rows import (
    OFF_PEAK,
    Row,
    beside,
    percent_more_than_earlier,
    remarks_on,
    total_of,
)
from apps.portal.charts.table import Column, columns_of
from apps.portal.charts.usage import usage_chart
from apps.portal.queries.costs import Cost, cost_of, cost_so_far
from apps.portal.queries.supplies import Supply
from apps.portal.sums import Mask
from apps.portal.visits import Visit, portal_page
from apps.portal.zooms import Resolution, Zoom
from kestrel.core import notation
from kestrel.core.periods import DAY, Period
from kestrel.core.spreadsheets import local_csv_download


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
        return cls(supply, zoom, day, asked.get("unit") == "eur")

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

    def figures(self, period: Period) -> "Figures":
        window, resolution = self.supply.window(period), self.zoom.resolution
        connection = self.supply.connection
        rates: dict[str, Mask] = {}
        if resolution == Resolution.YEAR:
            points = window.summarised(resolution)
        else:
            is_gas = connection.commodity == Commodity.GAS
            rates = self.supply.rate_masks(period)
            off_peak_from = None if is_gas or rates else connection.off_peak_from
            points = window.detailed(resolution, off_peak_from, rates)
            if off_peak_from:
                rates = {OFF_PEAK: off_peak_mask(period, off_peak_from)}
        cost = cost_of(self.supply, resolution.bounds(period)) if self.in_euros else None
        priced = cost.points if cost else {}
        read_until = self.supply.usage_up_to or period.starts_at
        shared = shared_volumes(
            self.supply.contracts, resolution.bounds(period), until=read_until, rates=rates
        )
        rows = [
            Row(self.zoom, x, priced.get(x.starts_at), shared=shared.get(x.starts_at))
            for x in points
        ]
        return Figures(period, rows, total_of(rows, period), cost)

    def compared(self) -> tuple["Figures", "Figures | None"]:
        """Its own period, and the same a year earlier if that has readings."""
        own = self.figures(self.period)
        earlier = (
            None if self.zoom == Zoom.YEARS else self.figures(self.zoom.year_before(own.period))
        )
        if not (earlier and earlier.total.point.has_figures):
            return own, None
        return replace(own, rows=beside(own.rows, earlier.rows)), earlier

    def table(self, own: "Figures", earlier: "Figures | None") -> tuple[list[Column], list[Row]]:
        rows, unit = [row for row in own.rows if row.is_shown], self.supply.connection.unit
        name = notation.days(earlier.period) if earlier else ""
        return list(columns_of(rows, unit, in_euros=self.in_euros, earlier_name=name)), rows


@dataclass(frozen=True)
class Figures:
    period: Period
    rows: list[Row]
    total: Row
    # Only in euros, where each row has its part of it.
    cost: Cost | None


@portal_page
def usage(visit: Visit, ean: str | None = None) -> HttpResponse:
    if not ean and not visit.supplies:
        return visit.page("no_contract", "usage")
    stamp, choice = visit.stamp, Choice.of(visit, ean)
    supply, period, in_euros = choice.supply, choice.period, choice.in_euros
    own, earlier = choice.compared()
    columns, rows = choice.table(own, earlier)
    cost = own.cost if in_euros else cost_so_far(supply, supply.window(period))
    remarks = remarks_on(own.total, supply.connection.unit)
    if in_euros and cost:
        remarks.append(_("The bars include fixed costs, tax and VAT."))
    if in_euros and cost and own.total.exported:
        remarks.append(
            _("Any net metering counts over your whole contract year, as on an invoice.")
        )
    return visit.page(
        "usage",
        "usage",
        stamp=stamp,
        supply=supply,
        unit=supply.connection.unit,
        freshness=visit.freshness[supply.ean],
        period_name=notation.day(choice.day, "D j F Y")
        if choice.zoom == Zoom.DAY
        else notation.days(period),
        chart=usage_chart(
            own.rows, supply.connection, period, in_euros=in_euros, link=choice.url_into
        ),
        columns=columns,
        rows=[
            (row, choice.url_into(row), [(each, each.amount(row)) for each in columns])
            for row in rows
        ],
        total=own.total,
        earlier=earlier,
        percent_more=percent_more_than_earlier(own.rows),
        cost=cost,
        remarks=remarks,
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
        ],
        "before": choice.url_on(choice.period.start - DAY),
        "after": choice.url_on(choice.period.end),
        "download": choice.url("usage_csv"),
        "download_quarters": choice.zoom not in (Zoom.DAY, Zoom.YEARS)
        and choice.url("usage_csv", per="quarter"),
    }


@portal_page
def usage_csv(visit: Visit, ean: str) -> HttpResponseBase:
    """The page's table; or the same days by quarter-hour, without the year before."""
    choice = Choice.of(visit, ean)
    period = choice.period
    if visit.request.GET.get("per") == "quarter" and choice.zoom != Zoom.YEARS:
        choice = replace(choice, zoom=Zoom.DAY)
        columns, rows = choice.table(choice.figures(period), None)
    else:
        columns, rows = choice.table(*choice.compared())
    return local_csv_download(
        f"usage-{ean}-{period.start}-{choice.zoom.resolution}.csv",
        [_("Period"), *(column.heading for column in columns), _("Notes")],
        [
            [row.full_title, *(column.amount(row) for column in columns), ". ".join(row.notes)]
            for row in rows
        ],
    )
