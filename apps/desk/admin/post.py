from datetime import date
from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from apps.desk import operations, queries
from apps.desk.models import Envelope, Letter, PrintRun
from kestrel.core.downloads import download
from kestrel.core.modeladmin import ReadOnlyAdmin, ReadOnlyInline, button
from kestrel.core.notation import day

from .forms import PostedForm, PrintForm


@admin.register(Letter)
class LetterAdmin(ReadOnlyAdmin[Letter]):
    list_display = ["subject", "customer_id", "goes_to", "why", "created_at"]
    search_fields = ["=customer_id"]
    ordering = ["created_at"]
    fields = ["customer_id", "why", "subject", "body", "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Letter]:
        return queries.letters_to_post(timezone.localdate()).order_by("created_at")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        addresses = queries.postal_addresses(page.result_list, today=timezone.localdate())
        for letter in page.result_list:
            letter.address = addresses.get(letter.key, [])
        return page

    def goes_to(self, letter: Any) -> str:
        return ", ".join(letter.address) or "Nowhere yet: give the customer a postal address"

    def why(self, letter: Letter) -> str:
        return letter.failure or "There is no e-mail address."

    def _start(self, request: HttpRequest, letters: QuerySet[Letter], form: Any) -> HttpResponse:
        run = operations.start_run(letters, **form, now=timezone.now())
        said = "Download the PDF, print and post it, and then mark it as posted."
        if left := queries.letters_to_post(timezone.localdate()).count():
            said += f" Still waiting: {left}."
        self.message_user(request, said)
        return redirect("admin:desk_printrun_change", run.pk)

    @button("Print all", on="list", form=PrintForm)
    def print_all(self, request: HttpRequest, **form: Any) -> HttpResponse:
        """Makes one PDF for window envelopes, of the oldest 200 letters with their invoices."""
        return self._start(request, Letter.objects.all(), form)

    @button("Print", on="selection", form=PrintForm)
    def print(self, request: HttpRequest, letters: QuerySet[Letter], **form: Any) -> HttpResponse:
        """Makes one PDF for window envelopes, of these letters with their invoices."""
        return self._start(request, letters, form)

    @button("Send by e-mail after all", on="selection")
    def mail_instead(self, request: HttpRequest, letters: QuerySet[Letter]) -> str:
        """To the e-mail address that each has now. Those without one keep their letter."""
        return f"Queued: {operations.mail_instead(letters, today=timezone.localdate())}."

    @button("Do not send", on="selection")
    def leave_unsent(self, request: HttpRequest, letters: QuerySet[Letter]) -> str:
        """For news that is out of date. Invoices and letters about a debt have to go out."""
        return f"Left unsent: {operations.leave_unsent(letters, today=timezone.localdate())}."


class EnvelopeInline(ReadOnlyInline):
    model = Envelope
    fields = ["customer", "mail", "address"]
    ordering = ["pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Envelope]:
        return super().get_queryset(request).select_related("customer", "mail")


@admin.register(PrintRun)
class PrintRunAdmin(ReadOnlyAdmin[PrintRun]):
    list_display = ["__str__", "letters", "post_on", "posted_on"]
    list_filter = [("posted_on", admin.EmptyFieldListFilter)]
    fields = ["letters", "post_on", "both_sides", "posted_on"]
    ordering = ["-pk"]
    inlines = [EnvelopeInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PrintRun]:
        return super().get_queryset(request).annotate(count=Count("envelopes"))

    def letters(self, run: Any) -> int:
        return int(run.count)

    @button("Download the PDF", permission="view")
    def pdf(self, request: HttpRequest, run: PrintRun) -> HttpResponse:
        return download(*queries.print_file(run, today=timezone.localdate()))

    @button("Mark as posted", form=PostedForm, when=lambda run: not run.posted_on)
    def mark_posted(self, request: HttpRequest, run: PrintRun, on: date) -> str:
        """The notice of a debit, and the time that a reminder allows, run from that day. If they
        are still here after their date, cancel and print again, so that they state 14 days."""
        count = operations.mark_posted(run, on=on, now=timezone.now())
        return f"Posted on {day(on)}: {count}."

    @button("Cancel", when=lambda run: not run.posted_on)
    def cancel(self, request: HttpRequest, run: PrintRun) -> HttpResponse:
        """Its letters wait again. Throw away what you have printed."""
        operations.cancel_run(run)
        return redirect("admin:desk_letter_changelist")
