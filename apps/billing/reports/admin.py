from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone

from apps.billing.reports import catalogue
from apps.billing.reports.models import Report
from apps.billing.reports.tables import Table
from kestrel.core import notation
from kestrel.core.modeladmin import DateInput, ReadOnlyAdmin
from kestrel.core.periods import DAY, Period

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
        return [path("", self.admin_site.admin_view(self.show), name="reports_report_changelist")]

    def show(self, request: HttpRequest) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        month = Period.month_of(timezone.localdate())
        first = {"report": "trial-balance", "first_day": month.start, "last_day": month.last_day}
        form = ReportForm(first | request.GET.dict())
        context = self.admin_site.each_context(request) | {"title": "Reports", "form": form}
        if form.is_valid():
            table = catalogue.table(form.cleaned_data["report"])
            period = Period(form.cleaned_data["first_day"], form.cleaned_data["last_day"] + DAY)
            if "csv" in request.GET:
                return table.csv(period)
            context |= _shown(table, period)
        return TemplateResponse(request, "admin/reports/report.html", context)


def _shown(table: Table, period: Period) -> dict[str, Any]:
    """Each cell comes with whether its column holds numbers."""
    reading = table.read(period, most=MOST_ROWS)
    numeric = [
        name in table.amounts or not any(isinstance(row[name], str) for row in reading.records)
        for name in table.columns
    ]
    headings = [name.replace("_", " ") for name in table.columns]
    totals = ["Total", *(reading.totals.get(name) for name in table.columns[1:])]
    return {
        "table": table,
        "count": reading.count,
        "headings": zip(headings, numeric, strict=True),
        "rows": [zip(_cells(row), numeric, strict=True) for row in reading.records],
        "totals": zip(totals, numeric, strict=True),
    }


def _cells(row: dict[str, Any]) -> list[object]:
    return [notation.percent(cell) if name == "rate" else cell for name, cell in row.items()]
