from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, get_args
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Min
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.html import format_html_join

from apps.billing.ledger.models import ClosedMonth, Posting
from apps.billing.reports import auditfile, catalogue
from apps.billing.reports.models import Report
from apps.billing.reports.tables import Cell, Table
from kestrel.core import notation
from kestrel.core.charts import CHART_MEDIA
from kestrel.core.modeladmin import DateInput, Extension, ReadOnlyAdmin, extends
from kestrel.core.periods import DAY, Period, add_months
from kestrel.core.refusals import Refusal
from kestrel.core.spreadsheets import Format

MOST_ROWS = 500
IN_RANGE = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2099, 12, 31))]


class ReportForm(forms.Form):
    report = forms.ChoiceField(choices=[(table.name, table.title) for table in catalogue.TABLES])
    first_day = forms.DateField(widget=DateInput, validators=IN_RANGE)
    last_day = forms.DateField(widget=DateInput, validators=IN_RANGE)

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["last_day"] < self.cleaned_data["first_day"]:
            self.add_error("last_day", "It lies before the first day.")


@admin.register(Report)
class ReportAdmin(ReadOnlyAdmin[Report]):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("", view(self.show), name="reports_report_changelist"),
            path("auditfile/", view(self.show), {"audit": True}, name="reports_report_auditfile"),
        ]

    def show(self, request: HttpRequest, audit: bool = False) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        today = timezone.localdate()
        form = ReportForm(_asking("trial-balance", Period.month_of(today)) | request.GET.dict())
        context = self.admin_site.each_context(request) | {
            "title": "Reports",
            "form": form,
            "shortcuts": _shortcuts(form.data["report"], today),
        }
        if form.is_valid():
            table = catalogue.table(form.cleaned_data["report"])
            period = Period(form.cleaned_data["first_day"], form.cleaned_data["last_day"] + DAY)
            try:
                if audit:
                    return auditfile.download(period, today=today)
                for format in get_args(Format):
                    if format in request.GET:
                        return table.download(period, format)
                context |= _shown(table, period)
            except Refusal as refusal:
                context["refusal"] = notation.spelt_out(refusal)
        return TemplateResponse(request, "admin/reports/report.html", context)


@extends(ClosedMonth)
class ReportsOfAMonth(Extension):
    def columns(self, request: HttpRequest) -> list[Callable[[Any], object]]:
        return [self.reports] if request.user.has_perm("reports.view_report") else []

    def look_up(self, rows: Sequence[Any]) -> None:
        """A closing may be of several months, and its journal has them all."""
        ends = list(ClosedMonth.objects.order_by("ends_on").values_list("ends_on", flat=True))
        booked = Posting.objects.aggregate(day=Min("booked_on", default=date.max))["day"]
        for row in rows:
            first = min(booked, row.last_day).replace(day=1)
            row.days = Period(max((x for x in ends if x < row.ends_on), default=first), row.ends_on)

    def reports(self, closed: Any) -> str:
        url = reverse("admin:reports_report_changelist")
        links = [
            (url, urlencode(_asking(name, closed.days)), catalogue.table(name).title)
            for name in ("journal", "trial-balance", "vat")
        ]
        return format_html_join(" · ", '<a href="{}?{}">{}</a>', links)


def _asking(report: str, period: Period) -> dict[str, object]:
    return {"report": report, "first_day": period.start, "last_day": period.last_day}


def _shortcuts(report: str, today: date) -> list[tuple[str, str]]:
    first = today.replace(day=1)
    periods = {
        "Last month": Period.month_of(first - DAY),
        "Last 12 months": Period(add_months(first, -12), first),
        "This year": Period.year_of(today),
        "Last year": Period.year_of(add_months(today, -12)),
    }
    return [(label, urlencode(_asking(report, period))) for label, period in periods.items()]


def _shown(table: Table, period: Period) -> dict[str, Any]:
    """Each cell comes with whether its column holds numbers. A problem goes under its row."""
    reading = table.read(period, most=MOST_ROWS)
    numeric = {
        name: name in table.amounts or not any(isinstance(x[name], str) for x in reading.records)
        for name in table.columns
        if name != "problem"
    }

    def cells(row: Mapping[str, Any]) -> list[tuple[str, bool]]:
        return [(_written(name, row.get(name)), is_number) for name, is_number in numeric.items()]

    return {
        "table": table,
        "count": reading.count,
        "notes": reading.notes,
        "charts": reading.charts,
        "chart_media": CHART_MEDIA,
        "headings": [(name.replace("_", " "), is_number) for name, is_number in numeric.items()],
        "rows": [
            (cells(row), notation.spelt_out(row.get("problem", ""))) for row in reading.records
        ],
        "totals": cells({table.columns[0]: "Total", **reading.totals}),
    }


def _written(column: str, cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    number = Decimal(cell)
    if column == "rate":
        return notation.percent(number)
    return notation.number(number, max(0, -int(number.as_tuple().exponent)))
