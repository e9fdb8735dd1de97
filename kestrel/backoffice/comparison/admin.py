from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from apps.billing.models import LINE_TYPES
from kestrel.backoffice.comparison import operations
from kestrel.backoffice.comparison.downloads import table_of
from kestrel.backoffice.models import Comparison
from kestrel.backoffice.uploading import FileInput
from kestrel.core.modeladmin import ReadOnlyAdmin, button, panel
from kestrel.core.spreadsheets import csv_download
from kestrel.core.uploads import Upload


class BillsForm(forms.Form):
    bills = forms.FileField(
        widget=FileInput,
        help_text="With the columns contract, from, to (the first day that is not billed) and "
        "total (with VAT, before instalments).",
    )
    tolerance = forms.DecimalField(
        initial=0, min_value=0, decimal_places=2, help_text="In euros; this much counts as equal."
    )


@admin.register(Comparison)
class ComparisonAdmin(ReadOnlyAdmin[Comparison]):
    list_display = ["file", "made_at", "equal", "different", "unrated", "theirs", "ours"]
    fields = ["file", "made_at"]
    ordering = ["-pk"]

    @button("Compare bills", on="list", form=BillsForm, permission="add")
    def compare(
        self, request: HttpRequest, bills: UploadedFile, tolerance: Decimal
    ) -> HttpResponse:
        """Rates the days of another system's bills, and lists where Kestrel differs. It issues
        nothing."""
        run = operations.compare(Upload.from_form(bills), tolerance=tolerance, now=timezone.now())
        return redirect("admin:backoffice_comparison_change", run.pk)

    @button("Download", permission="view")
    def download(self, request: HttpRequest, run: Comparison) -> StreamingHttpResponse:
        return csv_download(f"shadow-run-{run.pk}.csv", *table_of(run))

    @panel("admin/backoffice/comparison.html")
    def bills(self, request: HttpRequest, run: Comparison) -> dict[str, Any]:
        page = Paginator(run.bills.order_by("pk"), 50).get_page(request.GET.get("page"))
        rows = [
            (
                bill,
                quote(bill.contract),
                [(LINE_TYPES[x["kind"]].label, Decimal(x["amount"])) for x in bill.lines],
            )
            for bill in page
        ]
        return {"page": page, "rows": rows}
