from typing import Any

from django import forms
from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.html import format_html_join

from kestrel.backoffice.takeover import operations
from kestrel.backoffice.takeover.models import Takeover
from kestrel.backoffice.takeover.outcome import AMOUNTS, COUNTS
from kestrel.core.modeladmin import ReadOnlyAdmin, button
from kestrel.core.uploads import Upload


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class BookForm(forms.Form):
    book = FilesField(help_text="One workbook, or a CSV file for each table.")
    dry_run = forms.BooleanField(
        initial=True, required=False, help_text="Check everything, and store nothing."
    )


@admin.register(Takeover)
class TakeoverAdmin(ReadOnlyAdmin[Takeover]):
    list_display = ["files", "made_at", "control_totals"]
    fields = ["files", "made_at", "control_totals"]
    ordering = ["-id"]

    def control_totals(self, takeover: Takeover) -> str:
        totals = [(name, takeover.totals[name]) for name in COUNTS + AMOUNTS]
        return format_html_join(", ", "{}: {}", [each for each in totals if each[1].strip("0.")])

    @button("Take over", on="list", form=BookForm, permission="add")
    def take_over(
        self, request: HttpRequest, book: list[UploadedFile], dry_run: bool
    ) -> TemplateResponse:
        """A customer book, or gains and losses. It is stored whole, or not at all."""
        uploads = [Upload.from_form(file) for file in book]
        outcome = operations.take_over(uploads, dry_run=dry_run, now=timezone.now())
        context = self.admin_site.each_context(request) | {
            "title": str(outcome),
            "opts": self.opts,
            "outcome": outcome,
        }
        return TemplateResponse(request, "admin/takeover/outcome.html", context)
