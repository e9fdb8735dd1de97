from datetime import date
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html_join

from apps.metering.files import operations
from apps.metering.files.exports import Content, Export, Format
from apps.metering.files.models import MeterFile
from kestrel.core.modeladmin import DateInput, ReadOnlyAdmin, button
from kestrel.core.periods import DAY, Period
from kestrel.core.uploads import Upload


class UploadForm(forms.Form):
    file = forms.FileField()
    ean = forms.CharField(
        label="EAN", required=False, help_text="For a file without one, or to replace its own."
    )


class ExportForm(forms.Form):
    eans = forms.CharField(label="EANs", help_text="Separated by spaces.")
    first_day = forms.DateField(widget=DateInput)
    last_day = forms.DateField(widget=DateInput)
    content = forms.ChoiceField(
        choices=[("intervals", "Intervals"), ("registers", "Register readings")]
    )
    format = forms.ChoiceField(choices=[("xlsx", "Workbook"), ("csv", "CSV")])


class ShowsReport:
    """For rows that keep the `summary` of a report."""

    @admin.display(description="Rejected")
    def rejected_rows(self, row: Any) -> str:
        return _lines(row.rejected)

    @admin.display(description="Warnings")
    def warned_of(self, row: Any) -> str:
        return _lines(row.warnings)


@admin.register(MeterFile)
class MeterFileAdmin(ShowsReport, ReadOnlyAdmin[MeterFile]):
    list_display = ["__str__", "state", "uploaded_at", "layout", "ean", "counts"]
    search_fields = ["name", "=ean"]
    ordering = ["-id"]
    fields = ["state", "layout", "ean", "contents", "counts", "rejected_rows", "warned_of"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[MeterFile]:
        return super().get_queryset(request).defer("waiting", "rejected", "warnings")

    def state(self, file: MeterFile) -> str:
        if not file.imported_at:
            return "Preview: nothing is stored yet"
        return "Imported" if file.counts else "Running, or cut short"

    @button("Upload and preview", on="list", form=UploadForm)
    def upload(self, request: HttpRequest, file: UploadedFile, ean: str) -> HttpResponse:
        """A CSV file, workbook, P1 capture or P4 result. You see it before it is stored."""
        now, ean = timezone.now(), ean.replace(" ", "")
        preview = operations.preview_file(Upload.from_form(file), ean=ean, now=now)
        messages.info(request, "Check this preview, then press Import.")
        return redirect(self._url("change", preview.pk))

    @button("Import", when=lambda file: not file.imported_at)
    def accept(self, request: HttpRequest, preview: MeterFile) -> HttpResponse:
        """Stores the rows that the preview accepted."""
        report = operations.accept_preview(preview, now=timezone.now())
        level = messages.WARNING if report.rejections else messages.SUCCESS
        messages.add_message(request, level, f"{preview}: {report.counts}.")
        return redirect(self._url("changelist"))

    @button("Export readings", on="list", form=ExportForm, permission="view")
    def export(
        self,
        request: HttpRequest,
        eans: str,
        first_day: date,
        last_day: date,
        content: Content,
        format: Format,
    ) -> StreamingHttpResponse:
        """In the layout that an upload reads back."""
        return Export(eans.split(), Period(first_day, last_day + DAY), content).download(format)


def _lines(details: list[Any]) -> str:
    return format_html_join("", "<div>{}</div>", zip(details)) or "None"
