from decimal import Decimal

from django import forms
from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.html import format_html_join

from kestrel.backoffice.takeover import operations, workbooks
from kestrel.backoffice.takeover.models import Takeover
from kestrel.backoffice.takeover.outcome import AMOUNTS, COUNTS, in_words
from kestrel.backoffice.uploading import FilesField
from kestrel.core.downloads import download
from kestrel.core.modeladmin import ReadOnlyAdmin, button
from kestrel.core.uploads import Upload


class BookForm(forms.Form):
    book = FilesField(help_text="One workbook, or a CSV file for each table.")
    partial = forms.BooleanField(
        label="Keep what is good",
        required=False,
        help_text="Store each customer whose rows are all good, and skip what is there already. "
        "The others come back as a workbook to mend. Otherwise it is all or nothing.",
    )
    dry_run = forms.BooleanField(
        initial=True, required=False, help_text="Check everything, and store nothing."
    )


@admin.register(Takeover)
class TakeoverAdmin(ReadOnlyAdmin[Takeover]):
    list_display = ["files", "made_at", "control_totals"]
    fields = ["files", "made_at", "control_totals"]
    ordering = ["-id"]

    def control_totals(self, takeover: Takeover) -> str:
        totals = {name: Decimal(takeover.totals.get(name, 0)) for name in COUNTS + AMOUNTS}
        found = in_words({name: total for name, total in totals.items() if total})
        return format_html_join(", ", "{}: {}", found.items())

    @button("Take over", on="list", form=BookForm, permission="add")
    def take_over(
        self, request: HttpRequest, book: list[UploadedFile], partial: bool, dry_run: bool
    ) -> TemplateResponse:
        """A customer book, or gains and losses."""
        uploads = [Upload.from_form(file) for file in book]
        outcome = operations.take_over(
            uploads, dry_run=dry_run, partial=partial, now=timezone.now()
        )
        context = self.admin_site.each_context(request) | {
            "title": str(outcome),
            "opts": self.opts,
            "outcome": outcome,
            "totals": in_words(outcome.totals),
        }
        return TemplateResponse(request, "admin/takeover/outcome.html", context)

    @button("Download a template", on="list", permission="view")
    def template(self, request: HttpRequest) -> HttpResponse:
        return download("book.xlsx", workbooks.template(), workbooks.XLSX)

    @button("Download the rows left out", permission="view", when=lambda row: bool(row.left_out))
    def left_out_rows(self, request: HttpRequest, takeover: Takeover) -> HttpResponse:
        if not takeover.left_out:
            raise Http404
        return download("left-out.xlsx", bytes(takeover.left_out), workbooks.XLSX)
