from django.contrib import admin, messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from apps.billing.collection import operations, queries
from apps.billing.collection.models import BankLine, BankStatement
from kestrel.core.modeladmin import ReadOnlyAdmin, ReasonForm, button, link_to
from kestrel.core.uploads import Upload

from .forms import AssignForm, StatementForm


def _is_waiting(line: BankLine) -> bool:
    return line.match == BankLine.Match.NONE


@admin.register(BankStatement)
class BankStatementAdmin(ReadOnlyAdmin[BankStatement]):
    list_display = ["reference", "account", "last_day", "opening", "closing", "in_order"]
    ordering = ["-last_day", "-pk"]
    fields = [
        "reference",
        "account",
        "last_day",
        "opening",
        "closing",
        "warnings",
        "transactions",
        "imported_at",
    ]

    @admin.display(boolean=True)
    def in_order(self, statement: BankStatement) -> bool:
        return not statement.warnings

    def transactions(self, statement: BankStatement) -> str:
        url = reverse("admin:collection_bankline_changelist", query={"statement": statement.pk})
        return format_html('<a href="{}">{} new ones</a>', url, statement.lines.count())

    @button("Import a statement", on="list", form=StatementForm, permission="add")
    def upload(self, request: HttpRequest, file: UploadedFile) -> str:
        outcome = operations.import_statements(Upload.from_form(file), now=timezone.now())
        for warning in outcome.warnings:
            messages.warning(request, warning)
        return str(outcome)

    @button(
        "Book the difference",
        form=ReasonForm,
        when=lambda row: bool(queries.difference(row.account)),
    )
    def book_difference(self, request: HttpRequest, statement: BankStatement, reason: str) -> str:
        """The ledger differs from this account's latest closing balance. Import the missing
        statement if you can: this books the difference without crediting any customer."""
        today = timezone.localdate()
        return (
            f"Booked {operations.book_difference(statement.account, reason=reason, today=today)}."
        )


@admin.register(BankLine)
class BankLineAdmin(ReadOnlyAdmin[BankLine]):
    list_display = ["booked_on", "amount", "match", "name", "text", "return_reason"]
    list_filter = ["match"]
    search_fields = ["name", "iban", "text", "end_to_end_id"]
    fields = [
        "booked_on",
        "amount",
        "name",
        "iban",
        "text",
        "return_reason",
        "match",
        "customer",
        "end_to_end_id",
        "batch_id",
        "statement",
    ]

    def customer(self, line: BankLine) -> str:
        return link_to(line.item.customer) if line.item else "-"

    @button("Assign to a customer", form=AssignForm, when=_is_waiting)
    def assign(self, request: HttpRequest, line: BankLine, customer_id: str, invoice: str) -> str:
        """Money that came in pays the customer's debts. Money that went out takes back the
        invoice's payment, or else counts as a refund."""
        today = timezone.localdate()
        operations.assign(line, customer_id=customer_id, invoice=invoice, today=today)
        return f"Booked {line} for customer {customer_id}."

    @button("Set aside", form=ReasonForm, when=_is_waiting)
    def set_aside(self, request: HttpRequest, line: BankLine, reason: str) -> str:
        """For what is no customer's, such as bank charges or a grid operator's bill."""
        operations.set_aside(line, reason=reason)
        return f"Booked {line} under other bank transactions."

    @button("Set these aside", on="selection", form=ReasonForm)
    def set_all_aside(self, request: HttpRequest, lines: QuerySet[BankLine], reason: str) -> str:
        """Those that have been matched stay as they are."""
        waiting = list(filter(_is_waiting, lines))
        for line in waiting:
            operations.set_aside(line, reason=reason)
        return f"Booked {len(waiting)} under other bank transactions."

    @button("Put back in the queue", form=ReasonForm, when=lambda line: not _is_waiting(line))
    def unassign(self, request: HttpRequest, line: BankLine, reason: str) -> str:
        """What it paid is open again. The customer sees the reason on their statement."""
        operations.unassign(line, reason=reason, today=timezone.localdate())
        return f"{line} is unmatched again."

    @button("Match again", on="list")
    def match_again(self, request: HttpRequest) -> str:
        """Tries the rules again on everything that is unmatched."""
        return f"Matched: {operations.match_again(today=timezone.localdate())}."
