from datetime import date
from hashlib import sha256
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.html import format_html_join

from apps.metering.files import operations
from apps.metering.files.admin.describing import DescribingForm, PlaceForm
from apps.metering.files.exports import Content, Export
from apps.metering.files.layouts import known_layouts
from apps.metering.files.models import MeterFile, SavedLayout
from kestrel.core.modeladmin import DateInput, ReadOnlyAdmin, button, panel
from kestrel.core.periods import DAY, Period
from kestrel.core.refusals import Refusal
from kestrel.core.spreadsheets import Format
from kestrel.core.tables import Cell, UnknownLayout, sample_of
from kestrel.core.uploads import Upload

ROWS_SHOWN = 8


class UploadForm(forms.Form):
    file = forms.FileField()
    ean = forms.CharField(
        label="EAN", required=False, help_text="For a file without one, or to replace its own."
    )
    layout = forms.ChoiceField(
        required=False,
        choices=lambda: [("", "Recognise it"), *((x.name, x.name) for x in known_layouts())],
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
            return "Preview: nothing is stored yet" if file.layout else "Waits for a layout"
        return "Imported" if file.counts else "Running, or cut short"

    @button("Upload and preview", on="list", form=UploadForm)
    def upload(
        self, request: HttpRequest, file: UploadedFile, ean: str, layout: str
    ) -> HttpResponse:
        """A CSV file, workbook, P1 capture or P4 result. You see it before it is stored."""
        upload, now, ean = Upload.from_form(file), timezone.now(), ean.replace(" ", "")
        try:
            preview = operations.preview_file(upload, ean=ean, layout=layout, now=now)
        except UnknownLayout:
            if layout:
                raise
            messages.info(request, "No layout matches this file yet.")
            unknown = operations.keep_to_describe(upload, ean=ean, now=now)
            return redirect(self._url("describe", unknown.pk))
        messages.info(request, "Check this preview, then press Import.")
        return redirect(self._url("change", preview.pk))

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.describe)
        return [
            path("<int:id>/describe/", view, name=self._url_name("describe")),
            *super().get_urls(),
        ]

    @panel("admin/meter_files/unknown.html")
    def offer_describing(self, request: HttpRequest, file: MeterFile) -> dict[str, Any] | None:
        is_table = file.layout not in ("P1 telegrams", "P4 result")
        return {} if is_table and not file.imported_at and _may_describe(request) else None

    def describe(self, request: HttpRequest, id: int) -> HttpResponse:
        if not _may_describe(request):
            raise PermissionDenied
        file = get_object_or_404(MeterFile, pk=id, imported_at=None)
        try:
            with operations.waiting_file(file) as upload:
                return self._describing_page(request, file, upload)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect(self._url("change", id))

    def _describing_page(
        self, request: HttpRequest, file: MeterFile, upload: Upload
    ) -> HttpResponse:
        """Save takes only a layout whose preview has been shown."""
        place = PlaceForm(request.POST)
        sample = sample_of(upload, **place.cleaned_data if place.is_valid() else {})
        form = DescribingForm(sample, request.POST or None, ean=file.ean)
        context = self.admin_site.each_context(request) | {
            "title": "Describe a file's columns",
            "opts": self.opts,
            "file": file,
            "form": form,
            "rows": [
                (number, [*map(_as_shown, cells[: len(form.columns)])])
                for number, cells in sample.first_rows[:ROWS_SHOWN]
            ],
            "back": self._url("change", file.pk),
        }
        try:
            if form.is_valid():
                layout, ean = form.layout(), form.cleaned_data["ean"].replace(" ", "")
                digest = sha256(layout.model_dump_json(exclude={"name"}).encode()).hexdigest()
                if "_save" in request.POST and request.POST.get("previewed") == digest:
                    saved = operations.describe_file(file, layout, ean=ean, now=timezone.now())
                    layouts = self.admin_site.get_model_admin(SavedLayout)
                    layouts.log_addition(request, saved, f"Described from {file}")
                    messages.success(request, "The layout is saved. Press Import to store this.")
                    return redirect(self._url("change", file.pk))
                outline = operations.try_layout(upload, layout, ean=ean, now=timezone.now())
                context |= {"outline": outline, "charts": [*outline.charts()]}
                context["previewed"] = outline.report.span and digest
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        return TemplateResponse(request, "admin/meter_files/describe.html", context)

    @button("Import", when=lambda file: file.layout and not file.imported_at)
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


def _may_describe(request: HttpRequest) -> bool:
    return request.user.has_perms(["meter_files.change_meterfile", "meter_files.add_savedlayout"])


def _as_shown(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _lines(details: list[Any]) -> str:
    return format_html_join("", "<div>{}</div>", zip(details)) or "None"
