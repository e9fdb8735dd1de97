from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.widgets import AutocompleteSelect
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from apps.billing.collection import operations, queries
from apps.billing.collection.models import BankAccount, BankLine, BankStatement, Order
from apps.billing.collection.queries.entries import shown_only_by, twin_of
from apps.billing.collection.queries.suggestions import suggestions
from apps.billing.ledger.queries import open_items
from apps.contracts.models import Customer
from kestrel.core import notation
from kestrel.core.forms import Consequence
from kestrel.core.modeladmin import ReadOnlyAdmin, ReasonForm, button, consequence_of, link_to
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload

from .forms import PayoutForm

MOST_PREVIEWED = 25


class AccountForm(forms.Form):
    number = forms.CharField(label="IBAN", max_length=100)
    name = forms.CharField(max_length=200, required=False, help_text="Such as “Refunds”.")


class StatementForm(forms.Form):
    file = forms.FileField(
        help_text="camt.053, camt.054 or pain.002, or a zip of them. Choosing it shows a preview."
    )


class AssignForm(forms.Form):
    suggested = forms.ChoiceField(required=False, widget=forms.RadioSelect)
    customer_id = forms.ModelChoiceField(
        Customer.objects.all(),
        label="Customer",
        required=False,
        widget=AutocompleteSelect(Order._meta.get_field("customer"), admin.site),
        help_text="Search by name, id, e-mail address or IBAN. This goes before a suggestion.",
    )
    invoice = forms.CharField(
        label="Invoice number", required=False, help_text="Without one, it pays the oldest debts."
    )

    class Media:
        css = {"all": ["collection/assign.css"]}
        js = ["admin/js/jquery.init.js", "collection/assign.js"]

    def __init__(self, *args: Any, initial: dict[str, Any] | None = None) -> None:
        super().__init__(*args)
        found = suggestions(initial["line"]) if initial else []
        self.customers = {each.customer.pk: each.customer for each in found}
        if found:
            choices = [(each.customer.pk, str(each)) for each in found]
            self.fields["suggested"].choices = choices  # type: ignore[attr-defined]
        else:
            del self.fields["suggested"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        customer = given.get("customer_id") or self.customers.get(given.get("suggested", ""))
        if not customer and not self.errors:
            raise forms.ValidationError("Choose a customer.")
        return {"customer": customer, "invoice": given.get("invoice", "")}


def _is_waiting(line: BankLine) -> bool:
    return line.match == BankLine.Match.NONE


def _balance(customer: Customer) -> str:
    return notation.euros(sum(item.open for item in open_items().filter(customer=customer)))


@admin.register(BankAccount)
class BankAccountAdmin(ReadOnlyAdmin[BankAccount]):
    list_display = ["number", "name"]
    ordering = ["number"]

    @button("Add an account", on="list", form=AccountForm, permission="add")
    def list_account(self, request: HttpRequest, number: str, name: str) -> str:
        """Statements are taken of the accounts listed here, and of the one on your invoices."""
        return f"Statements of {operations.list_account(number, name=name)} can be imported."

    @button("Remove")
    def unlist(self, request: HttpRequest, account: BankAccount) -> HttpResponse:
        """Its statements will be refused."""
        operations.unlist_account(account)
        return redirect("admin:collection_bankaccount_changelist")


@admin.register(BankStatement)
class BankStatementAdmin(ReadOnlyAdmin[BankStatement]):
    list_display = ["reference", "account", "last_day", "opening", "closing", "state"]
    list_filter = ["account", "is_notification"]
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
        "reversed_at",
        "reversal_reason",
    ]

    def state(self, statement: BankStatement) -> str:
        if statement.reversed_at:
            return "Reversed"
        return "Has warnings" if statement.warnings else "In order"

    def transactions(self, statement: BankStatement) -> str:
        url = reverse("admin:collection_bankline_changelist", query={"statement": statement.pk})
        return format_html('<a href="{}">{} new ones</a>', url, statement.lines.count())

    @button("Import a statement", on="list", form=StatementForm, permission="add")
    def upload(self, request: HttpRequest, file: UploadedFile) -> str:
        outcome = operations.import_statements(Upload.from_form(file), now=timezone.now())
        for warning in outcome.warnings:
            messages.warning(request, warning)
        return str(outcome)

    @consequence_of("upload")
    def preview(
        self, request: HttpRequest, target: None, act: object, file: UploadedFile
    ) -> Consequence:
        try:
            preview = operations.preview_statements(Upload.from_form(file), now=timezone.now())
        except Refusal as refusal:
            return Consequence(f"It will be refused. {refusal}")
        outcome, more = preview.outcome, len(preview.transactions) - MOST_PREVIEWED
        shown = "\n".join(map(str, preview.transactions[:MOST_PREVIEWED]))
        paragraphs = [
            " ".join([*(f"Account {each}." for each in outcome.accounts), str(outcome)]),
            *outcome.warnings,
            shown + (f"\nAnd {more} more." if more > 0 else ""),
        ]
        return Consequence("\n\n".join(filter(None, paragraphs)))

    @button("Reverse", form=ReasonForm, when=lambda row: not row.reversed_at)
    def reverse_it(self, request: HttpRequest, statement: BankStatement, reason: str) -> str:
        """Undoes the entries that no other statement shows. What they paid is open again, so
        import the right file before the next collection. Customers see the reason."""
        count = operations.reverse_statement(statement, reason=reason, now=timezone.now())
        return f"Entries undone: {count}. The file can be imported again."

    @consequence_of("reverse_it")
    def foresee_reversal(
        self, request: HttpRequest, statement: BankStatement, act: object, reason: str
    ) -> Consequence:
        amounts = [entry.amount for entry in shown_only_by(statement)]
        came_in, went_out = sum(a for a in amounts if a > 0), -sum(a for a in amounts if a < 0)
        return Consequence(
            f"Entries to undo: {len(amounts)}, with {notation.euros(came_in)} that came in and"
            f" {notation.euros(went_out)} that went out."
        )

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
    list_select_related = ["item__customer"]
    list_display = ["booked_on", "amount", "match", "customer", "name", "text", "return_reason"]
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

    @button(
        "Assign to a customer",
        form=AssignForm,
        when=_is_waiting,
        initial=lambda line: {"line": line},
    )
    def assign(self, request: HttpRequest, line: BankLine, customer: Customer, invoice: str) -> str:
        """Money that came in pays the customer's debts. Money that went out takes back the
        invoice's payment, or else counts as a refund."""
        today = timezone.localdate()
        operations.assign(line, customer_id=customer.pk, invoice=invoice, today=today)
        return f"Booked {line} for {customer}."

    @consequence_of("assign")
    def foresee_assignment(
        self,
        request: HttpRequest,
        line: BankLine,
        act: Callable[[], object],
        customer: Customer,
        invoice: str,
    ) -> Consequence:
        before = _balance(customer)
        act()
        return Consequence(
            f"{notation.euros(line.amount)} of {line.name or line.iban or 'an unnamed account'}"
            f" goes to {customer}, whose balance goes from {before} to {_balance(customer)}."
        )

    @button("This one is booked twice", when=lambda line: bool(twin_of(line)))
    def remove_repeat(self, request: HttpRequest, line: BankLine) -> HttpResponse:
        """Another statement has an entry of the same day and amount. If your bank shows only
        one, this undoes this transaction's entry and keeps the other."""
        kept = operations.remove_repeat(line, today=timezone.localdate())
        self.message_user(request, "The repeat is undone. This is the transaction that stays.")
        return redirect("admin:collection_bankline_change", kept.pk)

    @button("Book as a provider's payout", form=PayoutForm, when=_is_waiting)
    def assign_payout(self, request: HttpRequest, line: BankLine, reference: str) -> str:
        """For the money of online payments, which their customers were credited with already."""
        return f"Booked {line} as {operations.assign_payout(line, reference=reference)}."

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
