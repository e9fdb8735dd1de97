from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import quote
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from apps.switching import operations, queries
from apps.switching.models import Reconciliation
from kestrel.core.modeladmin import ReadOnlyAdmin, button, day_field, panel
from kestrel.core.spreadsheets import csv_download
from kestrel.core.uploads import Upload


class HubListForm(forms.Form):
    connections = forms.FileField(
        help_text="With a column ean, and optionally from, to, grid_operator and capacity."
    )
    on = day_field("Of", initial=timezone.localdate, help_text="The day that the list is of.")


@admin.register(Reconciliation)
class ReconciliationAdmin(ReadOnlyAdmin[Reconciliation]):
    list_display = (
        *("file", "on", "matched", "not_billed", "not_supplied", "other_data", "unreadable"),
    )
    fields = ("file", "on", "made_at")
    ordering = ("-pk",)

    @button("Load the hub's list", on="list", form=HubListForm, permission="add")
    def reconcile(self, request: HttpRequest, connections: UploadedFile, on: date) -> HttpResponse:
        """Lists what is supplied but not billed, and the reverse. It changes no contract."""
        run = operations.reconcile(Upload.from_form(connections), on=on, now=timezone.now())
        return redirect("admin:switching_reconciliation_change", run.pk)

    @button("Download", permission="view")
    def download(self, request: HttpRequest, run: Reconciliation) -> StreamingHttpResponse:
        return csv_download(f"reconciliation-{run.pk}.csv", *queries.differences_table(run))

    @panel("admin/switching/differences.html")
    def differences(self, request: HttpRequest, run: Reconciliation) -> dict[str, Any]:
        page = Paginator(run.differences.order_by("pk"), 50).get_page(request.GET.get("page"))
        return {"page": page, "rows": [(each, quote(each.contract)) for each in page]}
