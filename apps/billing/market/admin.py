from datetime import date
from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils import timezone

from apps.billing.market import operations, queries
from apps.billing.market.models import GasDay, PriceDay
from apps.contracts.models import Commodity
from kestrel.core.modeladmin import DateInput, ReadOnlyAdmin, button
from kestrel.core.money import cents
from kestrel.core.periods import DAY, Period
from kestrel.core.spreadsheets import csv_download
from kestrel.core.uploads import Upload


class UploadForm(forms.Form):
    file = forms.FileField()


class FetchForm(forms.Form):
    first_day = forms.DateField(widget=DateInput)
    last_day = forms.DateField(widget=DateInput)


class StateFilter(admin.SimpleListFilter):
    title = "state"
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("zero", "All zero")]

    def queryset(self, request: HttpRequest, rows: QuerySet[PriceDay]) -> QuerySet[PriceDay]:
        return rows.filter(day__in=queries.zero_days()) if self.value() else rows


@admin.register(PriceDay)
class PriceDayAdmin(ReadOnlyAdmin[PriceDay]):
    list_display = ["day", "lowest", "average", "highest", "state", "source"]
    list_filter = [StateFilter]
    date_hierarchy = "day"
    ordering = ["-day"]
    fields = ["day", "state", "versions"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PriceDay]:
        return queries.price_days().select_related("version").order_by("-day")

    @admin.display(description="Lowest (€/MWh)")
    def lowest(self, row: PriceDay) -> Decimal:
        return min(_known(row))

    def average(self, row: PriceDay) -> Decimal:
        known = _known(row)
        return cents(sum(known, Decimal()) / len(known))

    def highest(self, row: PriceDay) -> Decimal:
        return max(_known(row))

    def state(self, row: PriceDay) -> str:
        if row.all_zero:
            return "All zero: check it"
        return f"Lacks {row.missing} quarter hours" if row.missing else "Complete"

    def source(self, row: PriceDay) -> str:
        return row.version.source

    @admin.display(description="Prices (€/MWh)")
    def versions(self, row: PriceDay) -> str:
        history = PriceDay.objects.filter(day=row.day).select_related("version")
        versions = list(history.order_by("-version"))
        starts_at = Period.day(row.day).starts_at
        quarters = [
            (
                starts_at + queries.QUARTER * slot,
                [None if price is None else queries.eur_per_mwh(price) for price in prices],
            )
            for slot, prices in enumerate(zip(*(each.prices for each in versions), strict=True))
        ]
        context = {"versions": versions, "quarters": quarters}
        return render_to_string("admin/market/versions.html", context)

    @button("Upload prices", on="list", form=UploadForm)
    def upload(self, request: HttpRequest, file: UploadedFile) -> str:
        """An ENTSO-E A44 document, or a CSV file or workbook with start and eur_per_mwh."""
        outcome = operations.import_prices(Upload.from_form(file), now=timezone.now())
        return _reported(request, outcome)

    @button("Fetch from ENTSO-E", on="list", form=FetchForm)
    def fetch(self, request: HttpRequest, first_day: date, last_day: date) -> str:
        """Replaces the prices of these days. The next bill run corrects invoices that used them."""
        period = Period(first_day, last_day + DAY)
        return _reported(request, operations.fetch_prices(period, now=timezone.now()))

    @button("Download as CSV", on="selection", permission="view")
    def download(self, request: HttpRequest, rows: QuerySet[PriceDay]) -> StreamingHttpResponse:
        days = rows.order_by("day").values_list("day", flat=True)
        prices = (price for day in days for price in queries.market_prices(Period.day(day)).known())
        return csv_download("market-prices.csv", ["start", "eur_per_mwh"], prices)


@admin.register(GasDay)
class GasDayAdmin(ReadOnlyAdmin[GasDay]):
    list_display = ["day", "per_m3", "source"]
    date_hierarchy = "day"
    ordering = ["-day"]
    fields = ["day", "per_m3", "source", "replaced"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[GasDay]:
        return queries.gas_days().select_related("version").order_by("-day")

    @admin.display(description="Price (€/m³)")
    def per_m3(self, row: GasDay) -> Decimal:
        return queries.eur_per_m3(row.price)

    def source(self, row: GasDay) -> str:
        return row.version.source

    def replaced(self, row: GasDay) -> str:
        older = GasDay.objects.filter(day=row.day).exclude(pk=row.pk).order_by("-version")
        return "; ".join(f"{self.per_m3(each)} ({self.source(each)})" for each in older) or "-"

    @button("Upload prices", on="list", form=UploadForm)
    def upload(self, request: HttpRequest, file: UploadedFile) -> str:
        """A CSV file or workbook with a row per gas day: start, and eur_per_m3 or eur_per_mwh."""
        upload, now = Upload.from_form(file), timezone.now()
        outcome = operations.import_prices(upload, now=now, commodity=Commodity.GAS)
        return _reported(request, outcome)

    @button("Download as CSV", on="selection", permission="view")
    def download(self, request: HttpRequest, rows: QuerySet[GasDay]) -> StreamingHttpResponse:
        prices = [(row.day, self.per_m3(row)) for row in rows.order_by("day")]
        return csv_download("gas-prices.csv", ["start", "eur_per_m3"], prices)


def _known(row: PriceDay) -> list[Decimal]:
    return [queries.eur_per_mwh(price) for price in row.prices if price is not None]


def _reported(request: HttpRequest, outcome: operations.PriceOutcome) -> str:
    for warning in outcome.warnings[:10]:
        messages.warning(request, warning)
    return str(outcome)
